import { toOrder, toPersons } from '../formats/rows.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Holders, OrderRecord, ResultRecord } from '../sale/model.ts';
import { loadHoldings, loadResults } from './commit/load.ts';
import type { OrderRow } from './tables.ts';

export interface SaleOrder {
  saleId: string;
  /** Its place among the sale's results, in the order of their commits. */
  number: number;
  order: OrderRecord;
}

export function toSaleOrder(row: OrderRow): SaleOrder {
  return { saleId: row.sale_id, number: row.number, order: toOrder(row) };
}

export function readResults(database: Database, saleId: string, ids: string[]): Promise<Map<string, ResultRecord>> {
  return database.read((db) => loadResults({ db, dialect: database.dialect, saleId }, ids));
}

export interface ResultHolders extends Holders {
  id: string;
}

/** Whose the results are that come after number `after`, up to and including number `to`. */
export async function readResultHolders(
  database: Database,
  saleId: string,
  after: number,
  to: number,
): Promise<ResultHolders[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_orders')
      .select(['id', 'buyer_id', 'persons'])
      .where('sale_id', '=', saleId)
      .where('number', '>', after)
      .where('number', '<=', to)
      .execute(),
  );
  return rows.map((row) => ({ id: row.id, buyerId: row.buyer_id, persons: toPersons(row.persons) }));
}

export async function readOrder(database: Database, id: string): Promise<SaleOrder | undefined> {
  const row = await database.read((db) =>
    db
      .selectFrom('spillway_orders')
      .selectAll()
      .where('id', '=', id)
      .where('status', '<>', 'FAILED')
      .executeTakeFirst(),
  );
  return row && toSaleOrder(row);
}

/** Pages follow the order of commits, so paging during a sale misses nothing. */
export async function listOrders(
  database: Database,
  saleId: string,
  after: number,
  limit: number,
): Promise<SaleOrder[]> {
  const orders: SaleOrder[] = [];
  // Numbers have no gaps. Asking for a closed range keeps each statement short, whatever plan it gets.
  for (let from = after; orders.length < limit; from += limit) {
    const rows = await database.read((db) =>
      db
        .selectFrom('spillway_orders')
        .selectAll()
        .where('sale_id', '=', saleId)
        .where('number', '>', from)
        .where('number', '<=', from + limit)
        .orderBy('number')
        .execute(),
    );
    for (const row of rows) if (row.status !== 'FAILED') orders.push(toSaleOrder(row));
    if (rows.length < limit) break;
  }
  return orders.slice(0, limit);
}

/** A buyer's newest orders, in one sale or in all. */
export async function ordersOfBuyer(
  database: Database,
  buyerId: string,
  saleId: string | undefined,
  limit: number,
): Promise<SaleOrder[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_orders')
      .selectAll()
      .where('buyer_id', '=', buyerId)
      .where('status', '<>', 'FAILED')
      // The sale is wrapped in a function so that no planner prefers the sale's index to the buyer's.
      .$if(saleId !== undefined, (query) => query.where((eb) => eb(eb.fn('trim', ['sale_id']), '=', saleId)))
      .orderBy('created_at', 'desc')
      .orderBy('id', 'desc')
      .limit(limit)
      .execute(),
  );
  return rows.map(toSaleOrder);
}

export async function lapsesOfBuyer(database: Database, buyerId: string, saleId: string): Promise<number> {
  const holdings = await database.read((db) => loadHoldings({ db, dialect: database.dialect, saleId }, [buyerId]));
  return holdings.get(buyerId)?.lapses ?? 0;
}

/** The sale of each of these orders that exists. */
export async function salesOfOrders(database: Database, ids: string[]): Promise<Map<string, string>> {
  const rows = await database.read((db) =>
    db.selectFrom('spillway_orders').select(['id', 'sale_id']).where(database.dialect.isIn('id', ids)).execute(),
  );
  return new Map(rows.map((row) => [row.id, row.sale_id]));
}
