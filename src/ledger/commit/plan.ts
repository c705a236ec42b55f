// Turns the changes that the rules decided into the rows to write. Nothing here uses the database.
//
// Stock and holdings are checked against the sum of the orders that are written. So a mistake in the rules cannot be
// stored: it fails a guard here, or a CHECK in the database.

import { fromMoney } from '../../formats/money.ts';
import {
  fromActivity,
  fromCounter,
  fromHolding,
  fromLine,
  fromPayment,
  fromPlace,
  fromResult,
  fromSale,
  type HoldingCaps,
  keyIn,
  type SaleColumns,
} from '../../formats/rows.ts';
import { GuardError, type RowUpdate } from '../../platform/sql/bulk.ts';
import type { RowOf, Table } from '../../platform/sql/table.ts';
import type { Command } from '../../sale/commands.ts';
import { isItem } from '../../sale/counters.ts';
import { type Entry, type ItemValue, itemValueOf, START } from '../../sale/entry.ts';
import { EMPTY_LINE } from '../../sale/line/place.ts';
import { NO_HOLDING, onSale, unitsHeld } from '../../sale/model.ts';
import { moneyMoves } from '../../sale/money.ts';
import { type News, nextStageAt, stageNews } from '../../sale/news.ts';
import { type Changes, changesNothing } from '../../sale/working-state.ts';
import type { COUNTERS, HOLDINGS, MoneyRow, ORDERS, PAYMENTS, PLACE_HOLDERS, PLACES, SaleRow } from '../tables.ts';
import type { Loaded } from './load.ts';
import { type Moves, movesOf, NO_MOVE } from './moves.ts';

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
  money: MoneyRow[];
  holdings: Writes<typeof HOLDINGS>;
  /** In these rows `unpaid`, `paid` and `written_off` are amounts to add to the stored ones. */
  counters: Writes<typeof COUNTERS> & { removed: string[] };
  places: Writes<typeof PLACES>;
  placeHolders: Writes<typeof PLACE_HOLDERS>;
}

/** Returns nothing if the batch changed nothing, and the sale has neither opened nor ended since the last. */
export function planWrites(
  loaded: Loaded,
  commands: readonly Command[],
  changes: Changes,
  entryId: string,
): Plan | undefined {
  const { state, saleRow } = loaded;
  const sale = changes.sale ?? state.sale;
  if (sale === undefined) return undefined;
  // A start or an end that was never scheduled is from before these events existed, and is not announced now.
  const since = saleRow?.line_due === null ? loaded.now : (saleRow?.changed_at ?? 0);
  const stages = stageNews(state.sale, since, sale, loaded.now);
  if (changesNothing(changes) && (stages.length === 0 || state.quarantined)) return undefined;

  const moves = movesOf(state, changes);
  const entry = entryOf(sale.id, entryId, loaded, changes, [...stages, ...changes.news]);
  return {
    entry,
    head: {
      head_number: entry.number,
      head_id: entry.id,
      ...fromActivity(entry.at, (saleRow?.unpaid ?? 0) + moves.unpaid),
      ...fromLine(sale, changes.line ?? state.line ?? EMPTY_LINE, nextStageAt(sale, entry.at)),
      ...entry.totals,
      archive_entry: saleRow?.archive_entry || (sale.archivedAt === undefined ? 0 : entry.number),
    },
    sale: changes.sale && fromSale(changes.sale),
    orders: planOrders(sale.id, loaded, changes),
    payments: planPayments(sale.id, loaded, changes),
    money: planMoney(sale.id, loaded, changes),
    holdings: planHoldings(sale.id, loaded, changes, moves, highestLimits(loaded, commands)),
    counters: planCounters(sale.id, loaded, changes, moves),
    places: planPlaces(sale.id, loaded, changes),
    placeHolders: planPlaceHolders(sale.id, loaded, changes),
  };
}

function entryOf(saleId: string, id: string, { saleRow, state, now }: Loaded, changes: Changes, news: News[]): Entry {
  const items: ItemValue[] = [];
  const removedSkus: string[] = [];
  for (const [name, counter] of changes.counters) {
    const before = state.counters.get(name);
    if (counter === null) removedSkus.push(name);
    else items.push(itemValueOf(counter, before ? onSale(before) : 0));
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
    news: news.length > 0 ? news : undefined,
  };
}

function countNew(changed: ReadonlyMap<string, unknown>, before: ReadonlyMap<string, unknown>): number {
  let count = 0;
  for (const key of changed.keys()) if (!before.has(key)) count++;
  return count;
}

function planOrders(saleId: string, { state, saleRow }: Loaded, changes: Changes): Plan['orders'] {
  const { added, changed }: Plan['orders'] = { added: [], changed: [] };
  // The rows of one statement have the same columns, and few batches have an order whose lines can have changed.
  const anyReduced = changes.events.some(({ result }) => result.status !== 'FAILED' && result.asked);
  for (const result of changes.results.values()) {
    const before = state.results.get(result.id);
    const row = fromResult(saleId, (saleRow?.results ?? 0) + added.length + 1, result);
    if (before === undefined) {
      added.push(row);
      continue;
    }
    if (before.status === 'FAILED') throw new GuardError('a failed request was given a second result');
    const { id, status, version, pay_by, expires_at, detail } = row;
    const { refunded_quantity, refunded_amount, written_off, basket } = row;
    const refunds = { refunded_quantity, refunded_amount, written_off, basket };
    const goods = anyReduced && {
      sku: row.sku,
      quantity: row.quantity,
      unit_price: row.unit_price,
      amount: row.amount,
    };
    const old = { old_status: before.status, old_version: before.version };
    changed.push({ id, status, version, pay_by, expires_at, detail, ...refunds, ...goods, ...old });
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

function planMoney(saleId: string, { state, now }: Loaded, changes: Changes): MoneyRow[] {
  const rows: MoneyRow[] = [];
  for (const order of changes.results.values()) {
    const before = state.results.get(order.id);
    if (order.status === 'FAILED' || before?.status === 'FAILED' || order.steps.length === 0) continue;
    rows.push(...fromMoney(saleId, order, moneyMoves(before, order, now)));
  }
  return rows;
}

/** The highest limits per buyer that were in force during the batch. An item that had none at some time is left out. */
interface Limits {
  sale: number;
  items: Map<string, number>;
}

function highestLimits({ state }: Loaded, commands: readonly Command[]): Limits {
  const defined = commands.flatMap((each) => (each.type === 'define' ? each.definition : []));
  const loaded = [...state.counters.values()].filter(isItem).map((item) => item.terms);
  const items = new Map<string, number>();
  for (const { sku, limitPerBuyer = Infinity } of [...loaded, ...defined.flatMap((each) => each.items)]) {
    items.set(sku, Math.max(items.get(sku) ?? 0, limitPerBuyer));
  }
  for (const [sku, limit] of items) if (limit === Infinity) items.delete(sku);
  const sale = Math.max(state.sale?.terms.limitPerBuyer ?? 0, ...defined.map(({ terms }) => terms.limitPerBuyer));
  return { sale, items };
}

function planHoldings(
  saleId: string,
  { state }: Loaded,
  changes: Changes,
  moves: Moves,
  limits: Limits,
): Plan['holdings'] {
  const { added, changed }: Plan['holdings'] = { added: [], changed: [] };
  for (const [holder, holding] of changes.holdings) {
    const before = state.holdings.get(holder);
    const oldUnits = unitsHeld(before ?? NO_HOLDING);
    const caps: HoldingCaps = { cap: Math.max(limits.sale, oldUnits), item_units: null, item_cap: null };
    let [expected, leastRoom, agrees] = [oldUnits, Infinity, true];
    for (const [sku, moved] of moves.byHolder.get(holder) ?? []) {
      const units = (before?.units.get(sku) ?? 0) + moved;
      expected += moved;
      agrees &&= units === (holding.units.get(sku) ?? 0);
      const limit = limits.items.get(sku) ?? Infinity;
      if (moved > 0 && limit - units < leastRoom)
        [leastRoom, caps.item_units, caps.item_cap] = [limit - units, units, limit];
    }
    const row = fromHolding(saleId, holder, holding, caps);
    if (!agrees || row.units !== expected) throw new GuardError('a holding differs from its orders');
    if (before) changed.push({ ...row, old_units: oldUnits });
    else added.push(row);
  }
  return { added, changed };
}

function planCounters(saleId: string, { counterRows }: Loaded, changes: Changes, moves: Moves): Plan['counters'] {
  const { added, changed, removed }: Plan['counters'] = { added: [], changed: [], removed: [] };
  for (const [name, counter] of changes.counters) {
    const before = counterRows.get(name);
    if (counter === null) {
      if (before) removed.push(before.id);
      continue;
    }
    const row = fromCounter(
      saleId,
      { ...counter, ...(moves.byCounter.get(name) ?? NO_MOVE) },
      (before?.version ?? 0) + 1,
    );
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

function planPlaceHolders(saleId: string, { state }: Loaded, changes: Changes): Plan['placeHolders'] {
  const { added, changed }: Plan['placeHolders'] = { added: [], changed: [] };
  for (const [person, buyerId] of changes.placeHolders) {
    const before = state.placeHolders?.get(person);
    const row = { id: keyIn(saleId, person), buyer_id: buyerId };
    if (before === undefined) added.push(row);
    else if (before !== buyerId) changed.push({ ...row, old_buyer_id: before });
  }
  return { added, changed };
}
