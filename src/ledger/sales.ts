import { sql } from 'kysely';
import { toCounter, toLine, toSale } from '../formats/rows.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Db } from '../platform/sql/dialect.ts';
import { countersIn, isItem, isPool, leastOf } from '../sale/counters.ts';
import type { Cursor } from '../sale/entry.ts';
import type { Line } from '../sale/line/place.ts';
import type { Item, Pool, Sale } from '../sale/model.ts';
import { loadCounters } from './commit/load.ts';
import { ACTIVE_SQL, type ActiveQuarantine, countKeptSql, parseActive, type SeenEntry } from './quarantine/store.ts';
import type { SaleRow } from './tables.ts';

export interface StockedSale extends Sale {
  items: Item[];
  pools: Pool[];
  line: Line;
}

export function saleRow(db: Db, saleId: string): Promise<SaleRow | undefined> {
  return db.selectFrom('spillway_sales').selectAll().where('id', '=', saleId).executeTakeFirst();
}

/** Needs no snapshot. An edit between the two statements raises the revision, so the catalog reads the sale again. */
export function readSale(database: Database, saleId: string): Promise<StockedSale | undefined> {
  return database.read((db) => stockedSale(database, db, saleId));
}

async function stockedSale(database: Database, db: Db, saleId: string): Promise<StockedSale | undefined> {
  const row = await saleRow(db, saleId);
  return row && withItems(database, db, row);
}

async function withItems(database: Database, db: Db, row: SaleRow): Promise<StockedSale> {
  return { ...toSale(row), ...(await loadStock(database, db, row.id)), line: toLine(row) };
}

async function loadStock({ dialect }: Database, db: Db, saleId: string): Promise<Pick<StockedSale, 'items' | 'pools'>> {
  const counters = (await loadCounters({ db, dialect, saleId }, 'all')).map(toCounter);
  return { items: counters.filter(isItem), pools: counters.filter(isPool) };
}

export function readStockedSale(database: Database, saleId: string): Promise<StockedSale | undefined> {
  return database.snapshot((db) => stockedSale(database, db, saleId));
}

/** The units on sale, by SKU. */
export async function readAvailable(database: Database, saleId: string): Promise<Map<string, number>> {
  const stock = await database.read((db) => loadStock(database, db, saleId));
  const countersOf = countersIn(stock);
  return new Map(stock.items.map((item) => [item.terms.sku, leastOf(countersOf(item))]));
}

export async function readListedIds(database: Database, endsAfter: number): Promise<string[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_sales')
      .select('id')
      .where('visibility', '=', 'public')
      .where('ends_at', '>', endsAfter)
      .orderBy('id')
      .execute(),
  );
  return rows.map((row) => row.id);
}

export interface SaleFilter {
  only?: readonly string[] | undefined;
  after?: string | undefined;
  limit: number;
}

export function listSales(database: Database, { only, after, limit }: SaleFilter): Promise<StockedSale[]> {
  return database.snapshot(async (db) => {
    let query = db.selectFrom('spillway_sales').selectAll().orderBy('id').limit(limit);
    if (only !== undefined) query = query.where('id', 'in', only);
    if (after !== undefined) query = query.where('id', '>', after);
    const sales: StockedSale[] = [];
    for (const row of await query.execute()) sales.push(await withItems(database, db, row));
    return sales;
  });
}

/** Where a sale's journal ends. */
export interface Head {
  saleId: string;
  cursor: Cursor;
  revision: number;
  endsAt: number;
  /** When the last entry was committed. */
  at: number;
}

type HeadRow = Pick<SaleRow, 'id' | 'head_number' | 'head_id' | 'revision' | 'ends_at' | 'changed_at'>;

function toHead(row: HeadRow): Head {
  const cursor = { number: row.head_number, id: row.head_id };
  return { saleId: row.id, cursor, revision: row.revision, endsAt: row.ends_at, at: row.changed_at };
}

export const headEntry = ({ saleId, cursor, at }: Head): SeenEntry => ({ saleId, ...cursor, at });

/** Values for `endsAfter` that every sale passes, and that none does. */
export const ALL_SALES = -1;
export const ONLY_NAMED_SALES = Number.MAX_SAFE_INTEGER;

/** The heads of the sales that end after `endsAfter`, and of those named. */
export async function readHeads(database: Database, endsAfter: number, saleIds: string[] = []): Promise<Head[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_sales')
      .select(['id', 'head_number', 'head_id', 'revision', 'ends_at', 'changed_at'])
      .where((eb) => eb.or([eb('ends_at', '>', endsAfter), database.dialect.isIn('id', saleIds)]))
      .execute(),
  );
  return rows.map(toHead);
}

/** The heads of the sales that changed last, the latest first. */
export async function readLatestHeads(database: Database, limit: number): Promise<Head[]> {
  const rows = await database.read((db) =>
    db.selectFrom('spillway_sales').selectAll().orderBy('changed_at', 'desc').limit(limit).execute(),
  );
  return rows.map(toHead);
}

export interface RecentChanges {
  now: number;
  settingsVersion: number;
  /** The latest change comes last. */
  heads: Head[];
  quarantine: ActiveQuarantine | undefined;
  /** How many of the seen entries the journal has. */
  seenKept: number;
}

/** All that an instance needs in order to keep up, in one statement: the clock, and what has changed lately. */
export async function readRecentChanges(
  database: Database,
  changedSince: number,
  seen: readonly SeenEntry[],
): Promise<RecentChanges> {
  type Row = { now: number; settings: number; quarantine: string | null; seen_kept: number } & (HeadRow | { id: null });
  const { rows } = await database.read((db) =>
    sql<Row>`select p.now, p.settings, s.id, s.head_number, s.head_id, s.revision, s.ends_at, s.changed_at,
        ${ACTIVE_SQL} as quarantine, ${countKeptSql(seen)} as seen_kept
      from (select ${database.dialect.now} as now, coalesce(max(version), 0) as settings from spillway_settings) as p
      left join spillway_sales as s on s.changed_at >= ${changedSince}`.execute(db),
  );
  const [{ now, settings, quarantine, seen_kept }] = rows as [Row];
  const heads = rows.flatMap((row) => (row.id === null ? [] : toHead(row))).sort((a, b) => a.at - b.at);
  return { now, settingsVersion: settings, heads, quarantine: parseActive(quarantine), seenKept: seen_kept };
}
