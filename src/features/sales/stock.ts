// The checks of a definition's pools, and of what its items require.
import { InvalidInput } from '../../api/common.ts';
import type { SaleInput } from '../../api/sales.ts';
import { LIMITS } from '../../sale/limits.ts';
import type { ItemTerms, PoolTerms, Slot } from '../../sale/model.ts';

/** An empty list is stored as none. */
export function distinct(names: string[] | undefined, field: string): string[] | undefined {
  const index = names?.findIndex((name, at) => names.indexOf(name) < at) ?? -1;
  if (index >= 0) throw new InvalidInput(`${field}[${index}]`, `repeats ${JSON.stringify(names?.[index])}`);
  return names?.length ? names : undefined;
}

export function toPools({ pools = [], items }: SaleInput): PoolTerms[] {
  const ids = new Set<string>();
  for (const [index, { id }] of pools.entries()) {
    if (ids.has(id)) throw new InvalidInput(`pools[${index}].id`, `repeats ${JSON.stringify(id)}`);
    if (Buffer.byteLength(id) > LIMITS.poolIdBytes) {
      throw new InvalidInput(`pools[${index}].id`, `must not be longer than ${LIMITS.poolIdBytes} bytes`);
    }
    ids.add(id);
  }
  for (const [index, { stock, pools: named = [] }] of items.entries()) {
    if (stock === undefined && named.length === 0) throw new InvalidInput(`items[${index}].stock`, 'is required');
    const unknown = named.find((id) => !ids.has(id));
    if (unknown !== undefined) {
      throw new InvalidInput(
        `items[${index}].pools`,
        `has ${JSON.stringify(unknown)}, which is not the id of one of the pools`,
      );
    }
  }
  return pools.map(({ id, title, stock }) => ({ id, title, stock }));
}

/** An item without a slot sells during the whole sale. */
function overlap(a: Slot | undefined, b: Slot | undefined): boolean {
  return a === undefined || b === undefined || (a.startsAt < b.endsAt && b.startsAt < a.endsAt);
}

/** Refuses an item that no order could have. `mostLines` is the most SKUs that the sale's limits allow in one. */
export function checkRequires(
  items: readonly ItemTerms[],
  slots: readonly Slot[] | undefined,
  mostLines: number,
): void {
  const slotsById = new Map<string | undefined, Slot>(slots?.map((slot) => [slot.id, slot]));
  const slotsBySku = new Map(items.map(({ sku, slot }) => [sku, slotsById.get(slot)]));
  const requiredBy = new Map<string, string[]>();
  for (const [index, { sku, requires = [] }] of items.entries()) {
    for (const other of requires) {
      if (other === sku || !slotsBySku.has(other)) {
        const fault = `has ${JSON.stringify(other)}, which is not the sku of another item`;
        throw new InvalidInput(`items[${index}].requires`, fault);
      }
    }
    const together = requires.filter((other) => overlap(slotsBySku.get(sku), slotsBySku.get(other)));
    if (requires.length > 0 && together.length === 0) {
      throw new InvalidInput(`items[${index}].requires`, "has no item that is on sale during this item's slot");
    }
    for (const other of together) {
      if (!requiredBy.has(other)) requiredBy.set(other, []);
      requiredBy.get(other)?.push(sku);
    }
  }
  // The fewest lines with which each item can be bought. The loop also visits the entries that it adds.
  const fewestLines = new Map(items.filter((item) => !item.requires).map(({ sku }) => [sku, 1]));
  for (const [sku, lines] of fewestLines) {
    for (const addOn of requiredBy.get(sku) ?? []) if (!fewestLines.has(addOn)) fewestLines.set(addOn, lines + 1);
  }
  for (const [index, { sku }] of items.entries()) {
    const lines = fewestLines.get(sku);
    if (lines !== undefined && lines <= mostLines) continue;
    const fault =
      lines === undefined
        ? 'must lead to an item that is sold alone'
        : `needs an order of ${lines} lines, so linesPerOrder and limitPerBuyer must be at least ${lines}`;
    throw new InvalidInput(`items[${index}].requires`, fault);
  }
}
