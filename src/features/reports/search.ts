import { sql } from 'kysely';
import type { SearchPosition } from '../../formats/cursors.ts';
import { PAYMENT_STATES } from '../../formats/rows.ts';
import { listOrders, type SaleOrder, toSaleOrder } from '../../ledger/orders.ts';
import { saleRow } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import { LIMITS } from '../../sale/limits.ts';
import type { OrderStatus } from '../../sale/model.ts';

export interface OrderFilter {
  buyerId?: string | undefined;
  paymentId?: string | undefined;
  status?: OrderStatus | undefined;
  saleId?: string | undefined;
  /** The only sales to search. */
  sales?: readonly string[] | undefined;
  /** The order has a payment that was rejected and is still to be returned, or one that has been returned. */
  payment?: 'rejected' | 'returned' | undefined;
}

/** The orders that match every filter given, sale by sale and within a sale in the order of their commits. */
export function searchOrders(
  database: Database,
  { buyerId, paymentId, status, saleId, sales, payment }: OrderFilter,
  after: SearchPosition | undefined,
  limit: number,
): Promise<SaleOrder[]> {
  // A buyer or a payment has few orders. The function keeps planners from walking the sale's index to save a sort.
  const narrow = buyerId !== undefined || paymentId !== undefined;
  const sale = narrow ? sql<string>`trim(sale_id)` : sql<string>`sale_id`;

  // A search by status alone may pass over every order, so it gets a snapshot's longer deadline.
  return database.snapshot(async (db) => {
    let query = db
      .selectFrom('spillway_orders')
      .selectAll()
      .where('status', status === undefined ? '<>' : '=', status ?? 'FAILED')
      .orderBy(sale)
      .orderBy('number');
    if (saleId !== undefined) query = query.where(sale, '=', saleId);
    if (sales !== undefined) query = query.where(sale, 'in', sales);
    if (buyerId !== undefined) query = query.where('buyer_id', '=', buyerId);
    if (paymentId !== undefined) {
      const paid = db.selectFrom('spillway_payments').select('order_id').where('payment_id', '=', paymentId);
      query = query.where('id', 'in', paid);
    }
    if (payment !== undefined) {
      const all = db.selectFrom('spillway_payments').select('order_id').where('applied', '=', PAYMENT_STATES[payment]);
      query = query.where('id', 'in', saleId === undefined ? all : all.where('sale_id', '=', saleId));
    }
    if (after === undefined) return (await query.limit(limit).execute()).map(toSaleOrder);

    // Two plain ranges, which every database can seek to, in place of one comparison of pairs.
    const rows = await query.where(sale, '=', after.saleId).where('number', '>', after.number).limit(limit).execute();
    const room = limit - rows.length;
    if (room > 0) rows.push(...(await query.where(sale, '>', after.saleId).limit(room).execute()));
    return rows.map(toSaleOrder);
  });
}

/** How many orders a sale has, or undefined if there is no such sale. */
export async function countOrders(database: Database, saleId: string): Promise<number | undefined> {
  if ((await database.read((db) => saleRow(db, saleId))) === undefined) return undefined;
  const orders = sql<{
    n: number;
  }>`select count(*) as n from spillway_orders where sale_id = ${saleId} and status <> 'FAILED'`;
  return (await database.snapshot((db) => orders.execute(db))).rows[0]?.n;
}

/** A sale's first `count` orders. No connection is held between pages, so a slow reader costs the database nothing. */
export async function* pagesOfOrders(database: Database, saleId: string, count: number): AsyncGenerator<SaleOrder[]> {
  for (let left = count, after = 0; left > 0; ) {
    const page = (await listOrders(database, saleId, after, LIMITS.page)).slice(0, left);
    const last = page.at(-1);
    if (last === undefined) throw new Error(`${left} of the ${count} orders of sale ${saleId} are missing`);
    yield page;
    left -= page.length;
    after = last.number;
  }
}
