import { sql } from 'kysely';
import { keyIn, keyRange, nameIn, toHolding, toItem, toLine, toResult, toSale } from '../../formats/rows.ts';
import { readClock } from '../../platform/sql/database.ts';
import type { Command } from '../../sale/commands.ts';
import type { Holding, ResultRecord } from '../../sale/model.ts';
import { needsOf, unscreenedBuyers } from '../../sale/needs.ts';
import type { State } from '../../sale/working-state.ts';
import { loadBlocked } from '../blocks.ts';
import { loadPageToClose, loadPlaces, loadStretch } from '../places.ts';
import { ACTIVE_SQL, countKeptSql, type Judgement, judge, type SeenEntry } from '../quarantine/store.ts';
import type { ItemRow, SaleRow, Scope } from '../tables.ts';

export interface Loaded {
  state: State;
  now: number;
  saleRow: SaleRow | undefined;
  itemRows: ReadonlyMap<string, ItemRow>;
  /** Present if the journal lacks the entry that the process had seen. */
  judgement?: Judgement | undefined;
}

/**
 * Locks the sale's row, which is the only lock a command takes, and reads what the commands need. `seen` is the
 * sale's last entry that this process has seen.
 */
export async function load(scope: Scope, commands: readonly Command[], seen?: SeenEntry): Promise<Loaded> {
  const needs = needsOf(commands);
  // A connection runs statements in the order in which they were started, so the reads follow the lock.
  const [{ saleRow, now, active, seenIsKept }, places, results, holdings, itemRows] = await Promise.all([
    lockSale(scope, seen),
    loadPlaces(scope, [...needs.placesOf]),
    loadResults(scope, [...needs.ids]),
    loadHoldings(scope, [...needs.buyerIds]),
    loadItems(scope, needs.allItems ? 'all' : [...needs.skus]),
  ]);
  const judgement = seen && !seenIsKept ? await judge(scope.db, scope.dialect, [seen]) : undefined;
  const quarantined = active || judgement?.active !== undefined;
  const line = saleRow && toLine(saleRow);
  const stretch = needs.stretch && line?.serving ? await loadStretch(scope, line, itemRows) : undefined;
  const pageToClose = needs.toClose && line ? await loadPageToClose(scope, line) : undefined;

  // Now load the rows that those results and places refer to. A batch of new purchases needs none.
  const served = [...places.values()].filter((place) => place.status === 'SERVED').map((place) => place.id);
  for (const [id, result] of await loadResults(scope, served)) results.set(id, result);
  for (const place of stretch?.places ?? []) places.set(place.buyerId, place);
  const found = [...results.values(), ...places.values()];
  const beyond = (known: ReadonlySet<string>, names: string[]): string[] =>
    [...new Set(names)].filter((name) => !known.has(name));
  const [blocked, moreHoldings, moreItems] = await Promise.all([
    loadBlocked(scope, unscreenedBuyers(commands, results, stretch)),
    loadHoldings(
      scope,
      beyond(
        needs.buyerIds,
        found.map((each) => each.buyerId),
      ),
    ),
    loadItems(
      scope,
      needs.allItems
        ? []
        : beyond(
            needs.skus,
            found.flatMap((each) => ('sku' in each ? each.sku : each.skus)),
          ),
    ),
  ]);
  for (const [buyerId, holding] of moreHoldings) holdings.set(buyerId, holding);
  itemRows.push(...moreItems);
  for (const place of pageToClose?.places ?? []) places.set(place.buyerId, place);
  const items = new Map(itemRows.map((row) => [row.sku, toItem(row)]));
  return {
    state: {
      sale: saleRow && toSale(saleRow),
      items,
      holdings,
      results,
      line,
      places,
      stretch,
      pageToClose,
      blocked,
      quarantined,
    },
    judgement,
    now,
    saleRow,
    itemRows: new Map(itemRows.map((row) => [row.sku, row])),
  };
}

type Locked = Pick<Loaded, 'saleRow' | 'now'> & { active: boolean; seenIsKept: boolean };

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

export async function loadResults({ db, dialect, saleId }: Scope, ids: string[]): Promise<Map<string, ResultRecord>> {
  if (ids.length === 0) return new Map();
  // The sale is checked here rather than in SQL, which leaves the planner only the primary key.
  const rows = await db.selectFrom('spillway_orders').selectAll().where(dialect.isIn('id', ids)).execute();
  return new Map(rows.filter((row) => row.sale_id === saleId).map((row) => [row.id, toResult(row)]));
}

export async function loadHoldings({ db, dialect, saleId }: Scope, buyerIds: string[]): Promise<Map<string, Holding>> {
  if (buyerIds.length === 0) return new Map();
  const keys = buyerIds.map((buyerId) => keyIn(saleId, buyerId));
  const rows = await db
    .selectFrom('spillway_holdings')
    .select(['id', 'detail'])
    .where(dialect.isIn('id', keys))
    .execute();
  return new Map(rows.map((row) => [nameIn(saleId, row.id), toHolding(row)]));
}

export async function loadItems({ db, dialect, saleId }: Scope, skus: string[] | 'all'): Promise<ItemRow[]> {
  const query = db.selectFrom('spillway_items').selectAll();
  if (skus === 'all') {
    const [from, below] = keyRange(saleId);
    return query.where('id', '>=', from).where('id', '<', below).orderBy('ordinal').execute();
  }
  const keys = skus.map((sku) => keyIn(saleId, sku));
  return keys.length === 0 ? [] : query.where(dialect.isIn('id', keys)).execute();
}
