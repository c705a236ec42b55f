import { describe, expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, secondsFromNow, tally } from '../../support/api.ts';
import { BRIEF, checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

// A status is the order's after a 200. Anything else is the code of a 409, which leaves the status alone.
// biome-ignore format: a table
const TABLE = {
  //                      pay             shop cancels     buyer cancels    refund           extend
  unpaid:                ['PAID',         'CANCELLED',     'CANCELLED',     'invalid_state', 'UNPAID'],
  paid:                  ['already_paid', 'invalid_state', 'invalid_state', 'REFUNDED',      'invalid_state'],
  expired:               ['PAID',         'EXPIRED',       'EXPIRED',       'invalid_state', 'invalid_state'],
  'cancelled by buyer':  ['PAID',         'CANCELLED',     'CANCELLED',     'invalid_state', 'invalid_state'],
  'cancelled by shop':   ['REFUND_DUE',   'CANCELLED',     'CANCELLED',     'invalid_state', 'invalid_state'],
  'due a refund':        ['already_paid', 'REFUND_DUE',    'REFUND_DUE',    'REFUNDED',      'invalid_state'],
  refunded:              ['already_paid', 'REFUNDED',      'REFUNDED',      'invalid_state', 'invalid_state'],
};

eachSetup(
  'the life cycle',
  ({ api, start, manyInstances }) => {
    const shop = checkoutOf(api);
    const extend = (order) => shop.extend(order, secondsFromNow(7200));
    const COLUMNS = [shop.pay, shop.cancel, shop.cancelAsBuyer, shop.refund, extend];
    const WAYS = {
      unpaid: [],
      paid: [shop.pay],
      expired: [shop.expired],
      'cancelled by buyer': [shop.cancelAsBuyer],
      'cancelled by shop': [shop.cancel],
      'due a refund': [shop.cancel, shop.pay],
      refunded: [shop.pay, shop.refund],
    };

    it.each(Object.keys(TABLE))('answers every call on an order that is %s', async (row) => {
      const cell = async (call, column) => {
        const sale = await api.createSale({ stock: 1, ...(row === 'expired' && BRIEF) });
        const order = await api.buyer().order(sale);
        for (const step of WAYS[row]) await step(order);
        const before = await shop.read(order);

        const reply = await call(order);
        const after = await shop.read(order);
        const expected = TABLE[row][column];
        if (expected === expected.toLowerCase()) {
          expectProblem(reply, 409, expected);
          expect(after.status).toBe(before.status);
        } else {
          expect(reply).toMatchObject({ status: 200, body: { status: expected, version: after.version } });
        }
        const voids = call === shop.cancel && ['expired', 'cancelled by buyer'].includes(row);
        const changes = voids || after.status !== before.status || expected === 'already_paid' || expected === 'UNPAID';
        expect(after.version).toBe(before.version + Number(changes));
        const [unpaid, paid] = [Number(after.status === 'UNPAID'), Number(after.status === 'PAID')];
        expect(await api.stock(sale)).toMatchObject({ unpaid, paid, writtenOff: 0, available: 1 - unpaid - paid });
        await api.cleanAudit(sale);
      };
      await Promise.all(COLUMNS.map(cell));
    });

    it('sells a unit that the shop cancelled to the next buyer, through any instance', async () => {
      const other = manyInstances ? (await start()).api : api;
      const sale = await api.createSale({ stock: 1 });
      const order = await api.buyer().order(sale);
      const next = other.buyer();
      expect(await next.purchase(sale)).toMatchObject({ code: 'sold_out' });
      bodyOf(await shop.cancel(order));
      await eventually(() => next.order(sale));
      expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: 1 });
      await api.cleanAudit(sale);
    });

    it('returns a unit once when it is refunded and then cancelled', async () => {
      const sale = await api.createSale({ stock: 100 });
      const order = await api.buyer().order(sale);
      bodyOf(await shop.pay(order));
      bodyOf(await shop.refund(order));
      expect(bodyOf(await shop.cancel(order)).status).toBe('REFUNDED');
      expect(await api.stock(sale)).toMatchObject({ available: 100, paid: 0 });
      await api.cleanAudit(sale);
    });

    it('never moves payBy for a buyer who retries or asks for more', async () => {
      const sale = await api.createSale({ limitPerBuyer: 2 });
      const ann = api.buyer();
      const { token } = await ann.token(sale);
      const order = await ann.order(sale, { token });
      expect(await ann.order(sale, { token, retry: true })).toEqual(order);
      await ann.order(sale);
      expect(await ann.purchase(sale)).toMatchObject({ code: 'limit_reached' });
      expect(await shop.read(order)).toMatchObject({ payBy: order.payBy, version: 1 });
    });

    it("hides an order from another buyer's cancel", async () => {
      const order = await api.buyer().order(await api.createSale());
      expectProblem(await shop.cancelAsBuyer(order, 'someone-else'), 404, 'unknown_order');
      expect(await shop.read(order)).toMatchObject({ status: 'UNPAID', version: 1 });
    });

    describe('time running out', () => {
      it('keeps the unit through the grace, then sells it again and tells the first buyer', {
        tags: 'slow',
      }, async () => {
        const sale = await api.createSale({ stock: 1, paymentWindowSeconds: 1, paymentGraceSeconds: 1 });
        const ann = api.buyer();
        const order = await ann.order(sale);
        const { timeline } = await shop.expired(order);
        expect(timeline[1]).toMatchObject({ type: 'order.expired', actor: 'scheduler' });
        expect(Date.parse(timeline[1].at)).toBeGreaterThanOrEqual(Date.parse(order.payBy) + 1000);
        await eventually(() => api.buyer().order(sale));
        expect((await ann.result(sale, order.id)).order).toMatchObject({ status: 'EXPIRED', version: 2 });
        await api.cleanAudit(sale);
      });

      it('spares paid and extended orders, and goes on in a paused and ended sale', async () => {
        const sale = await api.createSale({ ...BRIEF, stock: 100 });
        // On a slow machine an order can expire before its extension arrives.
        const extended = await eventually(async () => bodyOf(await extend(await api.buyer().order(sale))));
        const paid = await api.buyer().order(sale);
        bodyOf(await shop.pay(paid));
        const left = await api.buyer().order(sale);
        for (const action of ['pause', 'end']) bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/${action}`));
        await shop.expired(left);
        expect([await shop.read(extended), await shop.read(paid)]).toMatchObject([
          { status: 'UNPAID' },
          { status: 'PAID' },
        ]);
      });

      it('extends only to a later time, within 30 days', async () => {
        const order = await api.buyer().order(await api.createSale());
        for (const payBy of [secondsFromNow(60), secondsFromNow(31 * 86_400)]) {
          expectProblem(await shop.extend(order, payBy), 400, 'invalid_request', { field: 'payBy' });
        }
        const payBy = secondsFromNow(7200);
        expect(bodyOf(await shop.extend(order, payBy))).toMatchObject({ payBy, version: 2 });
        expect(bodyOf(await shop.extend(order, payBy))).toMatchObject({ payBy, version: 2 });
      });
    });

    describe('lapses', () => {
      it("count a buyer's cancels and expiries, but not the shop's cancels", async () => {
        const sale = await api.createSale({ lapsesPerBuyer: 2 });
        const ann = api.buyer();
        bodyOf(await shop.cancelAsBuyer(await ann.order(sale)));
        bodyOf(await shop.cancel(await eventually(() => ann.order(sale))));
        await api.cleanAudit(sale);
        await shop.expiredOrder(sale, ann);
        // The gate learns of the expiry a moment after the ledger.
        await eventually(async () =>
          expect(await ann.purchase(sale)).toMatchObject({ code: 'limit_reached', allowance: 0, limit: 'lapses' }),
        );
        expect((await ann.send('GET', `/seckill/orders?saleId=${sale.id}`)).body.lapsesLeft).toBe(0);
        await api.buyer().order(sale);
        await api.cleanAudit(sale);
      });

      it('are given back when a late payment revives the order', async () => {
        const sale = await api.createSale({ lapsesPerBuyer: 1, limitPerBuyer: 2 });
        const ann = api.buyer();
        const order = await ann.order(sale);
        bodyOf(await shop.cancelAsBuyer(order));
        await eventually(async () => expect(await ann.purchase(sale, { quantity: 3 })).toMatchObject({ allowance: 0 }));
        expect(bodyOf(await shop.pay(order)).status).toBe('PAID');
        await eventually(() => ann.order(sale));
      });

      it('count once when the same cancel arrives many times', async () => {
        const sale = await api.createSale({ lapsesPerBuyer: 2 });
        const ann = api.buyer();
        const order = await ann.order(sale);
        const replies = await Promise.all([1, 2, 3].map(() => shop.cancelAsBuyer(order)));
        expect(tally(replies)).toEqual({ 200: 3 });
        await eventually(() => ann.order(sale));
      });
    });

    it('tells who did what in the timeline', async () => {
      const order = await api.buyer().order(await api.createSale({ limitPerBuyer: 2 }), { quantity: 2 });
      const { payBy } = bodyOf(await extend(order));
      await shop.cancelAsBuyer(order);
      await shop.pay(order, { paymentId: 'short', amount: 1 });
      await shop.pay(order, { paymentId: 'whole' });
      await shop.refund(order, { refundId: 'one', quantity: 1, restock: false });
      const { timeline, version } = await shop.read(order);
      expect(timeline).toMatchObject([
        { type: 'order.created', actor: 'buyer', at: order.createdAt },
        { type: 'order.extended', actor: 'admin', payBy },
        { type: 'order.cancelled', actor: 'buyer' },
        { type: 'order.payment_rejected', actor: 'admin', paymentId: 'short', amount: 1, code: 'amount_mismatch' },
        { type: 'order.paid', actor: 'admin', paymentId: 'whole', amount: 19_800 },
        { type: 'order.refunded', actor: 'admin', refundId: 'one', quantity: 1, amount: 9900, restock: false },
      ]);
      expect(version).toBe(timeline.length);
    });

    it('refuses bad input by its field, and changes nothing', async () => {
      const order = await api.buyer().order(await api.createSale());
      const refund = { refundId: 'r', restock: true };
      for (const [action, body, field] of [
        ['pay', {}, 'paymentId'],
        ...['', 'a\u0000b', 'x'.repeat(256), 7].map((paymentId) => ['pay', { paymentId }, 'paymentId']),
        ...[-1, 99.5, '9900', null, 2 ** 53].map((amount) => ['pay', { paymentId: 'p', amount }, 'amount']),
        ['pay', { paymentId: 'p', actor: 'buyer' }, 'actor'],
        ...['tomorrow', '2030-01-01T00:00:00', 5].map((payBy) => ['extend', { payBy }, 'payBy']),
        ['refund', { refundId: 'r' }, 'restock'],
        ['refund', { ...refund, restock: 'false' }, 'restock'],
        ['refund', { restock: true }, 'refundId'],
        ...[0, -1, 0.5].map((quantity) => ['refund', { ...refund, quantity }, 'quantity']),
      ]) {
        expectProblem(await shop.post(order, action, body), 400, 'invalid_request', { field });
      }
      for (const id of ['0'.repeat(32), 'nonsense', '%00']) {
        for (const call of COLUMNS) expectProblem(await call({ ...order, id }), 404, 'unknown_order');
      }
      const asBuyer = api.buyer(order.buyerId).send('POST', `/admin/orders/${order.id}/pay`, { paymentId: 'p' });
      expectProblem(await asBuyer, 401, 'unauthenticated');
      expect(await shop.read(order)).toMatchObject({ status: 'UNPAID', version: 1, payments: [] });
    });
  },
  { only: EVERY_DATABASE },
);
