import { expect, it } from 'vitest';
import { createAdminClient, SpillwayError } from '../../src/client/index.ts';
import { ADMIN_KEY, saleDefinition, secondsFromNow, uniqueId } from '../support/api.ts';
import { startProxy } from '../support/proxy.ts';
import { eachSetup } from '../support/setups.ts';

async function all<T>(rows: AsyncIterable<T>) {
  const list: T[] = [];
  for await (const row of rows) list.push(row);
  return list;
}

eachSetup(
  'the admin client',
  ({ start }) => {
    async function connect() {
      const { url, api } = await start();
      const proxy = await startProxy(url);
      return { api, proxy, admin: createAdminClient({ url: proxy.url, key: ADMIN_KEY }) };
    }

    it('edits a sale at a revision, and never repeats a conditional write', async () => {
      const { admin, proxy } = await connect();
      const [id, definition] = [uniqueId('sale'), saleDefinition()];
      const { revision } = await admin.putSale(id, definition, { createOnly: true });
      const edit = () => admin.putSale(id, { ...definition, title: 'New' }, { ifMatch: revision });
      proxy.dropReplies('PUT ');
      await expect(edit()).rejects.toMatchObject({ code: 'unreachable', outcomeUnknown: true });
      await expect(edit()).rejects.toMatchObject({ problem: { code: 'precondition_failed' }, outcomeUnknown: false });
      expect(await admin.pauseSale(id)).toMatchObject({ title: 'New', state: 'PAUSED' });
      expect(await admin.resumeSale(id)).toMatchObject({ state: 'OPEN' });
      expect(await admin.endSale(id)).toMatchObject({ paused: false });
    });

    it('pays once through a lost reply, and reports on the order', async () => {
      const { admin, api, proxy } = await connect();
      const sale = await api.createSale();
      const { id, buyerId } = await api.buyer('a&b=张伟').order(sale);
      const payBy = secondsFromNow(2_000);
      expect(await admin.extend(id, new Date(payBy))).toMatchObject({ payBy });
      proxy.dropReplies('/pay ');
      expect(await admin.pay(id, { paymentId: 'p' })).toMatchObject({ status: 'PAID', payments: [{ applied: true }] });
      expect(proxy.dropped()).toBe(1);
      await expect(admin.cancel(id)).rejects.toBeInstanceOf(SpillwayError);

      expect(await all(admin.searchOrders({ buyerId }))).toMatchObject([{ id }]);
      expect(await all(admin.orders(sale.id))).toMatchObject([{ id }]);
      expect(await new Response(await admin.ordersCsv(sale.id)).text()).toContain(id);
      expect(await admin.totals(sale.id)).toMatchObject({ money: { net: 9900 } });
      expect(await admin.audit(sale.id)).toMatchObject({ ok: true });
    });

    it('reads past the first page', { tags: 'slow' }, async () => {
      const { admin, api } = await connect();
      const made = await Promise.all(Array.from({ length: 101 }, async () => (await api.createSale()).id));
      expect((await all(admin.sales())).map(({ id }) => id).filter((id) => made.includes(id))).toEqual(made.toSorted());
    });

    it('keeps an id inside its path segment', async () => {
      const { admin } = await connect();
      await expect(admin.order('../settings')).rejects.toMatchObject({ code: 'unknown_order' });
      await expect(admin.order('..')).rejects.toMatchObject({ code: 'invalid_request' });
    });

    it('makes and revokes a key', async () => {
      const { admin } = await connect();
      await admin.createKey({ name: 'till', scope: 'orders' });
      expect(await admin.keys()).toMatchObject([{ name: 'till' }]);
      await admin.revokeKey('till');
      expect(await admin.keys()).toEqual([]);
    });

    it('manages a webhook, and reads the feed', { tags: 'slow' }, async () => {
      const { admin, api, proxy } = await connect();
      const sale = await api.createSale();
      // The engine has no such route, so every delivery fails.
      const { secret } = await admin.putWebhook('shop', { url: `${proxy.url}/hook` });
      const { id } = await api.buyer().order(sale);
      const { events, next } = await admin.events(sale.id);
      expect(events).toMatchObject([{ type: 'order.created', data: { id } }]);
      expect(await admin.events(sale.id, { cursor: next, events: ['order.created'] })).toMatchObject({ events: [] });

      await expect.poll(() => all(admin.webhookFailures('shop'))).toMatchObject([{ orderId: id }]);
      expect(await admin.replayFailures('shop', { eventId: events[0].id })).toBe(1);
      await admin.replayEvents('shop', { saleId: sale.id });
      expect((await admin.rotateWebhookSecret('shop')).secret).not.toBe(secret);
      expect(await admin.webhook('shop')).toMatchObject({ id: 'shop', disabled: false });
      await admin.deleteWebhook('shop');
      expect(await admin.webhooks()).toEqual([]);
    });
  },
  { autostart: false, only: ['embedded'] },
);
