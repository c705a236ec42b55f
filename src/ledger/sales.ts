import { sql } from 'kysely';
import { minuteOf, toCounter, toLine, toSale } from '../formats/rows.ts';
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

export async function withItems(database: Database, db: Db, row: SaleRow): Promise<StockedSale> {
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

/** This grows with the ledger, so no loop and no start-up may call it. */
export async function readEverySaleId(database: Database): Promise<Set<string>> {
  const rows = await database.read((db) => db.selectFrom('spillway_sales').select('id').execute());
  return new Set(rows.map((row) => row.id));
}

/** Where a sale's journal ends. */
export interface Head {
  saleId: string;
  cursor: Cursor;
  revision: number;
  endsAt: number;
  archived: boolean;
  /** When the last entry was committed. */
  at: number;
}

const HEAD_COLUMNS = ['id', 'head_number', 'head_id', 'revision', 'ends_at', 'changed_at', 'archive_entry'] as const;
type HeadRow = Pick<SaleRow, (typeof HEAD_COLUMNS)[number]>;

function toHead(row: HeadRow): Head {
  const cursor = { number: row.head_number, id: row.head_id };
  const archived = row.archive_entry > 0;
  return { saleId: row.id, cursor, revision: row.revision, endsAt: row.ends_at, archived, at: row.changed_at };
}

export const headEntry = ({ saleId, cursor, at }: Head): SeenEntry => ({ saleId, ...cursor, at });

/** A value for `endsAfter` that no sale passes. */
export const ONLY_NAMED_SALES = Number.MAX_SAFE_INTEGER;

/** The heads of the sales that end after `endsAfter`, and of those named. */
export async function readHeads(database: Database, endsAfter: number, saleIds: string[] = []): Promise<Head[]> {
  const rows = await database.read((db) => {
    const heads = db.selectFrom('spillway_sales').select(HEAD_COLUMNS);
    const named = heads.where(database.dialect.isIn('id', saleIds));
    // A union, because for an OR a planner may read the whole table rather than two indexes.
    return (endsAfter === ONLY_NAMED_SALES ? named : named.union(heads.where('ends_at', '>', endsAfter))).execute();
  });
  return rows.map(toHead);
}

/** The heads of the sales that changed last, the latest first. */
export async function readLatestHeads(database: Database, limit: number): Promise<Head[]> {
  const rows = await database.read(async (db) => {
    const sales = db.selectFrom('spillway_sales').limit(limit);
    const minutes = await sales.select('changed_minute').orderBy('changed_minute', 'desc').execute();
    const since = minutes.at(-1)?.changed_minute ?? 0;
    return sales.select(HEAD_COLUMNS).where('changed_minute', '>=', since).orderBy('changed_at', 'desc').execute();
  });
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
  /** Only its changes have a meaning: it changes when a sale is deleted. */
  deletions: number;
}

/** All that an instance needs in order to keep up, in one statement: the clock, and what has changed lately. */
export async function readRecentChanges(
  database: Database,
  changedSince: number,
  seen: readonly SeenEntry[],
): Promise<RecentChanges> {
  type Facts = { now: number; settings: number; quarantine: string | null; seen_kept: number; deletions: number };
  type Row = Facts & (HeadRow | { id: null });
  const { rows } = await database.read((db) =>
    sql<Row>`select p.now, p.settings, s.id, s.head_number, s.head_id, s.revision, s.ends_at, s.changed_at,
        s.archive_entry, ${ACTIVE_SQL} as quarantine, ${countKeptSql(seen)} as seen_kept,
        (select coalesce(sum(deleted_at % 1000003), 0) from spillway_deleted_sales
          where deleted_at >= ${changedSince}) as deletions
      from (select ${database.dialect.now} as now, coalesce(max(version), 0) as settings from spillway_settings) as p
      left join spillway_sales as s
        on s.changed_minute >= ${minuteOf(changedSince)} and s.changed_at >= ${changedSince}`.execute(db),
  );
  const [{ now, settings, quarantine, seen_kept, deletions }] = rows as [Row];
  const heads = rows.flatMap((row) => (row.id === null ? [] : toHead(row))).sort((a, b) => a.at - b.at);
  return { now, settingsVersion: settings, heads, quarantine: parseActive(quarantine), seenKept: seen_kept, deletions };
}
