import { expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { Checkout } from '../../src/checkout/checkout.ts';
import { Waiters } from '../../src/checkout/waiters.ts';
import { type ClientOptions, createClient } from '../../src/client/index.ts';
import { Feeds } from '../../src/journal/feeds.ts';
import { eventually, mintJwt, SKU } from '../support/api.ts';
import { startProxy } from '../support/proxy.ts';
import { eachSetup, WITH_REDIS } from '../support/setups.ts';

eachSetup(
  'the buyer client, with a socket',
  ({ start }) => {
    /** No worker runs, so a purchase stays PROCESSING until the test starts one. */
    async function queued(roles: string, options: Partial<ClientOptions> = {}) {
      const { url, api, app } = await start({ SPILLWAY_ROLES: `gateway,admin,scheduler,${roles}` });
      const sale = await api.createSale();
      await api.cleanAudit(sale);
      const sockets: WebSocket[] = [];
      class Tracked extends WebSocket {
        constructor(address: string) {
          super(address);
          sockets.push(this);
        }
      }
      const proxy = await startProxy(url);
      const client = createClient({ url: proxy.url, jwt: mintJwt('ann'), WebSocket: Tracked, ...options });
      const poll = vi.spyOn(Checkout.prototype, 'poll');
      // As on a gateway where no more purchases may wait.
      vi.spyOn(Waiters.prototype, 'wait').mockReturnValue(undefined);
      onTestFinished(() => void vi.restoreAllMocks());
      return { api, app, sale, proxy, client, sockets, poll, purchase: { saleId: sale.id, sku: SKU } };
    }

    function watch(client, saleId: string) {
      const events = { onReady: vi.fn(), onResult: vi.fn(), onDown: vi.fn() };
      const controller = new AbortController();
      onTestFinished(() => controller.abort());
      client.watch(saleId, events, controller.signal);
      return { ...events, controller };
    }

    it('takes a pushed result while its poll hangs, and closes the socket', async () => {
      const { client, purchase, poll, sockets } = await queued('push', { timeoutMs: 600_000 });
      const listen = vi.spyOn(Feeds.prototype, 'listen');
      poll.mockReturnValue(new Promise(() => {}));
      const outcome = client.buy(purchase, { deadlineMs: 600_000 });
      await eventually(() => expect([listen.mock.calls.length, poll.mock.calls.length]).toEqual([1, 1]));
      await listen.mock.results[0].value.ready;
      await start({ SPILLWAY_ROLES: 'worker' });
      // A deadline would end the poll too, and then find the result.
      await eventually(() => expect(sockets.map(({ readyState }) => readyState)).toEqual([WebSocket.CLOSED]));
      expect(await outcome).toMatchObject({ status: 'SUCCESS', order: { buyerId: 'ann' } });
      expect(await outcome).not.toHaveProperty('type');
    });

    it('polls no more than once a second where sockets are refused', { tags: 'slow' }, async () => {
      const { client, purchase, poll, sockets } = await queued('catalog');
      const startedAt = performance.now();
      const outcome = client.buy(purchase);
      await eventually(() => expect(poll.mock.calls.length).toBeGreaterThanOrEqual(3));
      expect(performance.now() - startedAt).toBeGreaterThanOrEqual(2_000);
      expect(sockets.length).toBeGreaterThan(0);
      await start({ SPILLWAY_ROLES: 'worker' });
      expect(await outcome).toMatchObject({ status: 'SUCCESS' });
    });

    it('stops waiting, and closes the socket, when aborted', async () => {
      const { client, purchase, poll, sockets } = await queued('push');
      const controller = new AbortController();
      poll.mockImplementation(() => new Promise(() => controller.abort('left')));
      expect(await client.buy(purchase, { signal: controller.signal })).toMatchObject({
        status: 'UNKNOWN',
        cause: 'left',
      });
      await eventually(() => expect(sockets.map(({ readyState }) => readyState)).toEqual([WebSocket.CLOSED]));
    });

    it('watches across a broken connection, until aborted', async () => {
      const { api, client, sale, proxy, sockets } = await queued('push,worker');
      const { onReady, onResult, onDown, controller } = watch(client, sale.id);
      await eventually(() => expect(onReady).toHaveBeenCalledTimes(1));
      proxy.cut();
      await eventually(() => expect(onDown).toHaveBeenCalled());
      proxy.heal();
      await eventually(() => expect(onReady).toHaveBeenCalledTimes(2));
      const order = await api.buyer('ann').order(sale);
      await eventually(() =>
        expect(onResult.mock.calls).toEqual([[{ requestId: order.id, status: 'SUCCESS', order }]]),
      );
      controller.abort();
      await eventually(() => expect(sockets.at(-1)?.readyState).toBe(WebSocket.CLOSED));
    });

    it('gives up on a connection that never answers, and tries again', async () => {
      const { client, sale, proxy } = await queued('push', { timeoutMs: 500 });
      proxy.freeze();
      const { onReady, onDown } = watch(client, sale.id);
      await eventually(() => expect(onDown).toHaveBeenCalled());
      proxy.heal();
      await eventually(() => expect(onReady).toHaveBeenCalled());
    });

    it('says why a socket was refused, and renews an expired JWT', async () => {
      const jwt = vi.fn(async () => mintJwt('ann')).mockResolvedValueOnce(mintJwt('ann', { exp: 1 }));
      const { client, sale } = await queued('push', { jwt });
      const { onReady, onDown } = watch(client, sale.id);
      await eventually(() => expect(onReady).toHaveBeenCalled());
      expect(onDown.mock.calls).toEqual([['unauthenticated']]);
    });

    it("measures how far the server's clock is ahead", async () => {
      const { app, client } = await queued('catalog');
      vi.spyOn(app.parts.clock, 'now').mockImplementation(() => Date.now() + 90_000);
      const startedAt = Date.now();
      const offset = await client.clockOffset();
      expect(Math.abs(offset - 90_000)).toBeLessThanOrEqual((Date.now() - startedAt) / 2 + 1);
    });
  },
  { autostart: false, only: WITH_REDIS },
);
