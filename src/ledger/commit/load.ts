import { sql } from 'kysely';
import { keyIn, keyRange, nameIn, toCounter, toHolding, toLine, toResult, toSale } from '../../formats/rows.ts';
import { readClock } from '../../platform/sql/database.ts';
import type { Command } from '../../sale/commands.ts';
import { isItem, poolName } from '../../sale/counters.ts';
import { holdersOf } from '../../sale/holders.ts';
import type { Counter, Holding, ResultRecord } from '../../sale/model.ts';
import { needsOf, unscreenedBuyers } from '../../sale/needs.ts';
import type { DeletedSale, State } from '../../sale/working-state.ts';
import { loadBlocked } from '../blocks.ts';
import { loadPageToClose, loadPlaceHolders, loadPlaces, loadStretch } from '../places.ts';
import { ACTIVE_SQL, countKeptSql, type Judgement, judge, readDeletion, type SeenEntry } from '../quarantine/store.ts';
import type { CounterRow, SaleRow, Scope } from '../tables.ts';
import { type ReadScope, rowsById } from './rows-by-id.ts';

export interface Loaded {
  state: State;
  now: number;
  saleRow: SaleRow | undefined;
  counterRows: ReadonlyMap<string, CounterRow>;
  /** Present if the journal lacks the entry that the process had seen. */
  judgement?: Judgement | undefined;
}

/**
 * Locks the sale's row, which is the only lock a command takes, and reads what the commands need. `seen` is the
 * sale's last entry that this process has seen.
 */
export function load(scope: Scope, commands: readonly Command[], seen?: SeenEntry): Promise<Loaded> {
  return loadBehind(lockSale(scope, seen), scope, commands, seen);
}

/** Reads what the commands need. The statement that takes the sale's lock must have been started. */
export async function loadBehind(
  lock: Locked | Promise<Locked>,
  scope: ReadScope,
  commands: readonly Command[],
  seen?: SeenEntry,
): Promise<Loaded> {
  const needs = needsOf(commands);
  // A connection runs statements in the order in which they were started, so the reads follow the lock.
  const [{ saleRow, now, active, seenIsKept }, places, placeHolders, results, holdings, rows] = await Promise.all([
    lock,
    loadPlaces(scope, [...needs.placesOf]),
    loadPlaceHolders(scope, [...needs.joining]),
    loadResults(scope, [...needs.ids]),
    loadHoldings(scope, [...needs.holders]),
    loadCounters(scope, needs.allItems ? 'all' : [...needs.skus]),
  ]);
  const judgement = seen && !seenIsKept ? await judge(scope.db, scope.dialect, [seen]) : undefined;
  const quarantined = active || judgement?.active !== undefined;
  const creates = saleRow === undefined && commands.some(({ type }) => type === 'define');
  const deleted = creates ? await loadDeleted(scope) : undefined;
  const line = saleRow && toLine(saleRow);
  const stretch = needs.stretch && line?.serving ? await loadStretch(scope, line, rows) : undefined;
  const pageToClose = needs.toClose && line ? await loadPageToClose(scope, line) : undefined;

  // Now load the rows that those results and places refer to. A batch of new purchases needs none.
  const served = [...places.values()].filter((place) => place.status === 'SERVED').map((place) => place.id);
  for (const [id, result] of await loadResults(scope, served)) results.set(id, result);
  for (const place of stretch?.places ?? []) places.set(place.buyerId, place);
  const found = [...results.values(), ...places.values()];
  const skus = found.flatMap((each) => ('skus' in each ? each.skus : each.lines.map(({ sku }) => sku)));
  const [blocked, moreHoldings, moreRows, othersPlaces] = await Promise.all([
    loadBlocked(scope, unscreenedBuyers(commands, results, stretch)),
    loadHoldings(scope, beyond(needs.holders, found.flatMap(holdersOf))),
    loadCounters(scope, needs.allItems ? [] : beyond(needs.skus, skus)),
    loadPlaces(scope, beyond(needs.placesOf, placeHolders.values())),
  ]);
  for (const [holder, holding] of moreHoldings) holdings.set(holder, holding);
  for (const place of [...othersPlaces.values(), ...(pageToClose?.places ?? [])]) places.set(place.buyerId, place);
  const { counters, counterRows } = await withPools(scope, [...rows, ...moreRows], needs.allItems);
  return {
    state: {
      sale: saleRow && toSale(saleRow),
      counters,
      holdings,
      results,
      line,
      places,
      placeHolders,
      stretch,
      pageToClose,
      blocked,
      quarantined,
      deleted,
    },
    judgement,
    now,
    saleRow,
    counterRows,
  };
}

async function loadDeleted({ db, saleId }: Scope): Promise<DeletedSale | undefined> {
  const deletion = await readDeletion(db, saleId);
  const removal = db.selectFrom('spillway_removals').select('kind').where('sale_id', '=', saleId);
  return deletion && { ...deletion, beingRemoved: (await removal.executeTakeFirst()) !== undefined };
}

function beyond(known: { has(name: string): boolean }, names: Iterable<string>): string[] {
  return [...new Set(names)].filter((name) => !known.has(name));
}

type Counters = Pick<State, 'counters'> & Pick<Loaded, 'counterRows'>;

/** Adds the pools of these items. A unit that returns to a pool may serve any place, so also what the line wants. */
async function withPools(scope: ReadScope, rows: readonly CounterRow[], whole: boolean): Promise<Counters> {
  const counterRows = new Map<string, CounterRow>();
  const counters = new Map<string, Counter>();
  const add = (more: readonly CounterRow[]): Counter[] =>
    more.map((row) => {
      const counter = toCounter(row);
      counterRows.set(row.sku, row);
      counters.set(row.sku, counter);
      return counter;
    });
  const names = add(rows).flatMap((counter) => (isItem(counter) ? (counter.terms.pools ?? []) : []).map(poolName));
  if (!whole && names.length > 0) {
    const pools = add(await loadCounters(scope, beyond(counters, names)));
    if (pools.some((pool) => pool.wanted > 0)) add(await loadCounters(scope, 'wanted'));
  }
  return { counters, counterRows };
}

export type Locked = Pick<Loaded, 'saleRow' | 'now'> & { active: boolean; seenIsKept: boolean };

// The clock is read outside the subquery, and so after any wait for the lock. The quarantine is read in the same
// statement, so that it costs no round trip.
async function lockSale({ db, dialect, saleId }: Scope, seen: SeenEntry | undefined): Promise<Locked> {
  type Row = SaleRow & { now: number; quarantine: string | null; seen_kept: number };
  const { rows } = await sql<Row>`select s.*, ${dialect.now} as now,
      ${ACTIVE_SQL} as quarantine, ${countKeptSql(seen ? [seen] : [])} as seen_kept
    from (select * from spillway_sales where id = ${saleId} ${dialect.forUpdate}) as s`.execute(db);
  const saleRow = rows[0];
  const now = saleRow?.now ?? (await readClock(db, dialect));
  return { saleRow, now, active: Boolean(saleRow?.quarantine), seenIsKept: saleRow?.seen_kept === 1 };
}

export async function loadResults(scope: ReadScope, ids: string[]): Promise<Map<string, ResultRecord>> {
  if (ids.length === 0) return new Map();
  // The sale is checked here rather than in SQL, which leaves the planner only the primary key.
  const rows = await rowsById(scope, 'spillway_orders', ids);
  return new Map(rows.filter((row) => row.sale_id === scope.saleId).map((row) => [row.id, toResult(row)]));
}

export async function loadHoldings(scope: ReadScope, holders: string[]): Promise<Map<string, Holding>> {
  if (holders.length === 0) return new Map();
  const keys = holders.map((holder) => keyIn(scope.saleId, holder));
  const rows = await rowsById(scope, 'spillway_holdings', keys);
  return new Map(rows.map((row) => [nameIn(scope.saleId, row.id), toHolding(row)]));
}

export async function loadCounters(scope: ReadScope, names: string[] | 'all' | 'wanted'): Promise<CounterRow[]> {
  if (names.length === 0) return [];
  const { db, saleId } = scope;
  if (typeof names !== 'string') {
    const keys = names.map((name) => keyIn(saleId, name));
    return rowsById(scope, 'spillway_items', keys);
  }
  const query = db.selectFrom('spillway_items').selectAll();
  const [from, below] = keyRange(saleId);
  const inSale = query.where('id', '>=', from).where('id', '<', below);
  return (names === 'all' ? inSale.orderBy('ordinal') : inSale.where('wanted', '>', 0)).execute();
}
