// Writes plans. Each update names the state that it expects, so a row that has changed since `load` fails the commit.
import { fromEntry } from '../../formats/journal.ts';
import { expectRows, insertRows, type RowUpdate, type UpdateSql, updateRows } from '../../platform/sql/bulk.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { RowOf, Table } from '../../platform/sql/table.ts';
import type { Entry } from '../../sale/entry.ts';
import type { SaleRow, Scope } from '../tables.ts';
import { COUNTERS, HOLDINGS, MONEY, ORDERS, PAYMENTS, PLACE_HOLDERS, PLACES, SALES } from '../tables.ts';
import type { Plan } from './plan.ts';

/** The database adds the amounts itself, so its CHECK compares the rules' `available` with the sum of the orders. */
const ADD_TAKEN = {
  unpaid: 't.unpaid + v.unpaid',
  paid: 't.paid + v.paid',
  written_off: 't.written_off + v.written_off',
};

type Connection = Omit<Scope, 'saleId'>;

/** The plans are for different sales. They share each statement. */
export async function flush(to: Connection, plans: readonly Plan[]): Promise<void> {
  const insert = <T extends Table>(table: T, rowsOf: (plan: Plan) => RowOf<T>[]): Promise<void> =>
    insertRows(to, table, plans.flatMap(rowsOf));
  const update = <T extends Table>(table: T, rowsOf: (plan: Plan) => RowUpdate<T>[], sql: UpdateSql): Promise<void>[] =>
    byColumns(plans.map(rowsOf)).map((rows) => updateRows(to, table, rows, sql));
  await Promise.all([
    // A second result for one request breaks the primary key.
    insert(ORDERS, (plan) => plan.orders.added),
    ...update(ORDERS, (plan) => plan.orders.changed, {
      where: 't.status = v.old_status and t.version = v.old_version',
    }),
    insert(PAYMENTS, (plan) => plan.payments.added),
    ...update(PAYMENTS, (plan) => plan.payments.changed, { where: 't.applied = 0' }),
    insert(MONEY, (plan) => plan.money),
    insert(HOLDINGS, (plan) => plan.holdings.added),
    ...update(HOLDINGS, (plan) => plan.holdings.changed, { where: 't.units = v.old_units' }),
    insert(COUNTERS, (plan) => plan.counters.added),
    ...update(COUNTERS, (plan) => plan.counters.changed, { set: ADD_TAKEN, where: 't.version = v.old_version' }),
    removeCounters(to, plans),
    insert(PLACES, (plan) => plan.places.added),
    ...update(PLACES, (plan) => plan.places.changed, {
      where: 't.place_id = v.old_place_id and t.status = v.old_status',
    }),
    insert(PLACE_HOLDERS, (plan) => plan.placeHolders.added),
    ...update(PLACE_HOLDERS, (plan) => plan.placeHolders.changed, { where: 't.buyer_id = v.old_buyer_id' }),
    // A new sale had no row to lock. If two processes create it at once, one breaks the primary key and starts again.
    insert(SALES, newSale),
    ...update(SALES, changedSale, { where: 't.head_id = v.old_head_id' }),
    appendEntries(to.db, plans),
    ...plans
      .filter(({ head, entry }) => head.archive_entry === entry.number)
      .map(({ entry }) => startRemoval(to.db, entry)),
  ]);
}

/** The rows of one update must have the same columns. Those of one plan do, but two plans may differ. */
function byColumns<Row extends object>(lists: readonly Row[][]): Row[][] {
  const groups = new Map<string, Row[]>();
  for (const rows of lists) {
    if (rows[0] === undefined) continue;
    const columns = Object.keys(rows[0]).join();
    const group = groups.get(columns) ?? [];
    for (const row of rows) group.push(row);
    groups.set(columns, group);
  }
  return [...groups.values()];
}

async function removeCounters({ db, dialect }: Connection, plans: readonly Plan[]): Promise<void> {
  const ids = plans.flatMap((plan) => plan.counters.removed);
  if (ids.length === 0) return;
  const query = db.deleteFrom('spillway_items').where(dialect.isIn('id', ids)).where('orders', '=', 0);
  expectRows(COUNTERS, ids.length, (await query.executeTakeFirst()).numDeletedRows);
}

function newSale({ entry, head, sale }: Plan): SaleRow[] {
  return entry.number === 1 && sale ? [{ id: entry.saleId, ...head, ...sale }] : [];
}

function changedSale({ entry, head, sale }: Plan): RowUpdate<typeof SALES>[] {
  return entry.number === 1 && sale ? [] : [{ id: entry.saleId, ...head, ...sale, old_head_id: entry.parent }];
}

async function appendEntries(db: Db, plans: readonly Plan[]): Promise<void> {
  const rows = plans.map(({ entry }) => fromEntry(entry));
  if (rows.length > 0) await db.insertInto('spillway_journal').values(rows).execute();
}

async function startRemoval(db: Db, { saleId, at }: Entry): Promise<void> {
  await db.insertInto('spillway_removals').values({ sale_id: saleId, kind: 'archive', due_at: at }).execute();
}
