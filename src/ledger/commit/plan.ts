// Turns the changes that the rules decided into the rows to write. Nothing here uses the database.
//
// Stock and holdings are checked against the sum of the orders that are written. So a mistake in the rules cannot be
// stored: it fails a guard here, or a CHECK in the database.
import {
  fromHolding,
  fromItem,
  fromLine,
  fromPayment,
  fromPlace,
  fromResult,
  fromSale,
  type SaleColumns,
} from '../../formats/rows.ts';
import { GuardError, type RowUpdate } from '../../platform/sql/bulk.ts';
import type { RowOf, Table } from '../../platform/sql/table.ts';
import type { Command } from '../../sale/commands.ts';
import { type Entry, type ItemValue, NO_ITEM_LIMIT, START } from '../../sale/entry.ts';
import { EMPTY_LINE } from '../../sale/line/place.ts';
import { movement, NO_HOLDING, onSale, type Taken, unitsHeld } from '../../sale/model.ts';
import { type Changes, changesNothing } from '../../sale/working-state.ts';
import type { HOLDINGS, ITEMS, ORDERS, PAYMENTS, PLACES, SaleRow } from '../tables.ts';
import type { Loaded } from './load.ts';

export interface Writes<T extends Table> {
  added: RowOf<T>[];
  changed: RowUpdate<T>[];
}

/** Everything that one commit writes. */
export interface Plan {
  entry: Entry;
  /** The columns of the sale's row that every commit sets. */
  head: Omit<SaleRow, 'id' | keyof SaleColumns>;
  /** The other columns, if the sale was created or edited. */
  sale: SaleColumns | undefined;
  orders: Writes<typeof ORDERS>;
  payments: Writes<typeof PAYMENTS>;
  holdings: Writes<typeof HOLDINGS>;
  /** In these rows `unpaid`, `paid` and `written_off` are amounts to add to the stored ones. */
  items: Writes<typeof ITEMS> & { removed: string[] };
  places: Writes<typeof PLACES>;
}

/** Returns nothing if the batch changed nothing. */
export function planWrites(
  loaded: Loaded,
  commands: readonly Command[],
  changes: Changes,
  entryId: string,
): Plan | undefined {
  const { state, saleRow } = loaded;
  const sale = changes.sale ?? state.sale;
  if (sale === undefined || changesNothing(changes)) return undefined;

  const moves = movesOf(loaded, changes);
  const entry = entryOf(sale.id, entryId, loaded, changes);
  return {
    entry,
    head: {
      head_number: entry.number,
      head_id: entry.id,
      changed_at: entry.at,
      unpaid: [...moves.bySku.values()].reduce((sum, moved) => sum + moved.unpaid, saleRow?.unpaid ?? 0),
      ...fromLine(sale, changes.line ?? state.line ?? EMPTY_LINE),
      ...entry.totals,
    },
    sale: changes.sale && fromSale(changes.sale),
    orders: planOrders(sale.id, loaded, changes),
    payments: planPayments(sale.id, loaded, changes),
    holdings: planHoldings(sale.id, loaded, changes, moves, highestLimit(loaded, commands)),
    items: planItems(sale.id, loaded, changes, moves),
    places: planPlaces(sale.id, loaded, changes),
  };
}

/** The units that the batch's orders moved. */
interface Moves {
  bySku: Map<string, Taken>;
  byBuyer: Map<string, number>;
}

const NO_MOVE: Taken = { unpaid: 0, paid: 0, writtenOff: 0 };

function movesOf({ state }: Loaded, changes: Changes): Moves {
  const moves: Moves = { bySku: new Map(), byBuyer: new Map() };
  for (const result of changes.results.values()) {
    if (result.status === 'FAILED') continue;
    const moved = movement(state.results.get(result.id), result);
    const sum = moves.bySku.get(result.sku) ?? { ...NO_MOVE };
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

function entryOf(saleId: string, id: string, { saleRow, state, now }: Loaded, changes: Changes): Entry {
  const items: ItemValue[] = [];
  const removedSkus: string[] = [];
  for (const [sku, item] of changes.items) {
    const before = state.items.get(sku);
    const was = before ? onSale(before) : 0;
    if (item === null) removedSkus.push(sku);
    else {
      const { limitPerBuyer: limit = NO_ITEM_LIMIT, slot } = item.terms;
      items.push({ sku, available: onSale(item), was, limit, slot });
    }
  }
  return {
    saleId,
    number: (saleRow?.head_number ?? START.number) + 1,
    id,
    parent: saleRow?.head_id ?? START.id,
    at: now,
    totals: {
      results: (saleRow?.results ?? 0) + countNew(changes.results, state.results),
      buyers: (saleRow?.buyers ?? 0) + countNew(changes.holdings, state.holdings),
    },
    sale: changes.sale,
    items,
    removedSkus,
    holdings: [...changes.holdings],
    events: changes.events,
  };
}

function countNew(changed: ReadonlyMap<string, unknown>, before: ReadonlyMap<string, unknown>): number {
  let count = 0;
  for (const key of changed.keys()) if (!before.has(key)) count++;
  return count;
}

function planOrders(saleId: string, { state, saleRow }: Loaded, changes: Changes): Plan['orders'] {
  const { added, changed }: Plan['orders'] = { added: [], changed: [] };
  for (const result of changes.results.values()) {
    const before = state.results.get(result.id);
    const row = fromResult(saleId, (saleRow?.results ?? 0) + added.length + 1, result);
    if (before === undefined) {
      added.push(row);
      continue;
    }
    if (before.status === 'FAILED') throw new GuardError('a failed request was given a second result');
    const { id, status, version, refunded_quantity, written_off, pay_by, expires_at, detail } = row;
    const old = { old_status: before.status, old_version: before.version };
    changed.push({ id, status, version, refunded_quantity, written_off, pay_by, expires_at, detail, ...old });
  }
  return { added, changed };
}

function planPayments(saleId: string, { state }: Loaded, changes: Changes): Plan['payments'] {
  const { added, changed }: Plan['payments'] = { added: [], changed: [] };
  for (const result of changes.results.values()) {
    if (result.status === 'FAILED') continue;
    for (const payment of result.payments) {
      const before = state.results.get(result.id);
      const stored = before?.status === 'FAILED' ? undefined : before?.payments;
      const earlier = stored?.find((each) => each.paymentId === payment.paymentId);
      const sameState = earlier?.applied === payment.applied && earlier.returned === payment.returned;
      if (sameState && earlier.amount === payment.amount) continue;
      const row = fromPayment(saleId, result.id, payment);
      if (earlier) changed.push({ id: row.id, amount: row.amount, applied: row.applied });
      else added.push(row);
    }
  }
  return { added, changed };
}

/** The highest limit per buyer that was in force during the batch. */
function highestLimit({ state }: Loaded, commands: readonly Command[]): number {
  const defined = commands.flatMap((each) => (each.type === 'define' ? each.definition.terms.limitPerBuyer : []));
  return Math.max(state.sale?.terms.limitPerBuyer ?? 0, ...defined);
}

function planHoldings(
  saleId: string,
  { state }: Loaded,
  changes: Changes,
  moves: Moves,
  limit: number,
): Plan['holdings'] {
  const { added, changed }: Plan['holdings'] = { added: [], changed: [] };
  for (const [buyerId, holding] of changes.holdings) {
    const before = state.holdings.get(buyerId);
    const oldUnits = unitsHeld(before ?? NO_HOLDING);
    const row = fromHolding(saleId, buyerId, holding, Math.max(limit, oldUnits));
    if (row.units !== oldUnits + (moves.byBuyer.get(buyerId) ?? 0)) {
      throw new GuardError('a holding differs from its orders');
    }
    if (before) changed.push({ ...row, old_units: oldUnits });
    else added.push(row);
  }
  return { added, changed };
}

function planItems(saleId: string, { itemRows }: Loaded, changes: Changes, moves: Moves): Plan['items'] {
  const { added, changed, removed }: Plan['items'] = { added: [], changed: [], removed: [] };
  for (const [sku, item] of changes.items) {
    const before = itemRows.get(sku);
    if (item === null) {
      if (before) removed.push(before.id);
      continue;
    }
    const row = fromItem(saleId, { ...item, ...(moves.bySku.get(sku) ?? NO_MOVE) }, (before?.version ?? 0) + 1);
    if (before) changed.push({ ...row, old_version: before.version });
    else added.push(row);
  }
  return { added, changed, removed };
}

function planPlaces(saleId: string, { state }: Loaded, changes: Changes): Plan['places'] {
  const { added, changed }: Plan['places'] = { added: [], changed: [] };
  for (const place of changes.places.values()) {
    const before = state.places?.get(place.buyerId);
    const row = fromPlace(saleId, place);
    if (before) changed.push({ ...row, old_place_id: before.id, old_status: before.status });
    else added.push(row);
  }
  return { added, changed };
}
