import { Redis } from 'ioredis';
import { expect, it, onTestFinished, vi } from 'vitest';
import { type ClientOptions, createClient, type Purchase } from '../../src/client/index.ts';
import { eventually, type Json, mintJwt, SKU, uniqueId } from '../support/api.ts';
import { startProxy } from '../support/proxy.ts';
import { type Deployment, eachSetup, WITH_REDIS } from '../support/setups.ts';

const SUBMIT = 'POST /seckill ';

async function behindProxy({ start }: Deployment, options: Partial<ClientOptions> = {}, env = {}) {
  const { url, api, app } = await start(env);
  const proxy = await startProxy(url);
  // A limit above one, so that only the token stands between a resend and a second order.
  const sale = await api.createSale({ stock: 5, limitPerBuyer: 5, visibility: 'public' });
  const jwt = mintJwt(uniqueId('buyer'));
  const connect = () => createClient({ url: proxy.url, jwt, ...options });
  const submitted = () => (proxy.sent().match(/\{"saleId"[^}]*"token"[^}]*\}/g) ?? []).map((body) => JSON.parse(body));
  return { api, app, proxy, sale, connect, client: connect(), submitted, purchase: { saleId: sale.id, sku: SKU } };
}

eachSetup(
  'the buyer client',
  (deployment) => {
    it('reads sales without the JWT, buys, lists and cancels', async () => {
      const { client, sale, purchase, proxy } = await behindProxy(deployment);
      expect(await client.sale(sale.id)).toMatchObject({ state: 'OPEN', items: [{ available: 5 }] });
      const listed = [];
      for await (const { id } of client.sales()) listed.push(id);
      expect(listed).toContain(sale.id);
      expect(proxy.sent()).not.toMatch(/authorization/i);

      const outcome: Json = await client.buy({ ...purchase, quantity: 2, channel: 'app' });
      expect(outcome).toMatchObject({ status: 'SUCCESS', order: { quantity: 2, channel: 'app' } });
      expect(await client.orders(sale.id)).toEqual([outcome.order]);
      expect(await client.cancel(outcome.order.id)).toMatchObject({ status: 'CANCELLED' });
    });

    it('gives refusals as values', async () => {
      const { api, client, sale, purchase } = await behindProxy(deployment);
      await api.buyer().order(sale, { quantity: 4 });
      expect(await client.buy({ ...purchase, quantity: 2 })).toMatchObject({
        status: 'REFUSED',
        code: 'sold_out',
        problem: { available: 1 },
      });
      const token = await client.token(sale.id);
      for (const quantity of [3, 2]) await client.buy({ ...purchase, quantity, token });
      expect(await client.buy({ ...purchase, token })).toMatchObject({ status: 'SUCCESS' });
      expect(await client.buy({ ...purchase, saleId: 'none' })).toMatchObject({ code: 'unknown_sale' });
      expect(await client.buy({ ...purchase, quantity: 0 })).toMatchObject({ code: 'invalid_request' });
    });

    it('makes one order when replies are lost, resending the same token as a retry', async () => {
      const { api, client, proxy, sale, purchase, submitted } = await behindProxy(deployment);
      const token = await client.token(sale.id);
      proxy.dropReplies(SUBMIT, 2);
      expect(await client.buy({ ...purchase, token })).toMatchObject({ status: 'SUCCESS', requestId: token.requestId });
      expect(submitted().map((body) => [body.token, body.retry, body.inDoubt])).toEqual([
        [token.token, undefined, undefined],
        [token.token, true, true],
        [token.token, true, true],
      ]);
      expect(await api.orders(sale)).toHaveLength(1);
    });

    it('is in no doubt about an attempt that was shed', { tags: 'slow' }, async () => {
      const { api, client, sale, purchase, submitted } = await behindProxy(deployment);
      const token = await client.token(sale.id);
      await api.admin('PATCH', '/admin/settings', { maxConnections: 1 });
      const outcome = client.buy({ ...purchase, token });
      await eventually(() => expect(submitted().length).toBeGreaterThan(1)).finally(() =>
        api.admin('PATCH', '/admin/settings', { maxConnections: 50_000 }),
      );
      expect(await outcome).toMatchObject({ status: 'SUCCESS' });
      expect(submitted().at(-1)).toEqual({ ...submitted()[0], retry: true });
    });

    it('says UNKNOWN at the deadline, and resumes after a reload', async () => {
      const { api, client, connect, proxy, sale, purchase, submitted } = await behindProxy(deployment);
      const token = await client.token(sale.id);
      proxy.freeze();
      const outcome: Json = await client.buy({ ...purchase, token }, { deadlineMs: 200 });
      expect(outcome).toMatchObject({ status: 'UNKNOWN', cause: { name: 'TimeoutError' } });
      proxy.heal();
      const resumed = await connect().buy(JSON.parse(JSON.stringify(outcome.purchase)));
      expect(resumed).toMatchObject({ status: 'SUCCESS', requestId: token.requestId });
      expect(submitted()).toContainEqual(expect.objectContaining({ retry: true }));
      expect(await api.orders(sale)).toHaveLength(1);
    });

    it('says UNKNOWN when aborted, even while the JWT is awaited', async () => {
      const controller = new AbortController();
      const jwt = () => new Promise<string>(() => controller.abort('left the page'));
      const { client, purchase } = await behindProxy(deployment, { jwt });
      const outcome = await client.buy(purchase, { signal: controller.signal });
      expect(outcome).toEqual({ status: 'UNKNOWN', purchase, cause: 'left the page' });
    });

    it('renews an expired JWT, and does not call a failed login a refusal of an earlier attempt', async () => {
      const expired = mintJwt('ann', { exp: 1 });
      const jwt = vi.fn(async () => mintJwt('ann')).mockResolvedValueOnce(expired);
      const { client, proxy, purchase } = await behindProxy(deployment, { jwt });
      let held: Purchase = purchase;
      expect(await client.buy(purchase, { onSend: (sent) => (held = sent) })).toMatchObject({ status: 'SUCCESS' });
      expect(jwt).toHaveBeenCalledTimes(2);

      const loggedOut = createClient({ url: proxy.url, jwt: expired });
      expect(await loggedOut.buy(purchase)).toMatchObject({ status: 'REFUSED', code: 'unauthenticated' });
      expect(await loggedOut.buy(held)).toMatchObject({ status: 'UNKNOWN', cause: { code: 'unauthenticated' } });
    });

    it('replaces a token that expired unspent, and not one that was spent', async () => {
      const { api, app, client, sale, purchase } = await behindProxy(deployment);
      const [spent, unspent] = [await client.token(sale.id), await client.token(sale.id)];
      await client.buy({ ...purchase, token: spent });
      const later = vi.spyOn(app.parts.clock, 'now').mockReturnValue(Date.now() + 6 * 60_000);
      onTestFinished(() => later.mockRestore());

      expect(await client.buy({ ...purchase, token: spent })).toMatchObject({ requestId: spent.requestId });
      const onSend = vi.fn();
      const outcome: Json = await client.buy({ ...purchase, token: unspent }, { onSend });
      expect(outcome.status).toBe('SUCCESS');
      expect(outcome.requestId).not.toBe(unspent.requestId);
      expect(onSend.mock.calls.map(([sent]) => sent.token.requestId)).toEqual([unspent.requestId, outcome.requestId]);
      expect(await api.orders(sale)).toHaveLength(2);
      // As after a lost `token_expired`: the refusal now comes as a stored result.
      expect(await client.buy({ ...purchase, token: unspent })).toMatchObject({ status: 'SUCCESS' });
    });
  },
  { autostart: false },
);

eachSetup(
  'the buyer client, waiting',
  (deployment) => {
    const NO_WORKER = { SPILLWAY_ROLES: 'catalog,gateway,admin,scheduler' };

    /** A sale whose gate admits, and whose queue nobody reads. */
    async function queued() {
      const setting = await behindProxy(deployment, {}, NO_WORKER);
      await setting.api.cleanAudit(setting.sale);
      return setting;
    }

    it('sends the request again when Redis has lost it', { tags: 'slow' }, async () => {
      const { api, client, proxy, sale, purchase, submitted } = await queued();
      const redis = new Redis(deployment.env.SPILLWAY_REDIS_URL as string);
      onTestFinished(() => redis.disconnect());
      const outcome = client.buy(purchase);
      await eventually(() => expect(proxy.sent()).toContain('/result/poll'));
      const [reservations = ''] = await redis.keys(`*:sale:${sale.id}:reservations`);
      const stream = reservations.replace(/:sale:.*/, ':orders');
      await redis.del(reservations, reservations.replace(/reservations$/, 'reserved'), stream);

      await eventually(() => expect(submitted()).toHaveLength(2));
      await deployment.start();
      expect(await outcome).toMatchObject({ status: 'SUCCESS' });
      expect(submitted()[1]).toEqual({ ...submitted()[0], retry: true, inDoubt: true });
      expect(await api.orders(sale)).toHaveLength(1);
    });

    it('polls through lost replies until a worker commits', { tags: 'slow' }, async () => {
      const { client, proxy, purchase, submitted } = await queued();
      proxy.dropReplies('/result/poll');
      const outcome = client.buy(purchase);
      await eventually(() => expect(proxy.dropped()).toBe(1));
      await deployment.start();
      expect(await outcome).toMatchObject({ status: 'SUCCESS' });
      expect(submitted()).toHaveLength(1);
    });
  },
  { autostart: false, only: WITH_REDIS },
);
