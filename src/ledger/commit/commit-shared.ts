// One transaction for the batches of many sales. It never waits for a sale's lock, so it cannot deadlock over them.
import { sql } from 'kysely';
import type { Database } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import type { Command } from '../../sale/commands.ts';
import type { Decide } from '../../sale/decide.ts';
import { ACTIVE_SQL, countKeptSql, type SeenEntry } from '../quarantine/store.ts';
import type { SaleRow } from '../tables.ts';
import { type Commit, planBatch } from './commit-batch.ts';
import { flush } from './flush.ts';
import { loadBehind } from './load.ts';
import { SharedReads } from './rows-by-id.ts';

export interface SaleBatch {
  commands: readonly Command[];
  /** The sale's last entry that this process has seen. */
  seen: SeenEntry | undefined;
}

type LockedRow = SaleRow & { now: number; quarantine: string | null };

/**
 * Returns the commit of each sale that it could lock. It leaves out a sale that is locked or does not exist.
 * If the journal lacks a seen entry, it commits nothing and returns nothing: `commitBatch` must judge that loss first.
 */
export function commitShared(
  database: Database,
  decide: Decide,
  batches: ReadonlyMap<string, SaleBatch>,
): Promise<Map<string, Commit> | undefined> {
  const { dialect } = database;
  const work = async (db: Db): Promise<Map<string, Commit> | undefined> => {
    const rows = await lockFreeSales(db, dialect, [...batches.keys()]);
    const sales = rows.map((saleRow) => ({ saleRow, ...(batches.get(saleRow.id) as SaleBatch) }));
    // An entry that is still the head needs no look-up.
    const earlier = sales.flatMap(({ saleRow, seen }) => (seen && seen.id !== saleRow.head_id ? seen : []));
    if (!(await areKept(db, earlier))) return undefined;

    const shared = new SharedReads({ db, dialect });
    const planned = await Promise.all(
      sales.map(async ({ saleRow, commands }) => {
        const scope = { db, dialect, saleId: saleRow.id, shared };
        const lock = { saleRow, now: saleRow.now, active: Boolean(saleRow.quarantine), seenIsKept: true };
        const loaded = await loadBehind(lock, scope, commands);
        return { saleId: saleRow.id, ...(await planBatch(scope, decide, loaded, commands)) };
      }),
    );
    const plans = planned.flatMap(({ plan }) => plan ?? []);
    await flush({ db, dialect }, plans);
    return new Map(planned.map(({ saleId, outcomes, plan }) => [saleId, { outcomes, entry: plan?.entry }]));
  };
  return database.write(work, { readsFirst: true });
}

async function lockFreeSales(db: Db, dialect: Dialect, saleIds: string[]): Promise<LockedRow[]> {
  const free = sql`select * from spillway_sales where ${dialect.isIn('id', saleIds)} order by id ${dialect.forUpdateOrSkip}`;
  const query = sql<LockedRow>`select s.*, ${dialect.now} as now, ${ACTIVE_SQL} as quarantine from (${free}) as s`;
  return (await query.execute(db)).rows;
}

async function areKept(db: Db, entries: readonly SeenEntry[]): Promise<boolean> {
  if (entries.length === 0) return true;
  const { kept } = await db.selectNoFrom(countKeptSql(entries).as('kept')).executeTakeFirstOrThrow();
  return kept === entries.length;
}
