import { expect, it } from 'vitest';
import { keepDeadLetter } from '../../../src/queue/dead-letters.ts';
import { adminRoutes } from '../../support/admin-routes.ts';
import { bodyOf, eventually, expectProblem, SKU, secondsFromNow, uniqueId } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

async function keyWith(api, limits) {
  const made = bodyOf(
    await api.admin('POST', '/admin/keys', { name: uniqueId('key'), scope: 'admin', ...limits }),
    201,
  );
  return { ...made, send: (method, path, body?) => api.call(method, path, { bearer: made.key, body }) };
}

eachSetup(
  'the limits of a key',
  ({ start }) => {
    it('keep it from every other sale, on every route', { tags: 'slow' }, async () => {
      const { api, app } = await start();
      const [own, other] = [await api.createSale(), await api.createSale()];
      const buyer = api.buyer();
      const [ownOrder, otherOrder] = [await buyer.order(own), await buyer.order(other)];
      for (const { id: saleId } of [own, other]) {
        const id = app.parts.tokens.newId(Date.now());
        const request = { id, buyerId: buyer.id, lines: [{ sku: SKU, quantity: 1 }], channel: '', trace: '' };
        await app.parts.committer.submit(saleId, { type: 'buy', request, admitted: true });
        await keepDeadLetter(app.parts.database, { saleId, failedAt: 1, request, attempts: 1, error: '' });
      }
      const { send } = await keyWith(api, { sales: [own.id, 'not-yet'] });

      const queries = { '/admin/search': `?id=${buyer.id}`, '/admin/requests': `?buyerId=${buyer.id}` };
      const open: Record<string, boolean> = {};
      for (const [method, path] of await adminRoutes(api)) {
        const url = path.replace(/\{\w+\}/g, /^.admin.(orders|requests)/.test(path) ? otherOrder.id : other.id);
        const reply = await send(method, url + (queries[path] ?? ''));
        const text = JSON.stringify(reply.body);
        expect(text, path).not.toContain(other.id);
        if (reply.status !== 403) open[`${method} ${path}`] = text.includes(own.id);
      }
      // With whether each shows the key's own sale.
      expect(open).toEqual({
        'GET /admin/activity': true,
        'GET /admin/dead-letters': true,
        'GET /admin/health': false,
        'GET /admin/money.csv': false,
        'GET /admin/orders': true,
        'GET /admin/quarantine': false,
        'GET /admin/requests': true,
        'GET /admin/sales': true,
        'GET /admin/search': true,
        'GET /admin/whoami': true,
        'POST /admin/orders/pay': false,
      });
      for (const path of ['/metrics', `/admin/orders?saleId=${other.id}`, `/admin/activity?saleId=${other.id}`]) {
        expectProblem(await send('GET', path), 403, 'forbidden');
      }
      expect(bodyOf(await send('GET', `/admin/search?id=${otherOrder.id}`))).toMatchObject({
        orders: [],
        requests: [],
      });
      expectProblem(await send('GET', '/admin/orders/none'), 404, 'unknown_order');
      bodyOf(await send('POST', `/admin/orders/${ownOrder.id}/pay`, { paymentId: 'p' }));
      bodyOf(await send('GET', `/admin/sales/${own.id}/events`));
      bodyOf(await send('PUT', '/admin/sales/not-yet', own.definition), 201);
    });

    it('end it at its expiry, which it cannot outlive through another key', async () => {
      const { api, app } = await start();
      for (const limits of [{ expiresAt: secondsFromNow(-5) }, { sales: [] }, { sales: ['a'], scope: 'metrics' }]) {
        const reply = await api.admin('POST', '/admin/keys', { name: 'a', scope: 'read', ...limits });
        expectProblem(reply, 400, 'invalid_request', { field: Object.keys(limits)[0] });
      }
      const expiresAt = secondsFromNow(600);
      const { send, name } = await keyWith(api, { expiresAt });
      expect(bodyOf(await send('GET', '/admin/whoami'))).toEqual({ actor: `key:${name}`, scope: 'admin', expiresAt });
      const heir = (until) => send('POST', '/admin/keys', { name: 'heir', scope: 'read', expiresAt: until });
      for (const until of [undefined, secondsFromNow(700)]) bodyOf(await heir(until), 400);
      bodyOf(await heir(expiresAt), 201);

      await app.parts.database.write((db) =>
        db.updateTable('spillway_keys').set({ expires_at: 1_000 }).where('name', '=', name).execute(),
      );
      const detail = `Key ${name} expired at 1970-01-01T00:00:01.000Z.`;
      await eventually(async () =>
        expectProblem(await send('GET', '/admin/whoami'), 401, 'unauthenticated', { detail }),
      );
      const { keys } = bodyOf(await api.admin('GET', '/admin/keys'));
      expect(keys.filter(({ expired }) => expired)).toMatchObject([{ name }]);
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);
