import { parseResult, resultValue } from '../../formats/gate.ts';
import { insertRows } from '../../platform/sql/bulk.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Order, Result } from '../../sale/model.ts';
import { loadResults } from '../commit/load.ts';
import { readQuarantines } from './store.ts';
import { LOST_ORDERS } from './tables.ts';

export interface LostOrder {
  saleId: string;
  order: Order;
}

/** The list belongs to the active quarantine, or else to the last one. */
async function currentList(db: Db): Promise<number | undefined> {
  const { active, lifted } = await readQuarantines(db);
  return (active ?? lifted)?.since;
}

/** Of the results that a gate holds, stores the orders that the ledger lacks, or has in an earlier state. */
export function keepLostOrders(database: Database, saleId: string, results: readonly Result[]): Promise<void> {
  const orders = results.filter((result) => result.status !== 'FAILED');
  const ids = orders.map((order) => order.id);
  const { dialect } = database;
  return database.write(async (db) => {
    const since = await currentList(db);
    if (since === undefined) throw new Error('orders were lost, and no quarantine is stored');
    const inLedger = await loadResults({ db, dialect, saleId }, ids);
    const query = db.selectFrom('spillway_lost_orders').select(['id', 'body']).where('since', '=', since);
    const rows = await query.where(dialect.isIn('id', ids)).execute();
    const listed = new Map(rows.map(({ id, body }) => [id, parseResult(id, body)]));
    const lost = orders.filter((order) => isNews(order, inLedger.get(order.id)) && isNews(order, listed.get(order.id)));
    for (const { id } of lost.filter((order) => listed.has(order.id))) {
      await db.deleteFrom('spillway_lost_orders').where('since', '=', since).where('id', '=', id).execute();
    }
    const added = lost.map((order) => ({ since, id: order.id, sale_id: saleId, body: resultValue(order) }));
    await insertRows({ db, dialect }, LOST_ORDERS, added);
  });
}

/** Two histories can give one order the same version for different changes, so a payment is news at any version. */
function isNews(order: Order, known: Result | undefined): boolean {
  if (known === undefined || known.status === 'FAILED' || order.version > known.version) return true;
  return order.payments.some(({ paymentId }) => !known.payments.some((payment) => payment.paymentId === paymentId));
}

/** In the order of their ids, which begin with the time at which their tokens were issued. */
export function listLostOrders(database: Database, after: string, limit: number): Promise<LostOrder[]> {
  return database.read(async (db) => {
    const since = await currentList(db);
    if (since === undefined) return [];
    const query = db.selectFrom('spillway_lost_orders').selectAll().where('since', '=', since).where('id', '>', after);
    const rows = await query.orderBy('id').limit(limit).execute();
    return rows.map((row) => ({ saleId: row.sale_id, order: parseResult(row.id, row.body) as Order }));
  });
}

export function findLostOrders(database: Database, ids: string[]): Promise<Map<string, Order>> {
  return database.read(async (db) => {
    const since = await currentList(db);
    if (since === undefined) return new Map();
    const query = db.selectFrom('spillway_lost_orders').select(['id', 'body']).where('since', '=', since);
    const rows = await query.where(database.dialect.isIn('id', ids)).execute();
    return new Map(rows.map(({ id, body }) => [id, parseResult(id, body) as Order]));
  });
}
