import { isDeepStrictEqual } from 'node:util';
import { counterField, holderField, itemValue, parseReserved, resultValue, rulesValue } from '../../formats/gate.ts';
import { holdingValue } from '../../formats/packed.ts';
import { parseReservation } from '../../formats/request.ts';
import { toCounter, toSale } from '../../formats/rows.ts';
import type { Inspection } from '../../gate/gate.ts';
import { readEntries, readPage } from '../../journal/read.ts';
import { loadHoldings, loadResults } from '../../ledger/commit/load.ts';
import type { CounterRow, SaleRow, Scope } from '../../ledger/tables.ts';
import { labelOf } from '../../sale/counters.ts';
import { type Cursor, itemValueOf } from '../../sale/entry.ts';
import { holderLabel, holdersOf } from '../../sale/holders.ts';
import type { Finding } from './recount.ts';

const MAX_FINDINGS = 20;

/** What the ledger did after the gate's position, which the gate cannot know yet. */
interface Since {
  edited: boolean;
  availableThen: Map<string, number>;
  holders: Set<string>;
  ids: Set<string>;
}

/** Compares the gate with the ledger as it stood at the gate's own position in the journal. */
export async function compareGate(
  scope: Scope,
  sale: SaleRow,
  items: readonly CounterRow[],
  gate: Inspection,
): Promise<Finding[]> {
  const { position } = gate;
  // A gate that is absent or being rebuilt answers nobody.
  if (!position.ready) return [];
  const [entry] = await readEntries(scope.db, scope.saleId, position.number, position.number);
  if (entry?.id !== position.id) {
    return [{ code: 'gate_diverged', detail: `the gate is at entry ${position.number} of another history` }];
  }

  const since = await changesSince(scope, position, gate);
  const wrong: string[] = [];
  const check = (what: string, atGate: unknown, inLedger: unknown): void => {
    if (!isDeepStrictEqual(atGate, inLedger))
      wrong.push(`${what} is ${atGate} at the gate and ${inLedger} in the ledger`);
  };
  check('the number of results', gate.results.size, entry.totals.results);
  check('the number of buyers', gate.holdings.size, entry.totals.buyers);
  if (!since.edited) {
    check('the set of rules', gate.rules, rulesValue(toSale(sale)));
    check('the number of items', gate.items.size, items.length);
    for (const row of items) {
      const value = itemValueOf(toCounter(row), 0);
      const then = { ...value, available: since.availableThen.get(row.sku) ?? value.available };
      check(`the counter of ${labelOf(row.sku)}`, gate.items.get(row.sku), itemValue(then));
    }
  }

  const holders = [...gate.holdings.values.keys()].filter((holder) => !since.holders.has(holder));
  const holdings = await loadHoldings(scope, holders);
  for (const holder of holders) {
    const holding = holdings.get(holder);
    check(holderLabel(holder), gate.holdings.values.get(holder), holding && holdingValue(holding));
  }
  const ids = [...gate.results.values.keys(), ...gate.reservations.values.keys()].filter((id) => !since.ids.has(id));
  const results = await loadResults(scope, ids);
  for (const id of ids) {
    const result = results.get(id);
    check(`request ${id}`, gate.results.values.get(id), result && resultValue(result));
    if (result && gate.reservations.values.has(id)) wrong.push(`request ${id} is settled and still reserved`);
  }
  if (!reservedAddsUp(gate)) wrong.push('the reserved units are not the sum of the reservations');
  return wrong.slice(0, MAX_FINDINGS).map((detail) => ({ code: 'gate_mismatch', detail }));
}

async function changesSince({ db, saleId }: Scope, position: Cursor, gate: Inspection): Promise<Since> {
  const since: Since = { edited: false, availableThen: new Map(), holders: new Set(), ids: new Set() };
  for (let cursor = position, atHead = false; !atHead; ) {
    const page = await readPage(db, saleId, cursor);
    ({ cursor, atHead } = page);
    for (const entry of page.entries) {
      since.edited ||= entry.sale !== undefined;
      for (const { sku, was } of entry.items) if (!since.availableThen.has(sku)) since.availableThen.set(sku, was);
      for (const [holder] of entry.holdings) if (gate.holdings.values.has(holder)) since.holders.add(holder);
      for (const { result } of entry.events) {
        if (gate.results.values.has(result.id) || gate.reservations.values.has(result.id)) since.ids.add(result.id);
      }
    }
  }
  return since;
}

/** This can be checked only if the sample holds every reservation. */
function reservedAddsUp({ reservations, reserved }: Inspection): boolean {
  if (reservations.size > reservations.values.size) return true;
  const sums = new Map<string, Map<string, number>>();
  const add = (field: string, name: string, units: number): void => {
    const sum = sums.get(field) ?? new Map<string, number>();
    sums.set(field, sum.set(name, (sum.get(name) ?? 0) + units));
  };
  for (const record of reservations.values.values()) {
    const { request, pools } = parseReservation(record);
    for (const [name, units] of pools) add(counterField(name), name, units);
    for (const { sku, quantity } of request.lines) {
      for (const field of [counterField(sku), ...holdersOf(request).map(holderField)]) add(field, sku, quantity);
    }
  }
  return (
    reserved.size === sums.size &&
    [...reserved.values].every(([field, value]) => isDeepStrictEqual(storedSum(field, value), sums.get(field)))
  );
}

/** Undefined for a value that cannot be read, which is one more way to be wrong. */
function storedSum(field: string, value: string): Map<string, unknown> | undefined {
  try {
    return parseReserved(field, value);
  } catch {
    return undefined;
  }
}
