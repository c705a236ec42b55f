import { beforeAll, describe, expect, it } from 'vitest';
import { readEntries } from '../../../src/journal/read.ts';
import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { decide } from '../../../src/sale/decide.ts';
import { LIMITS } from '../../../src/sale/limits.ts';
import { apiAt, bodyOf, eventually, expectProblem, SKU, secondsFromNow, tally } from '../../support/api.ts';
import { buyOf, HOUR } from '../../support/model.ts';
import { BRIEF, checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

eachSetup(
  'payments',
  ({ start }) => {
    let instance: Awaited<ReturnType<typeof start>>;
    beforeAll(async () => {
      instance = await start();
    });
    const api = apiAt(() => instance.url);
    const shop = checkoutOf(api);
    const database = () => instance.app.parts.database;

    /** The types of the order's events in the journal, after its creation. */
    async function announced(order) {
      const entries = await database().read((db) => readEntries(db, order.saleId, 1, 10_000));
      const events = entries.flatMap((entry) => entry.events).filter((event) => event.result.id === order.id);
      return events.slice(1).map((event) => event.type);
    }

    async function ordered(quantity = 1) {
      const sale = await api.createSale({ limitPerBuyer: quantity });
      return { sale, order: await api.buyer().order(sale, { quantity }) };
    }

    const thrice = (call) => Promise.all([call(), call(), call()]);

    it('applies a notice once when it arrives three times at once', async () => {
      const { sale, order } = await ordered();
      const replies = await thrice(() => shop.pay(order, { paymentId: 'p', amount: 9900 }));
      const payments = [{ paymentId: 'p', amount: 9900, applied: true }];
      for (const reply of replies) expect(bodyOf(reply)).toMatchObject({ status: 'PAID', version: 2, payments });
      expect(await announced(order)).toEqual(['order.paid']);
      await api.cleanAudit(sale);
    });

    it('applies a notice that is sent again after failing halfway', async () => {
      const { sale, order } = await ordered();
      // The payment's row is written after the order's, and this one stands in its way.
      const id = `${order.id}:p`;
      const obstacle = { id, payment_id: 'p', order_id: order.id, sale_id: sale.id, amount: 0, applied: 0 };
      await database().write((db) => db.insertInto('spillway_payments').values(obstacle).execute());
      expect((await shop.pay(order, { paymentId: 'p' })).status).toBeGreaterThanOrEqual(500);
      expect(await shop.read(order)).toMatchObject({ status: 'UNPAID', version: 1, payments: [] });

      await database().write((db) => db.deleteFrom('spillway_payments').where('id', '=', id).execute());
      expect(bodyOf(await shop.pay(order, { paymentId: 'p' })).status).toBe('PAID');
      expect(await announced(order)).toEqual(['order.paid']);
      await api.cleanAudit(sale);
    });

    it('applies one of several payments, and keeps the others on record', async () => {
      const { sale, order } = await ordered();
      // Ids that a careless collation would merge, and the longest there can be.
      const ids = ['abc', 'ABC', 'abc ', 'ábc', '付'.repeat(85)];
      const replies = await Promise.all([...ids, ...ids].map((paymentId) => shop.pay(order, { paymentId })));
      expect(tally(replies.map((reply) => reply.body))).toEqual({ PAID: 2, already_paid: 8 });
      const { payments } = await shop.read(order);
      expect(payments.map((payment) => payment.paymentId).sort()).toEqual(ids.toSorted());
      expect(payments.filter((payment) => payment.applied)).toHaveLength(1);
      expect(await announced(order)).toEqual(['order.paid', ...Array(4).fill('order.payment_rejected')]);
      await api.cleanAudit(sale);
    });

    it('records a wrong amount once, and replaces it when the notice is corrected', async () => {
      const { sale, order } = await ordered(2);
      for (const amount of [9900, 9900, undefined]) {
        expectProblem(await shop.pay(order, { paymentId: 'p', amount }), 422, 'amount_mismatch');
      }
      expect(await shop.read(order)).toMatchObject({
        status: 'UNPAID',
        version: 2,
        payments: [{ paymentId: 'p', amount: 9900, applied: false, code: 'amount_mismatch' }],
      });
      const { payments } = bodyOf(await shop.pay(order, { paymentId: 'p', amount: 19_800 }));
      expect(payments).toEqual([{ paymentId: 'p', amount: 19_800, applied: true, receivedAt: expect.any(String) }]);
      await api.cleanAudit(sale);
    });

    it('still takes the right payment when wrong ones have filled the timeline', async () => {
      const { order } = await ordered();
      const wrong = Array.from({ length: LIMITS.stepsPerOrder + 1 }, () => shop.pay(order, { amount: 1 }));
      const problems = (await Promise.all(wrong)).map((reply) => reply.body);
      expect(tally(problems)).toEqual({ amount_mismatch: LIMITS.stepsPerOrder, too_many_changes: 1 });
      expect(bodyOf(await shop.pay(order)).status).toBe('PAID');
      expect(bodyOf(await shop.refund(order)).status).toBe('REFUNDED');
    });

    describe('that come late', () => {
      it('leave the unit with its new buyer, and announce the refund once', async () => {
        const sale = await api.createSale({ stock: 1 });
        const late = await shop.expiredOrder(sale);
        const next = await eventually(() => api.buyer().order(sale));
        for (const reply of await thrice(() => shop.pay(late, { paymentId: 'p' }))) {
          expect(bodyOf(reply)).toMatchObject({ status: 'REFUND_DUE', payments: [{ applied: true }] });
        }
        expect(await announced(late)).toEqual(['order.expired', 'order.refund_due']);
        expect(bodyOf(await shop.refund(late, { restock: false })).status).toBe('REFUNDED');
        expect(await shop.read(next)).toMatchObject({ status: 'UNPAID' });
        expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: 1, writtenOff: 0 });
        await api.cleanAudit(sale);
      });

      it('take a free unit off sale', async () => {
        const sale = await api.createSale({ stock: 1 });
        expect(bodyOf(await shop.pay(await shop.expiredOrder(sale))).status).toBe('PAID');
        expect(await api.buyer().purchase(sale)).toMatchObject({ code: 'sold_out' });
        await api.cleanAudit(sale);
      });

      it("take no unit after the shop's cancel of an order that had lapsed", { tags: 'slow' }, async () => {
        const sale = await api.createSale();
        const orders = [await shop.expiredOrder(sale), await api.buyer().order(sale)];
        bodyOf(await shop.cancelAsBuyer(orders[1]));
        for (const order of orders) {
          for (const reply of await thrice(() => shop.cancel(order))) expect(bodyOf(reply).version).toBe(3);
          expect(bodyOf(await shop.pay(order)).status).toBe('REFUND_DUE');
          expect((await announced(order)).slice(1)).toEqual(['order.voided', 'order.refund_due']);
        }
        expect(await api.stock(sale)).toMatchObject({ available: 10 });
      });

      it('are reinstated only within the limits, and not for a blocked buyer', async () => {
        const sale = await api.createSale();
        const ann = api.buyer();
        const order = await ann.order(sale);
        expectProblem(await shop.reinstate(order), 409, 'invalid_state');
        bodyOf(await shop.cancelAsBuyer(order));
        const other = await eventually(() => ann.order(sale));
        expect(bodyOf(await shop.pay(order)).status).toBe('REFUND_DUE');
        expectProblem(await shop.reinstate(order), 409, 'limit_reached', { allowance: 0 });
        bodyOf(await shop.cancel(other));
        bodyOf(await api.admin('POST', '/admin/blocks', { buyers: [ann.id] }));
        expectProblem(await shop.reinstate(order), 409, 'invalid_state', {
          detail: expect.stringContaining('blocked'),
        });
        bodyOf(await api.admin('POST', '/admin/blocks/remove', { buyers: [ann.id] }));
        expect(bodyOf(await shop.reinstate(order)).status).toBe('PAID');
        await api.cleanAudit(sale);
      });

      it('do not take a buyer past the limit', async () => {
        const { sale, order } = await ordered();
        bodyOf(await shop.cancelAsBuyer(order));
        await eventually(() => api.buyer(order.buyerId).order(sale));
        expect(bodyOf(await shop.pay(order)).status).toBe('REFUND_DUE');
      });

      it('take no unit after the end, unless the shop reinstates them', async () => {
        const days = { startsAt: secondsFromNow(-5 * 86_400), endsAt: secondsFromNow(-3 * 86_400) };
        const sale = await api.createSale({ stock: 1, ...days });
        const [first, second] = [buyOf('ann', { sku: SKU }), buyOf('bob', { sku: SKU })];
        const hoursAgo = (hours, commands) =>
          commitBatch(database(), (state, batch, now) => decide(state, batch, now - hours * HOUR), sale.id, commands);
        await hoursAgo(100, [first]);
        await hoursAgo(99, [{ type: 'expire', orderId: first.request.id }, second]);
        await hoursAgo(98, [{ type: 'expire', orderId: second.request.id }]);

        expect(await shop.read(first.request)).toMatchObject({ status: 'EXPIRED' });
        for (const { request } of [first, second]) expect(bodyOf(await shop.pay(request)).status).toBe('REFUND_DUE');
        expect(await api.stock(sale)).toMatchObject({ available: 1 });

        for (const reply of await thrice(() => shop.reinstate(second.request)))
          expect(bodyOf(reply).status).toBe('PAID');
        expectProblem(await shop.reinstate(first.request), 409, 'sold_out', { available: 0 });
        expect(await announced({ id: second.request.id, saleId: sale.id })).toEqual([
          'order.expired',
          'order.refund_due',
          'order.paid',
        ]);
        expect((await shop.read(second.request)).timeline.at(-1)).toMatchObject({ actor: 'admin', reinstated: true });
        await api.cleanAudit(sale);
      });

      it('all end paid when they race expiry and nobody else buys', async () => {
        const sale = await api.createSale({ stock: 20, ...BRIEF });
        const orders = await Promise.all(Array.from({ length: 20 }, () => api.buyer().order(sale)));
        const [first, ...others] = orders.toSorted((a, b) => a.payBy.localeCompare(b.payBy));
        await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(first.payBy)));
        const replies = await Promise.all([
          shop.expired(first).then(() => shop.pay(first)),
          ...others.map((order) => shop.pay(order)),
        ]);
        expect(tally(replies.map((reply) => reply.body))).toEqual({ PAID: 20 });
        expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: 0, paid: 20 });
        await api.cleanAudit(sale);
      });
    });

    it('refunds in parts, each once, restocking or writing off', async () => {
      const { sale, order } = await ordered(4);
      bodyOf(await shop.pay(order, { paymentId: 'p' }));
      for (const reply of await thrice(() => shop.refund(order, { refundId: 'one', quantity: 1 }))) {
        expect(bodyOf(reply)).toMatchObject({ status: 'PAID', refundedQuantity: 1 });
      }
      expect(await api.stock(sale)).toMatchObject({ available: 7, paid: 3, writtenOff: 0 });
      expectProblem(await shop.refund(order, { quantity: 4 }), 409, 'invalid_state', { field: 'quantity' });

      const rest = { refundId: 'rest', restock: false };
      const refunded = bodyOf(await shop.refund(order, rest));
      expect(refunded).toMatchObject({ status: 'REFUNDED', refundedQuantity: 4, amount: 39_600 });
      expect(bodyOf(await shop.refund(order, rest))).toEqual(refunded);
      expect(bodyOf(await shop.pay(order, { paymentId: 'p' }))).toEqual(refunded);
      expect(await api.stock(sale)).toMatchObject({ available: 7, paid: 0, writtenOff: 3 });
      await eventually(() => api.buyer(order.buyerId).order(sale, { quantity: 4 }));
      await api.cleanAudit(sale);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);
