// Removing the rows of an archived sale, a deleted sale or a rehearsal. A row in spillway_removals stands for the work
// until it is done. Each step is one short transaction, and may be repeated or run by two instances at once.
import { sql } from 'kysely';
import { recordDeletion } from '../../ledger/quarantine/store.ts';
import type { RemovalRow, SaleRow } from '../../ledger/tables.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import type { TableName } from '../../platform/sql/table.ts';
import { SALE_ROWS } from './sale-rows.ts';

/** The instance that deletes a sale removes its rows too. A scheduler steps in only if that takes longer than this. */
const LEFT_TO_CALLER_MS = 2_000;

export type Removal = Pick<RemovalRow, 'sale_id' | 'kind'>;

export async function lockSale(db: Db, dialect: Dialect, saleId: string): Promise<SaleRow | undefined> {
  const query = sql<SaleRow>`select * from spillway_sales where id = ${saleId} ${dialect.forUpdate}`;
  return (await query.execute(db)).rows[0];
}

/** The sale is gone once this commits, and its id is taken until `removeRows` has finished. The caller holds its lock. */
export async function deleteSaleRow(db: Db, dialect: Dialect, saleId: string, revision: number): Promise<void> {
  await db.deleteFrom('spillway_sales').where('id', '=', saleId).execute();
  await db.deleteFrom('spillway_removals').where('sale_id', '=', saleId).execute();
  const due_at = (await readClock(db, dialect)) + LEFT_TO_CALLER_MS;
  await db.insertInto('spillway_removals').values({ sale_id: saleId, kind: 'delete', due_at }).execute();
  await recordDeletion(db, dialect, saleId, revision);
}

/**
 * Runs `work` unless the removal is over. The lock keeps it from ending meanwhile, so a slow instance cannot delete
 * the rows of a new sale with the same id.
 */
export function duringRemoval<T>(
  database: Database,
  { sale_id, kind }: Removal,
  work: (db: Db) => Promise<T>,
): Promise<T | undefined> {
  return database.write(async (db) => {
    const query = sql<Removal>`select kind from spillway_removals where sale_id = ${sale_id} ${database.dialect.forUpdate}`;
    return (await query.execute(db)).rows[0]?.kind === kind ? work(db) : undefined;
  });
}

/** Deletes what this kind of removal takes, and then ends it. An archived sale keeps its journal from `keptFrom` on. */
export async function removeRows(
  database: Database,
  removal: Removal,
  { keptFrom = Number.POSITIVE_INFINITY, signal }: { keptFrom?: number; signal?: AbortSignal } = {},
): Promise<void> {
  const { sale_id: saleId, kind } = removal;
  const target = { dialect: database.dialect, saleId, keptFrom };
  for (const [table, rule] of Object.entries(SALE_ROWS)) {
    if (typeof rule === 'string' || (kind === 'archive' && rule.goesWhen !== 'archived')) continue;
    for (let more = true; more; ) {
      if (signal?.aborted) return;
      const step = await duringRemoval(database, removal, (db) => rule.step({ ...target, db }, table as TableName));
      if (step === undefined) return;
      more = step;
    }
  }
  await duringRemoval(database, removal, (db) =>
    db.deleteFrom('spillway_removals').where('sale_id', '=', saleId).execute(),
  );
}
