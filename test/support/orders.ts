// Calls on orders, for tests of the life cycle.
import { expect } from 'vitest';
import { type Api, bodyOf, eventually, type Json, type Sale, uniqueId } from './api.ts';
import { linesOf } from './model.ts';

/** Terms under which an order expires a second after it is made. */
export const BRIEF = { paymentWindowSeconds: 1, paymentGraceSeconds: 0 };

/** What a shop does to orders. */
export function checkoutOf(api: Api) {
  const post = (order: Json, action: string, body?: Json) =>
    api.admin('POST', `/admin/orders/${order.id}/${action}`, body);
  const read = async (order: Json) => bodyOf(await api.admin('GET', `/admin/orders/${order.id}`));
  const expired = (order: Json) =>
    eventually(async () => {
      const latest = await read(order);
      expect(latest.status).toBe('EXPIRED');
      return latest;
    });

  return {
    post,
    read,
    expired,
    pay: (order: Json, fields?: Json) => post(order, 'pay', { paymentId: uniqueId('payment'), ...fields }),
    cancel: (order: Json) => post(order, 'cancel'),
    reinstate: (order: Json) => post(order, 'reinstate'),
    extend: (order: Json, payBy: Json) => post(order, 'extend', { payBy }),
    reduce: (order: Json, units: Record<string, number>) => post(order, 'reduce', { lines: linesOf(units) }),
    refund: (order: Json, fields?: Json) =>
      post(order, 'refund', { refundId: uniqueId('refund'), restock: true, ...fields }),
    cancelAsBuyer: (order: Json, buyerId = order.buyerId) =>
      api.buyer(buyerId).send('POST', `/seckill/orders/${order.id}/cancel`),
    /** An order that has expired. Later orders of the sale have the usual time to pay. */
    async expiredOrder(sale: Sale, buyer = api.buyer(), fields?: Json) {
      await api.updateSale(sale, BRIEF);
      const order = await buyer.order(sale, fields);
      await api.updateSale(sale, { paymentWindowSeconds: 900 });
      return expired(order);
    },
  };
}
