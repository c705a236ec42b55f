// What archiving and deleting a sale do to each table.
import { type RawBuilder, sql } from 'kysely';
import { keyRange } from '../../formats/rows.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import type { TableName } from '../../platform/sql/table.ts';

const STEP_ROWS = 1_000;
/** An entry can hold a thousand results. */
const STEP_ENTRIES = 100;

export interface Target {
  db: Db;
  dialect: Dialect;
  saleId: string;
  /** The journal is kept from this entry on. */
  keptFrom: number;
}

/** Deletes a limited number of a sale's rows from one table. Resolves to whether it must run again. */
type Step = (target: Target, table: TableName) => Promise<boolean>;

function byId(ofSale: (saleId: string) => RawBuilder<unknown>): Step {
  return async ({ db, dialect, saleId }, table) => {
    const some = sql<{
      id: string;
    }>`select id from ${sql.table(table)} where ${ofSale(saleId)} limit ${sql.lit(STEP_ROWS)}`;
    const ids = (await some.execute(db)).rows.map((row) => row.id);
    if (ids.length > 0) await sql`delete from ${sql.table(table)} where ${dialect.isIn('id', ids)}`.execute(db);
    return ids.length === STEP_ROWS;
  };
}

/** For a table with the columns `id` and `sale_id`. */
export const bySaleId = byId((saleId) => sql`sale_id = ${saleId}`);

/** For a table whose `id` comes from `keyIn`. */
const byKey = byId((saleId) => {
  const [from, below] = keyRange(saleId);
  return sql`id >= ${from} and id < ${below} order by id`;
});

/** For a table with only a few rows for each sale. */
const atOnce: Step = async ({ db, saleId }, table) => {
  await sql`delete from ${sql.table(table)} where sale_id = ${saleId}`.execute(db);
  return false;
};

/** From the front, so that what is left has no gap, and a reader can tell that entries were removed. */
const oldestEntries: Step = async ({ db, saleId, keptFrom }) => {
  const entries = db.selectFrom('spillway_journal').select('number').where('sale_id', '=', saleId);
  const first = await entries.orderBy('number').limit(1).executeTakeFirst();
  if (first === undefined || first.number >= keptFrom) return false;
  const below = Math.min(first.number + STEP_ENTRIES, keptFrom);
  await db.deleteFrom('spillway_journal').where('sale_id', '=', saleId).where('number', '<', below).execute();
  return true;
};

/** A table that goes when a sale is archived goes when one is deleted too. */
type Rule = { goesWhen: 'archived' | 'deleted'; step: Step } | 'no rows of a sale' | 'outlives the sale' | 'goes apart';

/** Every table is named, so a new one cannot be forgotten. Rows are removed in this order. */
export const SALE_ROWS: Readonly<Record<TableName, Rule>> = {
  spillway_orders: { goesWhen: 'deleted', step: bySaleId },
  spillway_items: { goesWhen: 'deleted', step: byKey },
  spillway_payments: { goesWhen: 'deleted', step: bySaleId },
  spillway_money: { goesWhen: 'deleted', step: bySaleId },
  spillway_places: { goesWhen: 'deleted', step: byKey },
  spillway_proofs: { goesWhen: 'deleted', step: atOnce },
  spillway_codes: { goesWhen: 'deleted', step: bySaleId },
  spillway_redemptions: { goesWhen: 'deleted', step: bySaleId },
  spillway_dead_letters: { goesWhen: 'deleted', step: bySaleId },
  spillway_cancellations: { goesWhen: 'deleted', step: atOnce },
  spillway_holdings: { goesWhen: 'archived', step: byKey },
  spillway_place_holders: { goesWhen: 'archived', step: byKey },
  spillway_rooms: { goesWhen: 'archived', step: atOnce },
  spillway_journal: { goesWhen: 'archived', step: oldestEntries },
  spillway_cursors: { goesWhen: 'deleted', step: atOnce },

  spillway_sales: 'goes apart',
  spillway_removals: 'goes apart',

  spillway_activity: 'outlives the sale',
  spillway_activity_buyers: 'outlives the sale',
  spillway_deleted_sales: 'outlives the sale',
  spillway_deliveries: 'outlives the sale',
  spillway_lost_orders: 'outlives the sale',

  spillway_blocks: 'no rows of a sale',
  spillway_erasures: 'no rows of a sale',
  spillway_instances: 'no rows of a sale',
  spillway_keys: 'no rows of a sale',
  spillway_meta: 'no rows of a sale',
  spillway_origin: 'no rows of a sale',
  spillway_settings: 'no rows of a sale',
  spillway_signing_keys: 'no rows of a sale',
  spillway_subscriptions: 'no rows of a sale',
  spillway_webhooks: 'no rows of a sale',
};
