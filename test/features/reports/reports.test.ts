import { expect, it } from 'vitest';
import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { decide } from '../../../src/sale/decide.ts';
import { bodyOf, expectProblem, item, type Json, SKU, uniqueId } from '../../support/api.ts';
import { buyOf } from '../../support/model.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

const act = (api, order, action, body?) => api.admin('POST', `/admin/orders/${order.id}/${action}`, body);
const totals = (api, sale) => api.admin('GET', `/admin/sales/${sale.id}/totals`);

/** The ids from all pages, two to a page. */
async function search(api, filter) {
  const ids: string[] = [];
  let page: Json;
  do {
    const query = new URLSearchParams({ ...filter, limit: 2, ...(page && { cursor: page.next }) });
    page = bodyOf(await api.admin('GET', `/admin/orders?${query}`));
    ids.push(...page.orders.map((order) => order.id));
  } while (page.next);
  return ids;
}

eachSetup(
  'searching all orders',
  ({ start }) => {
    it('finds orders by buyer, payment, status and sale, across pages and sales', async () => {
      const { api } = await start();
      const sales = [await api.createSale({ limitPerBuyer: 5 }), await api.createSale({ limitPerBuyer: 5 })];
      sales.sort((a, b) => (a.id < b.id ? -1 : 1));
      const orders: Json[] = [];
      for (const sale of sales) {
        for (const buyer of ['张伟', 'ann', '张伟', 'Ann ', '张伟']) orders.push(await api.buyer(buyer).order(sale));
      }
      const ids = (...indexes) => indexes.map((index) => orders[index].id);
      bodyOf(await act(api, orders[2], 'pay', { paymentId: 'p&1' }));
      bodyOf(await act(api, orders[2], 'pay', { paymentId: 'twice' }), 409);
      bodyOf(await act(api, orders[6], 'pay', { paymentId: 'p2' }));

      expect(await search(api, {})).toEqual(orders.map((order) => order.id));
      expect(await search(api, { buyerId: '张伟' })).toEqual(ids(0, 2, 4, 5, 7, 9));
      expect(await search(api, { buyerId: 'ann' })).toEqual(ids(1, 6));
      expect(await search(api, { status: 'PAID' })).toEqual(ids(2, 6));
      expect(await search(api, { saleId: sales[0]?.id })).toEqual(ids(0, 1, 2, 3, 4));
      expect(await search(api, { buyerId: '张伟', status: 'UNPAID', saleId: sales[0]?.id })).toEqual(ids(0, 4));
      for (const paymentId of ['p&1', 'twice']) expect(await search(api, { paymentId })).toEqual(ids(2));
      expect(await search(api, { paymentId: 'p2', buyerId: '张伟' })).toEqual([]);
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);

eachSetup(
  'queries and totals',
  ({ start }) => {
    it('does not count a failed request as an order', async () => {
      const { api, app } = await start();
      const sale = await api.createSale({ stock: 0 });
      const buyerId = uniqueId('buyer');
      const { outcomes } = await commitBatch(app.parts.database, decide, sale.id, [buyOf(buyerId, { sku: SKU }, true)]);
      expect(outcomes).toMatchObject([{ status: 'FAILED' }]);
      expect(await search(api, { buyerId })).toEqual([]);
      const { byStatus, money } = bodyOf(await totals(api, sale));
      expect(Object.values(byStatus)).toEqual(Array(6).fill({ orders: 0, units: 0, amount: 0 }));
      expect(Object.values(money)).toEqual(Array(8).fill(0));
    });

    it('names what is wrong with a query', async () => {
      const { api } = await start();
      for (const query of ['buyer=ann', 'buyerId=', 'paymentId=%00', 'status=FAILED', 'cursor=7', 'limit=1001']) {
        const field = query.split('=')[0];
        expectProblem(await api.admin('GET', `/admin/orders?${query}`), 400, 'invalid_request', { field });
      }
      expectProblem(await totals(api, { id: 'none' }), 404, 'unknown_sale');
    });

    it('accounts for every payment', async () => {
      const { api } = await start();
      const sale = await api.createSale({ limitPerBuyer: 5, items: [item(SKU, { price: 100, stock: 50 })] });
      const [unpaid, kept, returned, late, cancelled] = await Promise.all(
        [1, 5, 2, 4, 3].map((quantity) => api.buyer().order(sale, { quantity })),
      );
      for (const order of [late, cancelled]) bodyOf(await act(api, order, 'cancel'));
      for (const order of [kept, returned, late]) bodyOf(await act(api, order, 'pay', { paymentId: order.id }));
      bodyOf(await act(api, unpaid, 'pay', { paymentId: 'short', amount: 7 }), 422);
      bodyOf(await act(api, returned, 'pay', { paymentId: 'again' }), 409);
      bodyOf(await act(api, returned, 'refund', { refundId: 'r', restock: true }));
      for (const order of [kept, late]) {
        bodyOf(await act(api, order, 'refund', { refundId: 'r', restock: false, quantity: 1 }));
      }

      const one = (units) => ({ orders: 1, units, amount: units * 100 });
      expect(bodyOf(await totals(api, sale))).toEqual({
        saleId: sale.id,
        currency: 'CNY',
        byStatus: {
          UNPAID: one(1),
          PAID: one(5),
          REFUNDED: one(2),
          REFUND_DUE: one(4),
          CANCELLED: one(3),
          EXPIRED: { orders: 0, units: 0, amount: 0 },
        },
        money: {
          received: 1307,
          net: 400,
          fees: 0,
          refunded: 400,
          refundDue: 300,
          rejected: 207,
          toReturn: 207,
          unpaid: 100,
        },
      });
    });

    it('is exact up to 2^53, and refuses beyond', async () => {
      const { api } = await start();
      const sale = await api.createSale();
      const order = await api.buyer().order(sale);
      const pay = async (amount) => bodyOf(await act(api, order, 'pay', { paymentId: uniqueId('p'), amount }), 422);
      await pay(Number.MAX_SAFE_INTEGER - 2);
      await pay(2);
      expect(bodyOf(await totals(api, sale)).money.received).toBe(Number.MAX_SAFE_INTEGER);
      await pay(2);
      expectProblem(await totals(api, sale), 409, 'invalid_state', { detail: expect.stringContaining('orders.csv') });
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);
