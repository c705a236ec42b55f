import { expect, it } from 'vitest';
import { bodyOf, expectProblem, uniqueId } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { inLine, soldOut } from '../line/calls.ts';

eachSetup(
  'searching',
  ({ api }) => {
    const read = async (path) => bodyOf(await api.admin('GET', `/admin/${path}`));
    const search = (id) => read(`search?id=${encodeURIComponent(id)}`);
    const act = (order, action, body) => api.admin('POST', `/admin/orders/${order.id}/${action}`, body);

    it('finds all about a buyer, and each thing by its own id', async () => {
      const [buyerId, paymentId] = [uniqueId('张:伟'), uniqueId('payment')];
      const order = await api.buyer(buyerId).order(await api.createSale());
      bodyOf(await act(order, 'pay', { paymentId }));
      const { sale, bob } = await soldOut(api);
      await bob.join();
      const place = { ...(await inLine(api, sale, buyerId).join()), buyerId };
      const nothing = { orders: [], places: [], requests: [], blocked: false, complete: true };
      const orders = [{ id: order.id }];

      expect(await search(buyerId)).toMatchObject({ ...nothing, orders, places: [{ ...place, position: 2 }] });
      expect(await search(place.id)).toEqual({ ...nothing, places: [place] });
      for (const id of [order.id, paymentId]) expect(await search(id)).toMatchObject({ ...nothing, orders });
      for (const id of [`${buyerId} `, '0'.repeat(32)]) expect(await search(id)).toEqual(nothing);
      bodyOf(await api.admin('POST', '/admin/blocks', { buyers: [buyerId] }));
      expect((await search(buyerId)).blocked).toBe(true);
    });

    it('finds a rejected payment until it is returned, after which it pays nothing', async () => {
      const sale = await api.createSale();
      const [order, other] = [await api.buyer().order(sale), await api.buyer().order(sale)];
      bodyOf(await act(other, 'pay', { paymentId: 'good' }));
      bodyOf(await act(order, 'pay', { paymentId: 'short', amount: 5 }), 422);
      const found = async (state) =>
        (await read(`orders?saleId=${sale.id}&payment=${state}`)).orders.map(({ id }) => id);
      const money = async () => (await read(`sales/${sale.id}/totals`)).money;
      expect([await found('rejected'), await found('returned')]).toEqual([[order.id], []]);
      expect(await money()).toMatchObject({ received: 9905, rejected: 5, toReturn: 5 });

      const returned = bodyOf(await act(order, 'return-payment', { paymentId: 'short' }));
      expect(returned).toMatchObject({ status: 'UNPAID', payments: [{ applied: false, returned: true }] });
      expectProblem(await act(order, 'pay', { paymentId: 'short', amount: 9900 }), 422, 'amount_mismatch');
      expect(bodyOf(await act(order, 'return-payment', { paymentId: 'short' }))).toEqual(returned);
      for (const paymentId of ['good', 'none']) {
        expectProblem(await act(other, 'return-payment', { paymentId }), 409, 'invalid_state');
      }
      expect([await found('rejected'), await found('returned')]).toEqual([[], [order.id]]);
      expect(await money()).toMatchObject({ received: 9905, net: 9900, rejected: 5, toReturn: 0 });
      await api.cleanAudit(sale);
    });
  },
  { only: EVERY_DATABASE },
);
