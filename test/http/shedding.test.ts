import { once } from 'node:events';
import { expect, it, vi } from 'vitest';
import { Lane } from '../../src/http/lane.ts';
import { type Api, bodyOf, eventually, expectProblem, SKU, tally } from '../support/api.ts';
import { configure, dial, rawPost, times } from '../support/crowds.ts';
import { eachSetup, WITH_REDIS } from '../support/setups.ts';

async function expectShedding(api: Api) {
  const reply = await eventually(async () => {
    const page = await api.get('/seckill/time');
    expectProblem(page, 503, 'busy', { shed: true });
    return page;
  });
  expect(reply.headers['retry-after']).toBe('1');
  expect((await api.get('/healthz')).status).toBe(200);
  expect((await api.admin('GET', '/admin/settings')).status).toBe(200);
}

const served = (api: Api) => eventually(async () => expect((await api.get('/seckill/time')).status).toBe(200));

eachSetup(
  'shedding',
  ({ start }) => {
    /** An instance with a sale, and a way to keep its purchases in flight. */
    async function open() {
      const instance = await start();
      await configure(instance.api);
      const [sale, ann] = [await instance.api.createSale(), instance.api.buyer()];
      const body = { saleId: sale.id, sku: SKU, token: (await ann.token(sale)).token };
      const holdLedger = () =>
        new Promise<() => void>((held) => instance.app.parts.database.write(() => new Promise<void>(held)));
      return { ...instance, sale, holdLedger, purchase: (headers?) => rawPost('/seckill', ann.jwt, body, headers) };
    }

    it('sheds past maxInFlight, and finishes what it took', async () => {
      const { api, app, url, holdLedger, purchase } = await open();
      await configure(api, { maxInFlight: 3 });
      const [release, client] = [await holdLedger(), await dial(url)];
      client.socket.write(purchase().repeat(5));
      await once(app.http.server, 'request');
      await expectShedding(api).finally(release);
      await eventually(() => expect(client.statuses()).toEqual([200, 200, 200, 503, 503]));
      await served(api);
    });

    it('frees every place after pipelined requests lose their connection', async () => {
      const { api, url, holdLedger, purchase } = await open();
      await configure(api, { maxInFlight: 300, buyerRate: { requests: 1000, windowSeconds: 10 } });
      const [release, clients] = [await holdLedger(), await times(8, () => dial(url))];
      for (const { socket } of clients) socket.write(purchase().repeat(50));
      await eventually(() => expect(clients.flatMap((client) => client.statuses())).toContain(503));
      await expectShedding(api).finally(() => {
        for (const { socket } of clients) socket.resetAndDestroy();
        release();
      });
      await configure(api, { maxInFlight: 1 });
      await served(api);
    });

    it('gives no place to a body that is slow, abandoned or malformed', async () => {
      const { api, app, url, purchase } = await open();
      await configure(api, { maxInFlight: 1 });
      const [slow, gone] = [await dial(url), await dial(url)];
      for (const { socket } of [slow, gone]) {
        socket.write(purchase().slice(0, -5));
        // A request does have a place while it waits to start.
        await once(app.http.server, 'request');
        await served(api);
      }
      expectProblem(await api.buyer().send('POST', '/seckill', {}), 400, 'invalid_request');
      gone.socket.destroy();
      await served(api);
      slow.socket.write(purchase().slice(-5));
      await eventually(() => expect(slow.statuses()).toEqual([200]));
    });

    it('sheds while the event loop is behind', { tags: 'slow' }, async () => {
      const { api } = await open();
      await configure(api, { maxDelayMs: 20 });
      const stalling = setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150), 1);
      await expectShedding(api).finally(() => clearInterval(stalling));
      await served(api);
    });

    it('sheds past maxConnections', async () => {
      const { api, url } = await open();
      await configure(api, { maxConnections: 10 });
      const silent = await times(11, () => dial(url));
      await expectShedding(api);
      for (const { socket } of silent) socket.destroy();
      await served(api);
    });

    it('closes the connection of a refusal that is sent out of turn', async () => {
      const { api } = await open();
      const waiting = vi.spyOn(Lane.prototype, 'length', 'get');
      for (const [length, connection] of [
        [49_999, 'keep-alive'],
        [50_000, 'close'],
      ]) {
        waiting.mockReturnValue(length);
        const reply = await api.get('/seckill/time');
        expectProblem(reply, 503, 'busy', { shed: true });
        expect(reply.headers.connection).toBe(connection);
      }
    });

    it('does not let connections that are kept alive shut newcomers out', async () => {
      const { api, url } = await open();
      await configure(api, { maxConnections: 20 });
      for (let n = 0; n < 25; n++) {
        const client = await dial(url);
        client.socket.write('GET /seckill/time HTTP/1.1\r\nHost: localhost\r\n\r\n');
        await eventually(() => expect(client.statuses()).toEqual([200]));
      }
    });

    it('serves a POST that offers an upgrade to h2c, and the next on its connection', async () => {
      const { url, purchase } = await open();
      const request = purchase(['Connection: Upgrade, HTTP2-Settings', 'Upgrade: h2c', 'HTTP2-Settings: AAEAAEAA']);
      const client = await dial(url);
      for (const expected of [[200], [200, 200]]) {
        client.socket.write(request);
        await eventually(() => expect(client.statuses()).toEqual(expected));
      }
    });

    it('cuts off clients that stall before or in the headers, or in the body', async () => {
      const { app, url, purchase } = await open();
      expect(app.http.server).toMatchObject({ headersTimeout: 10_000, requestTimeout: 20_000 });
      Object.assign(app.http.server, { headersTimeout: 200, requestTimeout: 400 });
      await times(3, async (n) => {
        const client = await dial(url);
        client.socket.write(purchase().slice(0, [0, 30, -5][n]));
        await eventually(() => expect(client.socket.destroyed).toBe(true));
        expect(client.statuses()).toEqual([408]);
      });
    });
  },
  { only: ['embedded'], autostart: false },
);

eachSetup(
  'an old backlog',
  ({ start }) => {
    it('admits nobody new until a worker has caught up', { tags: 'slow' }, async () => {
      const { api } = await start({ SPILLWAY_ROLES: 'gateway,admin,scheduler' });
      const backlogSeconds = async () =>
        Number(/^spillway_queue_backlog_age_seconds (.*)$/m.exec(bodyOf(await api.admin('GET', '/metrics')))?.[1]);
      await configure(api, { maxBacklogSeconds: 1 });
      const [sale, ann, bob] = [await api.createSale(), api.buyer(), api.buyer()];
      const { token } = await ann.token(sale);
      expect((await ann.buy(sale, { token })).status).toBe(202);
      await eventually(async () => expect(await backlogSeconds()).toBeGreaterThan(1));
      expect(tally(await times(3, () => bob.purchase(sale)))).toEqual({ busy: 3 });
      expect((await ann.buy(sale, { token })).status).toBe(202);
      expect(await api.audit(sale)).toMatchObject({ ok: true, pending: 1 });

      await start({ SPILLWAY_ROLES: 'worker' });
      await eventually(async () => expect(await backlogSeconds()).toBe(0));
      await bob.order(sale);
      await api.cleanAudit(sale);
    });
  },
  { only: WITH_REDIS, autostart: false },
);
