import { beforeAll, expect, it } from 'vitest';
import { createAdminClient } from '../../../src/client/admin.ts';
import { cancelSale } from '../../../src/features/cancellation/cancel-sale.ts';
import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { decide } from '../../../src/sale/decide.ts';
import {
  ADMIN_KEY,
  apiAt,
  bodyOf,
  eventually,
  expectProblem,
  item,
  SKU,
  secondsFromNow,
  tally,
} from '../../support/api.ts';
import { buyOf, linesOf } from '../../support/model.ts';
import { checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { reachDrawTime } from '../draw/draw-time.ts';
import { inLine, soldOut } from '../line/calls.ts';
import { basket, FESTIVAL, figuresOf } from '../orders/festival.ts';

eachSetup(
  'cancelling a sale',
  ({ start }) => {
    let instance: Awaited<ReturnType<typeof start>>;
    beforeAll(async () => {
      instance = await start();
    });
    const api = apiAt(() => instance.url);
    const shop = checkoutOf(api);
    const { get, money, left, events } = figuresOf(api);
    const cancel = (sale, fields = {}) =>
      api.admin('POST', `/admin/sales/${sale.id}/cancel`, { reason: 'Rain', ...fields });
    const statuses = async (sale) => (await api.orders(sale)).map(({ status }) => status);

    it('takes some items off sale for good, with their orders, and then the rest', async () => {
      const sale = await api.createSale(FESTIVAL);
      const orders = [];
      for (const units of [{ adult: 1 }, { child: 1 }, { child: 2 }, { adult: 1, child: 1 }, { child: 1 }]) {
        orders.push(await api.buyer().order(sale, basket(units)));
      }
      const [adult, , paid, family, lapsed] = orders;
      for (const order of [family, lapsed]) bodyOf(await shop.cancelAsBuyer(order));
      for (const order of [adult, paid, family]) bodyOf(await shop.pay(order));
      const unknown = { field: 'skus[1]', detail: expect.stringContaining('"dog"') };
      expectProblem(await cancel(sale, { skus: ['child', 'dog'] }), 404, 'unknown_item', unknown);
      expectProblem(await cancel(sale, { reason: ' ' }), 400, 'invalid_request', { field: 'reason' });
      expectProblem(await cancel(sale, { skus: [] }), 400, 'invalid_request', { field: 'skus' });
      expectProblem(await cancel({ id: 'none' }), 404, 'unknown_sale');

      const skus = ['child'];
      const effect = { done: true, cancelled: 1, refundDue: 2, withOtherItems: 1, amountDue: 11_000, currency: 'CNY' };
      expect(bodyOf(await cancel(sale, { skus, dryRun: true }))).toEqual({ ...effect, dryRun: true });
      expect(await statuses(sale)).toEqual(['PAID', 'UNPAID', 'PAID', 'PAID', 'CANCELLED']);
      expect(bodyOf(await cancel(sale, { skus }))).toEqual({ ...effect, dryRun: false });
      expect(bodyOf(await cancel(sale, { skus }))).toMatchObject({ done: true, cancelled: 0, refundDue: 0 });
      expect(await statuses(sale)).toEqual(['PAID', 'CANCELLED', 'REFUND_DUE', 'REFUND_DUE', 'CANCELLED']);
      expect(await money(sale)).toMatchObject({ net: 5000, refundDue: 11_000 });
      expect(await events(sale, 'order.refund_due')).toHaveLength(2);
      expect((await shop.read(paid)).timeline.at(-1)).toMatchObject({ actor: 'admin', reason: 'Rain' });
      const log = (await get(`activity?saleId=${sale.id}`)).activity.filter(({ action }) => action === 'sale.cancel');
      expect(log).toMatchObject([{ changes: expect.arrayContaining([{ field: 'refundDue', to: 2 }]) }]);

      await api.updateSale(sale, { title: 'The same items' });
      await api.cleanAudit(sale);
      expectProblem(await api.buyer().buy(sale, basket({ adult: 1, child: 1 })), 409, 'ended', { sku: 'child' });
      const { items } = bodyOf(await api.get(`/seckill/sales/${sale.id}`));
      expect(items[1]).toMatchObject({ cancelled: true, soldOut: true, available: 0 });
      expect(bodyOf(await shop.pay(lapsed)).status).toBe('REFUND_DUE');
      expectProblem(await shop.reinstate(family), 409, 'invalid_state', { sku: 'child' });
      bodyOf(await shop.refund(family, { lines: linesOf({ child: 1 }) }));
      expect(bodyOf(await shop.reinstate(family)).status).toBe('PAID');
      const { lapsesLeft } = bodyOf(await api.buyer(family.buyerId).send('GET', `/seckill/orders?saleId=${sale.id}`));
      expect(lapsesLeft).toBe(3);
      expect(bodyOf(await cancel(sale, { skus }))).toMatchObject({ refundDue: 0 });

      expect(bodyOf(await cancel(sale))).toMatchObject({ refundDue: 2, amountDue: 10_000, withOtherItems: 0 });
      expect((await get(`sales/${sale.id}`)).state).toBe('ENDED');
      expect(await left(sale)).toEqual([10, 5, 3, 10]);
      await api.cleanAudit(sale);
    });

    it('closes the places that wait for the item, and owes nothing where nothing was paid', async () => {
      const { sale, bob } = await soldOut(api, { requirePayment: false });
      await bob.join();
      expect(bodyOf(await cancel(sale, { skus: [SKU] }))).toMatchObject({ cancelled: 1, refundDue: 0 });
      expect((await bob.place()).status).toBe('CLOSED');
      await eventually(async () => expect((await get(`sales/${sale.id}`)).waiting).toBe(0));
      expect(await statuses(sale)).toEqual(['CANCELLED']);
      await api.cleanAudit(sale);
    });

    it("gives a draw's winners no order", { tags: 'slow' }, async () => {
      const items = [item(SKU, { stock: 3 })];
      const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(3_000), ordersPerMinute: 1, items });
      expectProblem(await cancel(sale, { skus: [SKU] }), 409, 'invalid_state', { field: 'skus' });
      for (const id of ['bob', 'cy', 'dee']) await inLine(api, sale, id).join();
      await reachDrawTime(instance, sale);
      await eventually(async () => expect(await statuses(sale)).toEqual(['UNPAID']));

      expect(bodyOf(await cancel(sale, { skus: [SKU] }))).toMatchObject({ cancelled: 1 });
      await api.updateSale(sale, { ordersPerMinute: 1_000 });
      await eventually(async () => expect((await get(`sales/${sale.id}`)).waiting).toBe(0));
      expect(await statuses(sale)).toEqual(['CANCELLED']);
      await api.cleanAudit(sale);
    });

    it('goes on after an interruption, and sells nothing meanwhile', { tags: 'slow' }, async () => {
      const { url, app } = instance;
      const { database, committer } = app.parts;
      const sale = await api.createSale({ stock: 2_000 });
      const buys = Array.from({ length: 1_003 }, (_, index) => buyOf(`b${index}`, { sku: SKU }, true));
      await commitBatch(database, decide, sale.id, buys);
      const step = await cancelSale({ database, committer, workMs: 0 }, sale.id, { reason: 'Rain' }, 'admin');
      expect(step).toMatchObject({ report: { done: false, cancelled: 1_000 } });
      expect((await api.audit(sale)).findings).toMatchObject([{ code: 'cancel_unfinished' }]);

      expect(await committer.submit(sale.id, buyOf('admitted', { sku: SKU }, true))).toMatchObject({ code: 'ended' });
      expect(bodyOf(await shop.pay(buys[1_002].request)).status).toBe('REFUND_DUE');
      const admin = createAdminClient({ url, key: ADMIN_KEY });
      expect(await admin.cancelSale(sale.id, { reason: 'Rain' })).toMatchObject({ done: true, cancelled: 2 });
      expect(tally(await api.orders(sale))).toEqual({ CANCELLED: 1_002, REFUND_DUE: 1 });
      await api.cleanAudit(sale);
    });

    it('is finished by a scheduler after a crash, unless no item was marked', { tags: 'slow' }, async () => {
      const { database, committer } = instance.app.parts;
      const [marked, untouched] = [await api.createSale(), await api.createSale()];
      for (const [sale, dyingAt] of [
        [marked, 'withdraw'],
        [untouched, 'cancelItems'],
      ]) {
        bodyOf(await shop.pay(await api.buyer().order(sale)));
        const submit = (saleId, command) =>
          command.type === dyingAt ? Promise.reject(new Error('crash')) : committer.submit(saleId, command);
        const call = cancelSale({ database, committer: { submit } }, sale.id, { reason: 'Rain' }, 'key:night');
        await expect(call).rejects.toThrow('crash');
      }
      const unfinished = () => database.read((db) => db.selectFrom('spillway_cancellations').selectAll().execute());
      expect(await unfinished()).toHaveLength(2);
      await database.write((db) => db.updateTable('spillway_cancellations').set({ due_at: 0 }).execute());
      await eventually(async () => expect(await unfinished()).toEqual([]));

      expect([await statuses(marked), await statuses(untouched)]).toEqual([['REFUND_DUE'], ['PAID']]);
      const [order] = await api.orders(marked);
      expect((await shop.read(order)).timeline.at(-1)).toMatchObject({ actor: 'key:night', reason: 'Rain' });
      const { activity } = await get(`activity?saleId=${marked.id}&actor=scheduler`);
      expect(activity).toMatchObject([{ changes: expect.arrayContaining([{ field: 'refundDue', to: 1 }]) }]);
      await api.cleanAudit(marked);
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);
