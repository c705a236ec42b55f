// Writes a plan. Each update names the state that it expects, so a row that has changed since `load` fails the commit.
import { fromEntry } from '../../formats/journal.ts';
import { expectRows, insertRows, updateRows } from '../../platform/sql/bulk.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Entry } from '../../sale/entry.ts';
import type { Scope } from '../tables.ts';
import { COUNTERS, HOLDINGS, MONEY, ORDERS, PAYMENTS, PLACE_HOLDERS, PLACES, SALES } from '../tables.ts';
import type { Plan } from './plan.ts';

/** The database adds the amounts itself, so its CHECK compares the rules' `available` with the sum of the orders. */
const ADD_TAKEN = {
  unpaid: 't.unpaid + v.unpaid',
  paid: 't.paid + v.paid',
  written_off: 't.written_off + v.written_off',
};

export async function flush(scope: Scope, plan: Plan): Promise<void> {
  const { orders, payments, holdings, counters, places, placeHolders } = plan;
  await Promise.all([
    // A second result for one request breaks the primary key.
    insertRows(scope, ORDERS, orders.added),
    updateRows(scope, ORDERS, orders.changed, { where: 't.status = v.old_status and t.version = v.old_version' }),
    insertRows(scope, PAYMENTS, payments.added),
    updateRows(scope, PAYMENTS, payments.changed, { where: 't.applied = 0' }),
    insertRows(scope, MONEY, plan.money),
    insertRows(scope, HOLDINGS, holdings.added),
    updateRows(scope, HOLDINGS, holdings.changed, { where: 't.units = v.old_units' }),
    insertRows(scope, COUNTERS, counters.added),
    updateRows(scope, COUNTERS, counters.changed, { set: ADD_TAKEN, where: 't.version = v.old_version' }),
    removeCounters(scope, counters.removed),
    insertRows(scope, PLACES, places.added),
    updateRows(scope, PLACES, places.changed, { where: 't.place_id = v.old_place_id and t.status = v.old_status' }),
    insertRows(scope, PLACE_HOLDERS, placeHolders.added),
    updateRows(scope, PLACE_HOLDERS, placeHolders.changed, { where: 't.buyer_id = v.old_buyer_id' }),
    writeSale(scope, plan),
    appendEntry(scope.db, plan.entry),
    plan.head.archive_entry === plan.entry.number && startRemoval(scope.db, plan.entry),
  ]);
}

async function removeCounters({ db, dialect }: Scope, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const query = db.deleteFrom('spillway_items').where(dialect.isIn('id', ids)).where('orders', '=', 0);
  expectRows(COUNTERS, ids.length, (await query.executeTakeFirst()).numDeletedRows);
}

async function writeSale({ db, saleId }: Scope, { entry, head, sale }: Plan): Promise<void> {
  if (entry.number === 1 && sale) {
    // There was no row to lock. If two processes create a sale at once, one breaks the primary key and starts again.
    await db
      .insertInto('spillway_sales')
      .values({ id: saleId, ...head, ...sale })
      .execute();
    return;
  }
  const { numUpdatedRows } = await db
    .updateTable('spillway_sales')
    .set({ ...head, ...sale })
    .where('id', '=', saleId)
    .where('head_id', '=', entry.parent)
    .executeTakeFirst();
  expectRows(SALES, 1, numUpdatedRows);
}

async function appendEntry(db: Db, entry: Entry): Promise<void> {
  await db.insertInto('spillway_journal').values(fromEntry(entry)).execute();
}

async function startRemoval(db: Db, { saleId, at }: Entry): Promise<void> {
  await db.insertInto('spillway_removals').values({ sale_id: saleId, kind: 'archive', due_at: at }).execute();
}
