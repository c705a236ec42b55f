// What one connection, or a crowd of them, can hold without a login.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished, vi } from 'vitest';
import { SalePages } from '../../src/catalog/pages.ts';
import { Downloads } from '../../src/http/download.ts';
import { Pace } from '../../src/http/pace.ts';
import { bodyOf, eventually, item, type Json } from '../support/api.ts';
import { dial, times } from '../support/crowds.ts';
import { spawnEngine } from '../support/engine.ts';
import { eachSetup } from '../support/setups.ts';

const get = (path: string) => `GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`;

eachSetup(
  'connections',
  ({ start, env }) => {
    it('are kept for longer than the 600 s of a load balancer', async () => {
      const { headers } = await (await start()).api.get('/healthz');
      expect(Number(/timeout=(\d+)/.exec(String(headers['keep-alive']))?.[1])).toBeGreaterThan(600);
    });

    it('get one large answer at a time, and are closed when they send far ahead', { tags: 'slow' }, async () => {
      const { api, url } = await start();
      const items = Array.from({ length: 250 }, (_, n) => item(`sku-${n}`, { description: 'x'.repeat(4_000) }));
      const sale = await api.createSale({ visibility: 'public', items });
      const { sales } = bodyOf(await api.get('/seckill/sales'));
      expect(sales[0].items).toHaveLength(250);
      expect(bodyOf(await api.get(`/seckill/sales/${sale.id}`)).items).toEqual(sales[0].items);
      expect((await api.call('HEAD', `/seckill/sales/${sale.id}`)).status).toBe(200);

      const answers = vi.spyOn(SalePages.prototype, 'of');
      const [deaf, greedy, patient] = await times(3, () => dial(url));
      deaf.socket.pause().write(get('/seckill/sales').repeat(500));
      greedy.socket.write(get('/seckill/sales').repeat(10_000));
      await eventually(() => expect(greedy.socket.destroyed).toBe(true));
      patient.socket.write(get('/seckill/time').repeat(900));
      await eventually(() => expect(patient.statuses()).toEqual(Array(900).fill(200)));
      await api.buyer().order(sale, { sku: 'sku-0' });
      // Each is a megabyte, and the kernel's buffers take a few.
      expect(answers.mock.calls.length).toBeLessThan(50);
      expect(deaf.socket.destroyed).toBe(false);
    });

    it('stay open while 40,000 pipelined requests wait on them', { tags: 'slow' }, async () => {
      const { url, app } = await start();
      const clients = await times(50, () => dial(url));
      let arrived = 0;
      app.http.server.on('request', () => arrived++);
      const holding = vi.spyOn(Pace.prototype, 'perTurn', 'get').mockReturnValue(0);
      for (const { socket } of clients) socket.write(get('/seckill/time').repeat(800));
      await eventually(() => expect(arrived).toBe(40_000));
      holding.mockRestore();
      await eventually(() => expect(clients.filter((client) => client.statuses().length > 0).length).toBe(50));
      for (const { socket } of clients) socket.destroy();
    });

    it('stay under the limit on open files, which the log names', { tags: 'slow' }, async () => {
      const { api, url, output, kill } = await spawnEngine(env, { openFiles: 1_024 });
      onTestFinished(async () => void (await kill()));
      expect(output()).toContain('"openFilesLimit":1024,"connectionsLimit":747');
      const sale = await api.createSale();
      const ask = async (request: string) => {
        const client = await dial(url);
        client.socket.write(request);
        await eventually(() => expect(client.statuses().length > 0 || client.socket.destroyed).toBe(true));
        return client.statuses()[0];
      };

      for (let round = 0; round < 4; round++) {
        expect(await times(300, () => ask(get('/seckill/time')))).not.toContain(undefined);
      }
      for (const opening of ['', 'POST /seckill/token HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n']) {
        await times(1_100, async () => (await dial(url)).socket.write(opening));
        expect(await ask(get('/healthz'))).toBe(200);
      }
      await eventually(async () => expect((await api.admin('GET', '/admin/settings')).status).toBe(200));
      await eventually(() => api.buyer().order(sale));
      expect(output()).toContain('near the limit on open files');
    });
  },
  { only: ['embedded'], autostart: false },
);

it('gives the place of a stalled download to a new reader, and keeps one that is not waiting for its reader', async () => {
  const downloads = new Downloads(2, 20);
  const part = Buffer.alloc(1_024 * 1_024);
  async function* partsOf(path?: string) {
    if (path === '/waiting') await new Promise(() => {});
    for (let count = path === '/large' ? 1_000 : 1; count > 0; count--) yield part;
  }
  const sockets: Record<string, Json> = {};
  const server = createServer(({ socket, url }, response) => {
    sockets[String(url)] = socket;
    const file = downloads.start(response, partsOf(url));
    if (file) file.pipe(response);
    else response.writeHead(503).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as Json).port}`;
  const open = async (path: string) => {
    delete sockets[path];
    (await dial(url)).socket.pause().write(get(path));
    await eventually(() => expect(sockets[path]).toBeDefined());
  };

  await open('/waiting');
  await open('/large');
  await eventually(async () => expect((await (await fetch(url)).arrayBuffer()).byteLength).toBe(part.length));
  expect([sockets['/waiting'].destroyed, sockets['/large'].destroyed]).toEqual([false, true]);
  await open('/waiting');
  expect((await fetch(url)).status).toBe(503);
});
