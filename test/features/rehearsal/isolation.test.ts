import { once } from 'node:events';
import { createSigner } from 'fast-jwt';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { startTopics } from '../../../src/features/topics/job.ts';
import { bodyOf, eventually, expectProblem, type Json, saleDefinition } from '../../support/api.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eachSetup } from '../../support/setups.ts';
import { openRehearsal } from './support.ts';

async function watch(url: string, jwt: string, saleId: string) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws/seckill/result`);
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  socket.send(JSON.stringify({ jwt, saleId }));
  const { type, code } = JSON.parse(String((await once(socket, 'message'))[0]));
  return code ?? type;
}

eachSetup(
  'a rehearsal',
  ({ start, manyInstances }) => {
    it('keeps its buyers and the real ones apart', async () => {
      const { api, url } = await start();
      const [sale, rehearsal, other] = [
        await api.createSale({ waitlist: true, stock: 1 }),
        await openRehearsal(api),
        await openRehearsal(api),
      ];
      const [real, pretend] = [api.buyer('ann'), rehearsal.buyer('ann')];
      const realOrder = await real.order(sale);
      const order = await rehearsal.order('ann');
      expect(order.buyerId).toBe(`${rehearsal.id}:ann`);

      for (const [buyer, { id: saleId }] of [
        [pretend, sale],
        [pretend, other],
        [real, rehearsal],
      ]) {
        expectProblem(await buyer.send('POST', '/seckill/token', { saleId }), 404, 'unknown_sale');
        const { token } = await real.token(sale);
        expectProblem(await buyer.buy({ id: saleId }, { token }), 404, 'unknown_sale');
        expect(await watch(url, buyer.jwt, saleId)).toBe('unknown_sale');
      }
      expect(await watch(url, pretend.jwt, rehearsal.id)).toBe('ready');
      const wish = { saleId: sale.id, skus: [realOrder.sku] };
      expectProblem(await pretend.send('POST', '/seckill/line', wish), 403, 'not_eligible');
      expectProblem(await pretend.poll(sale, realOrder.id), 404, 'unknown_request');
      expectProblem(await pretend.send('POST', `/seckill/orders/${realOrder.id}/cancel`), 404, 'unknown_order');
      expect(bodyOf(await pretend.send('GET', '/seckill/orders')).orders).toEqual([order]);
      expect(bodyOf(await real.send('GET', '/seckill/orders')).orders).toEqual([realOrder]);
      expectProblem(await api.buyer(order.buyerId).send('GET', '/seckill/orders'), 401, 'unauthenticated');
    });

    it('has credentials for itself alone, until its end', async () => {
      const { api } = await start();
      const [rehearsal, other] = [await openRehearsal(api), await openRehearsal(api)];
      const mint = ({ secret }: Json, sub = 'ann') => createSigner({ key: secret })({ sub, exp: 4e9 });
      const call = (bearer: string) => api.call('GET', '/seckill/orders', { bearer });
      const end = Date.parse(rehearsal.endsAt);
      bodyOf(await call(`${rehearsal.id}.${end}.${mint(rehearsal, 'a'.repeat(212))}`));
      for (const bearer of [
        `${rehearsal.id}.${end}.${mint(rehearsal, 'a'.repeat(213))}`,
        `${rehearsal.id}.${end + 1}.${mint(rehearsal)}`,
        `${other.id}.${Date.parse(other.endsAt)}.${mint(rehearsal)}`,
        `${rehearsal.id}.${end}.${api.buyer().jwt}`,
        mint(rehearsal),
        rehearsal.id,
      ]) {
        expectProblem(await call(bearer), 401, 'unauthenticated');
      }
      const brief = await openRehearsal(api, { seconds: 1 });
      const lasting = `${brief.id}.${Date.parse(brief.endsAt)}.${mint(brief)}`;
      await eventually(async () => expect((await call(lasting)).body.detail).toBe('The rehearsal has ended.'));
    });

    it('works at any instance, and where the shop has only public keys', async () => {
      const shop = await startReceiver();
      const jwksOnly = {
        SPILLWAY_JWT_SECRET: undefined,
        SPILLWAY_JWKS_URL: shop.url,
        SPILLWAY_JWT_ISSUER: 'shop',
        SPILLWAY_JWT_AUDIENCE: 'spillway',
      };
      const { api } = await start(jwksOnly);
      const gateway = manyInstances ? (await start(jwksOnly)).api : api;
      expect(await (await openRehearsal(api)).order('ann', gateway)).toMatchObject({ status: 'UNPAID' });
    });

    it('is unlisted, needs the admin scope, and cannot be made or unmade by a PUT', async () => {
      const { api } = await start();
      const { id } = await openRehearsal(api);
      expect(JSON.stringify(bodyOf(await api.get('/seckill/sales')))).not.toContain(id);
      expectProblem(await api.admin('PUT', `/admin/sales/${id}`, saleDefinition()), 409, 'edit_refused');
      const marked = saleDefinition({ rehearsal: true });
      expectProblem(await api.admin('PUT', '/admin/sales/marked', marked), 400, 'invalid_request');
      const { key: bearer } = bodyOf(await api.admin('POST', '/admin/keys', { name: 'till', scope: 'orders' }), 201);
      const body = { units: 1, seconds: 1 };
      expectProblem(await api.call('POST', '/admin/rehearsals', { bearer, body }), 403, 'forbidden');
      expectProblem(await api.call('DELETE', `/admin/rehearsals/${id}`, { bearer }), 403, 'forbidden');
    });

    it('tells no webhook, feed or topic', { tags: 'slow' }, async () => {
      const { api, app } = await start();
      const receiver = await startReceiver();
      await receiver.register(api);
      const [rehearsal, sale] = [await openRehearsal(api), await api.createSale()];
      await rehearsal.order('ann');
      const order = await api.buyer().order(sale);
      await eventually(() => expect(receiver.accepted.map(({ body }) => body.data.id)).toContain(order.id));
      expect(receiver.attempts.filter(({ raw }) => raw.includes(rehearsal.id))).toEqual([]);

      const feed = async (id: string) => bodyOf(await api.admin('GET', `/admin/sales/${id}/events`)).events;
      expect(await feed(sale.id)).toHaveLength(1);
      expect(await feed(rehearsal.id)).toEqual([]);

      const { catalog, database, hub, clock } = app.parts;
      const keys = new Set<string>();
      const broker = { send: async (_topic, { key }) => void keys.add(key) };
      const topics = startTopics(broker, {
        database,
        hub,
        log: app.log,
        now: clock.now,
        sale: (id) => catalog.get(id),
      });
      await eventually(() => expect(keys).toContain(sale.id));
      await topics.stop();
      expect(keys).not.toContain(rehearsal.id);
    });
  },
  { autostart: false },
);
