import type { Order } from '../../api/orders.ts';
import { orderView } from '../../api/views.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { SaleOrder } from '../../ledger/orders.ts';

/** An order is shown with its sale's current checkout link, so that correcting the link mends every order. */
export async function viewOf(catalog: Catalog, { saleId, order }: Omit<SaleOrder, 'number'>): Promise<Order> {
  const sale = await catalog.get(saleId);
  if (sale === undefined) throw new Error(`order ${order.id} belongs to no sale`);
  return orderView(sale, order);
}

export function orderViews(catalog: Catalog, orders: readonly SaleOrder[]): Promise<Order[]> {
  return Promise.all(orders.map((order) => viewOf(catalog, order)));
}
