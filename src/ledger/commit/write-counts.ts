// Stock and holdings move by what the written orders add up to, not by the figures that the rules arrived at. So a
// mistake in the rules cannot hide: it breaks a CHECK, or the two disagree and no row matches.

import { holdingJson } from '../../formats/packed.ts';
import { expectRows, GuardError, insertRows, updateRows } from '../../platform/sql/bulk.ts';
import type { Value } from '../../platform/sql/dialect.ts';
import type { Changes } from '../../sale/draft.ts';
import { movement, NO_HOLDING, type Taken, unitsHeld } from '../../sale/model.ts';
import type { Scope } from '../scope.ts';
import { keyIn } from '../tables.ts';
import type { Loaded } from './load.ts';

export interface Moves {
  bySku: Map<string, Taken>;
  byBuyer: Map<string, number>;
}

const STILL: Taken = { unpaid: 0, paid: 0, writtenOff: 0 };

export function movesOf({ state }: Loaded, changes: Changes): Moves {
  const moves: Moves = { bySku: new Map(), byBuyer: new Map() };
  for (const result of changes.results.values()) {
    if (result.status === 'FAILED') continue;
    const moved = movement(state.results.get(result.id), result);
    const sum = moves.bySku.get(result.sku) ?? { ...STILL };
    sum.unpaid += moved.unpaid;
    sum.paid += moved.paid;
    sum.writtenOff += moved.writtenOff;
    moves.bySku.set(result.sku, sum);
    const held = moved.unpaid + moved.paid;
    if (held !== 0) moves.byBuyer.set(result.buyerId, (moves.byBuyer.get(result.buyerId) ?? 0) + held);
  }
  const missed =
    [...moves.bySku.keys()].some((sku) => !changes.items.get(sku)) ||
    [...moves.byBuyer.keys()].some((buyerId) => !changes.holdings.has(buyerId));
  if (missed) throw new GuardError('an order changed without its item or its holding');
  return moves;
}

const ITEM = {
  id: 'key',
  sale_id: 'key',
  sku: 'key',
  ordinal: 'integer',
  terms: 'text',
  stock: 'integer',
  available: 'integer',
  unpaid: 'integer',
  paid: 'integer',
  written_off: 'integer',
  orders: 'integer',
  wanted: 'integer',
  kept: 'integer',
  allotted: 'integer',
  recalled: 'integer',
  version: 'integer',
} as const;

export async function writeItems(scope: Scope, { itemRows }: Loaded, changes: Changes, moves: Moves): Promise<void> {
  const { db, dialect, saleId } = scope;
  const added: Value[][] = [];
  const changed: Value[][] = [];
  const removed: string[] = [];
  for (const [sku, item] of changes.items) {
    const row = itemRows.get(sku);
    if (item === null) {
      if (row) removed.push(row.id);
      continue;
    }
    const { unpaid, paid, writtenOff } = moves.bySku.get(sku) ?? STILL;
    const { terms, position, available, orders, wanted, kept, allotted, recalled } = item;
    // biome-ignore format: one line, to be read against ITEM
    (row ? changed : added).push([keyIn(saleId, sku), saleId, sku, position, JSON.stringify(terms), terms.stock, available, unpaid, paid, writtenOff, orders, wanted, kept, allotted, recalled, row?.version ?? 1]);
  }
  await insertRows(scope, 'spillway_items', { columns: ITEM, values: added });
  await updateRows(
    scope,
    'spillway_items',
    { columns: ITEM, values: changed },
    {
      copy: ['ordinal', 'terms', 'stock', 'available', 'orders', 'wanted', 'kept', 'allotted', 'recalled'],
      set: {
        unpaid: 't.unpaid + v.unpaid',
        paid: 't.paid + v.paid',
        written_off: 't.written_off + v.written_off',
        version: 't.version + 1',
      },
      where: 't.version = v.version',
    },
  );
  if (removed.length === 0) return;
  const query = db.deleteFrom('spillway_items').where(dialect.isIn('id', removed)).where('orders', '=', 0);
  expectRows('spillway_items', removed.length, (await query.executeTakeFirst()).numDeletedRows);
}

const HOLDING = { id: 'key', units: 'integer', cap: 'integer', detail: 'text' } as const;

/** `limit` is the highest limit per buyer that was in force during the batch. */
export async function writeHoldings(
  scope: Scope,
  { state }: Loaded,
  changes: Changes,
  moves: Moves,
  limit: number,
): Promise<void> {
  const added: Value[][] = [];
  const changed: Value[][] = [];
  for (const [buyerId, holding] of changes.holdings) {
    const before = state.holdings.get(buyerId);
    const oldUnits = unitsHeld(before ?? NO_HOLDING);
    const units = oldUnits + (moves.byBuyer.get(buyerId) ?? 0);
    if (units !== unitsHeld(holding)) throw new GuardError('a holding differs from its orders');
    const row = [keyIn(scope.saleId, buyerId), units, Math.max(limit, oldUnits), holdingJson(holding)];
    if (before) changed.push([...row, oldUnits]);
    else added.push(row);
  }
  await insertRows(scope, 'spillway_holdings', { columns: HOLDING, values: added });
  await updateRows(
    scope,
    'spillway_holdings',
    { columns: { ...HOLDING, old_units: 'integer' }, values: changed },
    { copy: ['units', 'cap', 'detail'], where: 't.units = v.old_units' },
  );
}
