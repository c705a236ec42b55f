import { expect, it, vi } from 'vitest';
import { bodyOf, eventually, item, SKU } from '../../support/api.ts';
import { startProxy } from '../../support/proxy.ts';
import { type Deployment, eachSetup, WITH_REDIS } from '../../support/setups.ts';
import { logIn } from '../../support/sockets.ts';

type Instance = Awaited<ReturnType<Deployment['start']>>;

/** Buys, pays, refunds and fails through one instance, and listens at `pushUrl`. */
async function expectEveryChange({ api, app }: Instance, pushUrl: string) {
  const [sale, otherSale] = [await api.createSale({ stock: 2 }), await api.createSale()];
  const [ann, bob] = [api.buyer('ann'), api.buyer('Ann')];
  const [tab, secondTab] = [await logIn(pushUrl, ann.jwt, sale), await logIn(pushUrl, ann.jwt, sale)];
  const bobs = await logIn(pushUrl, bob.jwt, sale);

  await ann.order(otherSale);
  const order = await ann.order(sale);
  const paid = bodyOf(await api.admin('POST', `/admin/orders/${order.id}/pay`, { paymentId: order.id }));
  const refund = { refundId: order.id, restock: false };
  const refunded = bodyOf(await api.admin('POST', `/admin/orders/${order.id}/refund`, refund));
  await api.buyer().order(sale);
  // As the worker hands over a request that the gate should not have admitted.
  const request = {
    id: (await bob.token(sale)).requestId,
    buyerId: bob.id,
    lines: [{ sku: SKU, quantity: 1 }],
    channel: '',
    trace: '',
  };
  await app.parts.committer.submit(sale.id, { type: 'buy', admitted: true, request });

  const failed = { type: 'result', requestId: request.id, status: 'FAILED', code: 'sold_out' };
  await eventually(() => expect(bobs.messages).toEqual([{ type: 'ready' }, failed]));
  const pushed = [order, paid, refunded].map((each) => ({
    type: 'result',
    requestId: order.id,
    status: 'SUCCESS',
    order: each,
  }));
  for (const { messages } of [tab, secondTab])
    await eventually(() => expect(messages).toEqual([{ type: 'ready' }, ...pushed]));
}

eachSetup(
  'pushed results',
  ({ start }) => {
    it("tell each of a buyer's sockets of every change, once and in order", async () => {
      const instance = await start();
      await expectEveryChange(instance, instance.url);
    });

    it('tell of an expiry, and not of what came before the login', { tags: 'slow' }, async () => {
      const { api, url } = await start();
      const sale = await api.createSale({ paymentWindowSeconds: 1, paymentGraceSeconds: 0, limitPerBuyer: 2 });
      const ann = api.buyer();
      const earlier = await ann.order(sale);
      bodyOf(await ann.send('POST', `/seckill/orders/${earlier.id}/cancel`));
      const { results } = await logIn(url, ann.jwt, sale);
      await ann.order(sale);
      await eventually(() => expect(results().map(({ order }) => order.status)).toEqual(['UNPAID', 'EXPIRED']));
    });
  },
  { autostart: false },
);

eachSetup(
  'pushed results across instances',
  ({ env, start }) => {
    it.each([
      ['with Redis', {}],
      ['without Redis', { SPILLWAY_REDIS_URL: undefined }],
    ])('reach an instance that has only the push role, %s', async (_name, stores) => {
      const push = await start({ ...stores, SPILLWAY_ROLES: 'push' });
      await expectEveryChange(await start(stores), push.url);
    });

    it('are hurried by Redis, and need no tick', async () => {
      const push = await start({ SPILLWAY_ROLES: 'push' });
      vi.spyOn(push.app.parts.watcher, 'tick').mockResolvedValue();
      await expectEveryChange(await start(), push.url);
    });

    it('tell of a reservation that failed, and are not served without the role', async () => {
      const { api, url } = await start({ SPILLWAY_ROLES: 'gateway,admin,scheduler' });
      const sale = await api.createSale({ stock: 1 });
      await api.cleanAudit(sale);
      const ann = api.buyer();
      await expect(logIn(url, ann.jwt, sale)).rejects.toThrow('404');
      const { results } = await logIn((await start({ SPILLWAY_ROLES: 'push' })).url, ann.jwt, sale);
      const { requestId } = bodyOf(await ann.buy(sale), 202);
      await api.updateSale(sale, { items: [item(SKU, { stock: 0 })] });
      await start({ SPILLWAY_ROLES: 'worker' });
      await eventually(() => expect(results()).toMatchObject([{ requestId, status: 'FAILED', code: 'sold_out' }]));
    });

    it('catch up after the instance was cut off from SQL', async () => {
      const { api } = await start();
      const [sale, unheard] = [await api.createSale(), await api.createSale()];
      const proxy = await startProxy(env.SPILLWAY_DATABASE_URL as string);
      const { url } = await start({ SPILLWAY_ROLES: 'push', SPILLWAY_DATABASE_URL: proxy.url });
      const ann = api.buyer();
      const { results } = await logIn(url, ann.jwt, sale);
      proxy.cut();
      const order = await ann.order(sale);
      expect(await (await logIn(url, ann.jwt, unheard)).closed).toBe(4503);
      proxy.heal();
      await eventually(() => expect(results()).toMatchObject([{ order }]));
      expect((await logIn(url, ann.jwt, unheard)).messages).toEqual([{ type: 'ready' }]);
    });
  },
  { autostart: false, only: WITH_REDIS },
);
