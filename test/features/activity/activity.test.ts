import { fastify } from 'fastify';
import { expect, it, vi } from 'vitest';
import { recordActivity } from '../../../src/features/activity/record.ts';
import { ENTRY_LIMITS } from '../../../src/features/activity/redact.ts';
import { ActivityWriter, replaceBuyerInActivity } from '../../../src/features/activity/store.ts';
import { trimActivity } from '../../../src/features/activity/trim.ts';
import { ApiKeys } from '../../../src/features/keys/api-keys.ts';
import { requireAdmin } from '../../../src/features/keys/require-key.ts';
import { BusyError } from '../../../src/platform/errors.ts';
import { adminRoutes } from '../../support/admin-routes.ts';
import { ADMIN_KEY, bodyOf, item, SKU, saleDefinition, secondsFromNow, uniqueId } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

const logOf = async (api, query = '') => bodyOf(await api.admin('GET', `/admin/activity?${query}`)).activity;
const dump = async ({ database }) =>
  JSON.stringify(
    await database.read(async (db) => [
      await db.selectFrom('spillway_activity').selectAll().execute(),
      await db.selectFrom('spillway_activity_buyers').selectAll().execute(),
    ]),
  );

eachSetup(
  'the activity log',
  ({ start }) => {
    it('tells who changed a sale and its orders, and leaves out repeats, refusals and payments', async () => {
      const { api } = await start();
      const { key: bearer } = bodyOf(await api.admin('POST', '/admin/keys', { name: 'ann', scope: 'admin' }), 201);
      const asAnn = (path, body?) => api.call('POST', `/admin/${path}`, { bearer, body });
      const sale = await api.createSale();
      const { id } = await api.buyer().order(sale);
      for (const _twice of [1, 2]) {
        await api.updateSale(sale, { items: [item(SKU, { stock: 25 })] });
        bodyOf(await asAnn(`sales/${sale.id}/pause`));
        bodyOf(await asAnn(`orders/${id}/pay`, { paymentId: 'p' }));
        bodyOf(await asAnn(`orders/${id}/refund`, { refundId: 'r', restock: true }));
      }
      bodyOf(await asAnn(`orders/${id}/refund`, { refundId: 'more', restock: true }), 409);
      bodyOf(await asAnn('sales/%00/pause'), 404);

      const log = await logOf(api, `saleId=${sale.id}`);
      expect(log).toMatchObject([
        { action: 'order.refund', actor: 'key:ann', saleId: sale.id, target: id, confirmed: true },
        { action: 'sale.pause', actor: 'key:ann', target: null },
        { action: 'sale.update', actor: 'admin' },
        { action: 'sale.create' },
      ]);
      expect(log[0].changes).toContainEqual({ field: 'status', from: 'PAID', to: 'REFUNDED' });
      expect(log[0].changes).toContainEqual({ field: 'restock', to: true });
      expect(log[1].changes).toContainEqual({ field: 'paused', from: false, to: true });
      expect(log[2].changes).toEqual([
        { field: 'revision', from: 1, to: 2 },
        { field: 'items["lantern"].stock', from: 10, to: 25 },
      ]);
      expect(Math.abs(Date.parse(log[0].at) - Date.now())).toBeLessThan(120_000);
      expect(await logOf(api, 'actor=key:ann')).toEqual(log.slice(0, 2));
      const { next } = bodyOf(await api.admin('GET', `/admin/activity?saleId=${sale.id}&limit=3`));
      expect(await logOf(api, `saleId=${sale.id}&cursor=${next}`)).toEqual(log.slice(3));
    });

    it('keeps no secret, can forget a buyer, and is bounded', async () => {
      const { api, app } = await start();
      const { database } = app.parts;
      const { key } = bodyOf(await api.admin('POST', '/admin/keys', { name: 'clerk', scope: 'read' }), 201);
      const hook = bodyOf(await api.admin('PUT', '/admin/webhooks/shop', { url: 'http://127.0.0.1:9/hush?t=hush' }));
      const rotated = bodyOf(await api.admin('POST', '/admin/webhooks/shop/rotate'));
      bodyOf(await api.admin('DELETE', '/admin/webhooks/shop'), 204);
      const sale = await api.createSale({ eligibility: { claim: 'tier', oneOf: ['hush-1'] } });
      await api.updateSale(sale, { eligibility: { claim: 'tier', oneOf: ['hush-2'] } });
      for (const secret of [key, hook.secret, rotated.secret, 'hush'])
        expect(await dump(app.parts)).not.toContain(secret);
      const actions = (await logOf(api)).map(({ action }) => action).slice(2, 6);
      expect(actions).toEqual(['webhook.delete', 'webhook.rotate', 'webhook.create', 'key.create']);
      const forClerk = bodyOf(await api.call('GET', '/admin/activity', { bearer: key })).activity;
      expect(forClerk.filter(({ action }) => /^(key|webhook)/.test(action))).toEqual([]);
      expect(forClerk[0].changes).toContainEqual({ field: 'eligibility.oneOf', from: '(hidden)', to: '(hidden)' });

      bodyOf(await api.admin('POST', '/admin/blocks', { buyers: ['张 "伟"', 'bot'] }));
      bodyOf(await api.admin('PATCH', '/admin/settings', { maxSockets: 7, blockedBuyers: ['bot'] }));
      await database.write((db) => replaceBuyerInActivity(db, '张 "伟"', 'erased-1'));
      expect(await dump(app.parts)).not.toContain('伟');
      expect((await logOf(api, 'limit=2')).map(({ changes }) => changes)).toEqual([
        [
          { field: 'maxSockets', from: 50_000, to: 7 },
          { field: 'blockedBuyers', from: ['erased-1'], count: 1 },
        ],
        [{ field: 'blockedBuyers', to: ['erased-1', 'bot'], count: 2 }],
      ]);

      await api.createSale({
        items: Array.from({ length: 150 }, (_, n) => item(`s${n}`, { description: 'x'.repeat(999) })),
      });
      const [large] = await logOf(api);
      expect(large.omitted).toBeGreaterThan(0);
      expect(JSON.stringify(large.changes).length).toBeLessThanOrEqual(ENTRY_LIMITS.bytes + 1);
      await trimActivity(database, Date.now(), { days: 1, entries: 1 });
      const left = (await logOf(api)).map(({ action }) => action).filter((action) => !action.startsWith('order'));
      expect(left).toEqual(['sale.create', 'webhook.delete']);
      await trimActivity(database, Date.now() + 2 * 86_400_000, { days: 1, entries: 1 });
      expect(await dump(app.parts)).toBe('[[],[]]');
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);

eachSetup(
  'what the activity log covers',
  ({ start }) => {
    it('is every route that is not a read, and nothing changes unless its entry is written first', async () => {
      const { api } = await start();
      const sale = await api.createSale();
      const order = await api.buyer().order(sale);
      // A route that needs a body needs a line here.
      const bodies = {
        'PUT /admin/sales/{id}': saleDefinition(),
        'PUT /admin/webhooks/{id}': { url: 'http://127.0.0.1:9/' },
        'PATCH /admin/settings': { paused: true },
        'POST /admin/blocks': { buyers: ['bot'] },
        'POST /admin/blocks/remove': { buyers: ['bot'] },
        'POST /admin/keys': { name: 'a', scope: 'read' },
        'POST /admin/orders/{id}/extend': { payBy: secondsFromNow(2_000) },
        'POST /admin/orders/{id}/pay': { paymentId: 'p' },
        'POST /admin/orders/pay': { payments: [] },
        'POST /admin/sales/{id}/cancel': { reason: 'Rain' },
        'POST /admin/orders/{id}/reduce': { lines: [{ sku: 'a', quantity: 1 }] },
        'POST /admin/orders/{id}/refund': { refundId: 'r', restock: true },
        'POST /admin/orders/{id}/return-payment': { paymentId: 'p' },
        'POST /admin/quarantine/orders': { orders: [] },
        'POST /admin/rehearsals': { units: 1, seconds: 1 },
        'POST /admin/sales/{id}/draw/beacon': { signature: 'ab' },
        'POST /admin/sales/{id}/codes': { count: 1 },
        'POST /admin/sales/{id}/codes/revoke': { codes: ['a'] },
        'POST /admin/sales/{id}/line/remove': { buyerIds: ['bot'], reason: 'a bot' },
        'POST /admin/signing-keys': { purpose: 'pass' },
        'POST /admin/webhooks/{id}/replay': { saleId: sale.id },
      };
      const before = await logOf(api);
      vi.spyOn(ActivityWriter.prototype, 'add').mockRejectedValue(new BusyError('the log cannot be written'));
      const unlogged: string[] = [];
      for (const [method, path] of await adminRoutes(api)) {
        if (method === 'GET') continue;
        const url = path.replace(/\{\w+\}/g, path.startsWith('/admin/orders') ? order.id : sale.id);
        const reply = await api.admin(method, url, bodies[`${method} ${path}`]);
        expect(reply.status, `${method} ${path}: ${reply.body.detail}`).not.toBe(400);
        if (reply.status !== 503) unlogged.push(path);
      }
      expect(unlogged.sort()).toEqual(['/admin/orders/pay', '/admin/orders/{id}/extend', '/admin/orders/{id}/pay']);
      expect(await logOf(api)).toEqual(before);
      expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`))).toMatchObject({ revision: 1, state: 'OPEN' });
    });

    it('includes a route that knows nothing of it, and a call whose outcome is unknown', async () => {
      const { api, app } = await start();
      const http = fastify();
      requireAdmin(http, ADMIN_KEY, new ApiKeys(app.parts.database));
      recordActivity(http, { ...app.parts, log: console });
      http.post('/admin/sales/:id/gifts/:voucher/send', () => ({ voucher: 'hush' }));
      http.delete('/admin/sales/:id/gifts', () => Promise.reject(new Error('the connection was lost')));
      const saleId = uniqueId('sale');
      const send = (method, path, body?) =>
        http.inject({
          method,
          url: `/admin/sales/${saleId}/${path}`,
          body,
          headers: { authorization: `Bearer ${ADMIN_KEY}` },
        });
      await send('POST', 'gifts/hush/send', { uses: 2, pin: 'hush', pins: ['hush'], code: 1234, reason: 'Thanks' });
      await send('POST', 'gifts/hush/send', { dryRun: true });
      await send('DELETE', 'gifts');
      const log = await logOf(api, `saleId=${saleId}`);
      expect(log).toMatchObject([
        { action: 'sale.gifts.delete', confirmed: false },
        { action: 'sale.gifts.send', confirmed: true, target: null },
      ]);
      expect(log[1].changes).toEqual([
        { field: 'uses', to: 2 },
        { field: 'pin', to: '(hidden)' },
        { field: 'pins', count: 1 },
        { field: 'code', to: '(hidden)' },
        { field: 'reason', to: 'Thanks' },
      ]);
    });
  },
  { autostart: false, only: ['embedded'] },
);
