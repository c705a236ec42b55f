import type { Order } from '../../api/orders.ts';
import { orderView, shopOrderView } from '../../api/views.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { SaleOrder } from '../../ledger/orders.ts';

type Audience = 'buyer' | 'shop';

/** An order is shown with its sale's current checkout link and metadata, so that correcting them mends every order. */
export async function viewOf(
  catalog: Catalog,
  { saleId, order }: Omit<SaleOrder, 'number'>,
  to: Audience,
): Promise<Order> {
  const sale = await catalog.get(saleId);
  if (sale === undefined) throw new Error(`order ${order.id} belongs to no sale`);
  return to === 'shop' ? shopOrderView(sale, order) : orderView(sale, order);
}

export function orderViews(catalog: Catalog, orders: readonly SaleOrder[], to: Audience): Promise<Order[]> {
  return Promise.all(orders.map((order) => viewOf(catalog, order, to)));
}
