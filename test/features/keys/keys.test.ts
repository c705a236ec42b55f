import { randomBytes } from 'node:crypto';
import { fastify } from 'fastify';
import { expect, it, vi } from 'vitest';
import { ApiKeys, READ_GAP_MS } from '../../../src/features/keys/api-keys.ts';
import { requireAdmin } from '../../../src/features/keys/require-key.ts';
import { readKeys } from '../../../src/features/keys/store.ts';
import { ADMIN_KEY, bodyOf, eventually, expectProblem, tally, uniqueId } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

const makeKey = async (api, scope, name = uniqueId(scope)) =>
  bodyOf(await api.admin('POST', '/admin/keys', { name, scope }), 201);
const wrongKey = () => `spw_${randomBytes(32).toString('hex')}`;
const read = (api, bearer) => api.call('GET', '/admin/sales?limit=1', { bearer });

eachSetup(
  'API keys',
  ({ start, manyInstances }) => {
    it('shows a key once, stores only its hash, and keeps it across a restart', async () => {
      const first = await start();
      const { key, ...made } = await makeKey(first.api, 'read');
      expect(made).toMatchObject({ scope: 'read', createdBy: 'admin' });
      expect(bodyOf(await first.api.admin('GET', '/admin/keys')).keys).toContainEqual(made);
      expect(JSON.stringify(await readKeys(first.app.parts.database))).not.toContain(key.slice(4));
      await first.stop();
      bodyOf(await read((await start()).api, key));
    });

    it('gives a name to one of several that ask at once, and refuses bad input', async () => {
      const { api } = await start();
      const post = (body) => api.admin('POST', '/admin/keys', body);
      const replies = await Promise.all([1, 2, 3, 4].map(() => post({ name: 'till', scope: 'read' })));
      expect(tally(replies)).toEqual({ 201: 1, 409: 3 });
      expectProblem(await post({ name: 'A b', scope: 'read' }), 400, 'invalid_request', { field: 'name' });
      expectProblem(await post({ name: 'a', scope: 'root' }), 400, 'invalid_request', { field: 'scope' });
      for (const name of ['none', '%00']) {
        expectProblem(await api.admin('DELETE', `/admin/keys/${name}`), 404, 'unknown_key');
      }
    });

    it('holds each scope to its routes', async () => {
      const { api } = await start();
      const routes = [
        ['GET', '/admin/sales'],
        ['POST', '/admin/orders/none/cancel'],
        ['POST', '/admin/sales/none/pause'],
        ['PATCH', '/admin/settings'],
        ['GET', '/admin/keys'],
        ['HEAD', '/admin/%6beys'],
        ['POST', '/admin/keys'],
        ['DELETE', '/admin/keys/none'],
      ] as const;
      for (const [scope, allowed] of Object.entries({ metrics: 0, read: 1, orders: 2, admin: routes.length })) {
        const { key } = await makeKey(api, scope);
        const replies = await Promise.all(routes.map(([method, path]) => api.call(method, path, { bearer: key })));
        const shut = replies.map(({ status }) => status === 401 || status === 403);
        expect(shut, scope).toEqual(routes.map((_, index) => index >= allowed));
      }
    });

    it('lets a route name its scope, unless it is about webhooks', async () => {
      const { api, app } = await start();
      const http = fastify();
      requireAdmin(http, ADMIN_KEY, new ApiKeys(app.parts.database));
      for (const url of ['/metrics', '/admin/webhooks']) http.get(url, { config: { scope: 'metrics' } }, () => 'ok');
      const status = async (scope, url) => {
        const authorization = `Bearer ${(await makeKey(api, scope)).key}`;
        return (await http.inject({ url, headers: { authorization } })).statusCode;
      };
      expect(await status('metrics', '/metrics')).toBe(200);
      expect(await status('orders', '/admin/webhooks')).toBe(403);
    });

    it("names the key in an order's timeline", async () => {
      const { api } = await start();
      const { id } = await api.buyer().order(await api.createSale());
      const { key } = await makeKey(api, 'orders', 'checkout');
      bodyOf(await api.call('POST', `/admin/orders/${id}/pay`, { bearer: key, body: { paymentId: 'p' } }));
      const { timeline } = bodyOf(await api.admin('GET', `/admin/orders/${id}`));
      expect(timeline.at(-1)).toMatchObject({ type: 'order.paid', actor: 'key:checkout' });
    });

    it('revokes a key, which a new one of the same name does not bring back', async () => {
      const { api } = await start();
      const { key, name } = await makeKey(api, 'read');
      bodyOf(await read(api, key));
      bodyOf(await api.admin('DELETE', `/admin/keys/${name}`), 204);
      expectProblem(await read(api, key), 401, 'unauthenticated');
      bodyOf(await read(api, (await makeKey(api, 'read', name)).key));
      expectProblem(await read(api, key), 401, 'unauthenticated');
    });

    it('shares reads among wrong keys, and lets good ones in meanwhile', async () => {
      const { api, app } = await start();
      const { key } = await makeKey(api, 'read');
      const selects = vi.spyOn(app.parts.database, 'read');
      const keyReads = () => selects.mock.calls.filter(([work]) => String(work).includes('spillway_keys')).length;

      const startedAt = performance.now();
      const bearers = [...Array.from({ length: 300 }, wrongKey), ADMIN_KEY, key];
      expect(tally(await Promise.all(bearers.map((bearer) => read(api, bearer))))).toEqual({ 401: 300, 200: 2 });
      expect(keyReads()).toBeGreaterThan(0);
      expect(keyReads()).toBeLessThanOrEqual(2 + (performance.now() - startedAt) / (READ_GAP_MS - 2));

      selects.mockClear();
      const keys = new ApiKeys(app.parts.database);
      const checkedAt = performance.now();
      for (let check = 0; check < 200; check++) expect(await keys.find(key)).toBeDefined();
      // A key that was found is trusted for more than half a second.
      expect(keyReads()).toBeLessThan(5 + (performance.now() - checkedAt) / 500);
    });

    if (!manyInstances) return;

    it('honours a new key at once on another instance, and then its revocation', async () => {
      const [here, there] = [(await start()).api, (await start()).api];
      expectProblem(await read(there, wrongKey()), 401, 'unauthenticated');
      const { key, name } = await makeKey(here, 'read');
      bodyOf(await read(there, key));
      bodyOf(await here.admin('DELETE', `/admin/keys/${name}`), 204);
      await eventually(async () => expectProblem(await read(there, key), 401, 'unauthenticated'));
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);
