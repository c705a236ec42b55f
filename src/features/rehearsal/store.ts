// Removing a rehearsal. Each step is one short transaction, and may be repeated or run by two instances at once.

import { sql } from 'kysely';
import { keyRange } from '../../formats/rows.ts';
import { recordDeletion } from '../../ledger/quarantine/store.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { deleteCodes } from '../codes/store.ts';
import { isRehearsalId, REHEARSAL_PREFIX } from './schemas.ts';

const STEP_ROWS = 1_000;
/** An entry can hold a thousand results. */
const STEP_ENTRIES = 100;
/** The bounds of the ids with the prefix: `.` follows `-`. */
const [FIRST_ID, BELOW_ID] = [REHEARSAL_PREFIX, REHEARSAL_PREFIX.replace('-', '.')];

/** The end time of a rehearsal whose removal has started. It is older than any retention. */
const BEING_REMOVED = 0;

/** Every rehearsal that still has any rows. It is found by its first journal entry, which is deleted last. */
export async function listRehearsals(database: Database): Promise<{ id: string; endsAt: number }[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_journal as j')
      .leftJoin('spillway_sales as s', 's.id', 'j.sale_id')
      .select(['j.sale_id', 's.ends_at'])
      .where('j.sale_id', '>', FIRST_ID)
      .where('j.sale_id', '<', BELOW_ID)
      .where('j.number', '=', 1)
      .execute(),
  );
  return rows
    .map((row) => ({ id: row.sale_id, endsAt: row.ends_at ?? BEING_REMOVED }))
    .filter(({ id }) => isRehearsalId(id));
}

/** Moves its end into the past, so that no scheduler keeps its gate, or audits it while its rows are being deleted. */
export async function retireRehearsal(database: Database, saleId: string): Promise<void> {
  await database.write((db) =>
    db.updateTable('spillway_sales').set({ ends_at: BEING_REMOVED }).where('id', '=', saleId).execute(),
  );
}

/** The caller has made sure that this is no real sale. */
export async function deleteRehearsal(database: Database, saleId: string): Promise<void> {
  // Orders go before the sale, as none can be shown without it. The rest go after, when no command can add to them.
  for (const step of [deleteOrdersThenSale, deleteHoldings, deletePayments, deleteCodes, deleteStrays, deleteEntries]) {
    while (await database.write((db) => step(database, db, saleId)));
  }
}

/** Resolves to whether it must run again. */
type Step = (database: Database, db: Db, saleId: string) => Promise<boolean>;

const deleteOrdersThenSale: Step = async (database, db, saleId) => {
  await sql`select id from spillway_sales where id = ${saleId} ${database.dialect.forUpdate}`.execute(db);
  const orders = db.selectFrom('spillway_orders').select('id').where('sale_id', '=', saleId).orderBy('number');
  if (await deleteRows(database, db, 'spillway_orders', await orders.limit(STEP_ROWS).execute())) return true;
  const [from, below] = keyRange(saleId);
  await db.deleteFrom('spillway_items').where('id', '>=', from).where('id', '<', below).execute();
  await db.deleteFrom('spillway_sales').where('id', '=', saleId).execute();
  await recordDeletion(db, database.dialect, saleId);
  return false;
};

const deleteHoldings: Step = async (database, db, saleId) => {
  const [from, below] = keyRange(saleId);
  const holdings = db.selectFrom('spillway_holdings').select('id').where('id', '>=', from).where('id', '<', below);
  return deleteRows(database, db, 'spillway_holdings', await holdings.orderBy('id').limit(STEP_ROWS).execute());
};

const deletePayments: Step = async (database, db, saleId) => {
  const payments = db.selectFrom('spillway_payments').select('id').where('sale_id', '=', saleId);
  if (await deleteRows(database, db, 'spillway_payments', await payments.limit(STEP_ROWS).execute())) return true;
  const money = db.selectFrom('spillway_money').select('id').where('sale_id', '=', saleId);
  return deleteRows(database, db, 'spillway_money', await money.limit(STEP_ROWS).execute());
};

const deleteStrays: Step = async (database, db, saleId) => {
  const letters = db.selectFrom('spillway_dead_letters').select('id').where('sale_id', '=', saleId);
  if (await deleteRows(database, db, 'spillway_dead_letters', await letters.limit(STEP_ROWS).execute())) return true;
  await db.deleteFrom('spillway_rooms').where('sale_id', '=', saleId).execute();
  await db.deleteFrom('spillway_cursors').where('sale_id', '=', saleId).execute();
  return false;
};

/** From the head down, so that what is left is always a journal without gaps. */
const deleteEntries: Step = async (_database, db, saleId) => {
  const entries = db.selectFrom('spillway_journal').select('number').where('sale_id', '=', saleId);
  const head = await entries.orderBy('number', 'desc').limit(1).executeTakeFirst();
  if (head === undefined) return false;
  const above = head.number - STEP_ENTRIES;
  await db.deleteFrom('spillway_journal').where('sale_id', '=', saleId).where('number', '>', above).execute();
  return true;
};

async function deleteRows(
  { dialect }: Database,
  db: Db,
  table: 'spillway_orders' | 'spillway_holdings' | 'spillway_payments' | 'spillway_money' | 'spillway_dead_letters',
  rows: readonly { id: string }[],
): Promise<boolean> {
  if (rows.length === 0) return false;
  const ids = rows.map((row) => row.id);
  await db.deleteFrom(table).where(dialect.isIn('id', ids)).execute();
  return true;
}
