import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { createSigner } from 'fast-jwt';
import { expect, onTestFinished, test } from 'vitest';
import { launch, ROOT, tempFolder } from '../support/program.ts';

const ENV = { SPILLWAY_JWT_SECRET: 'j'.repeat(32) };
const SALE = {
  title: 'Drop',
  startsAt: '2020-01-01T00:00:00Z',
  endsAt: '2099-01-01T00:00:00Z',
  currency: 'CNY',
  items: [{ sku: 'lantern', title: 'Lantern', price: 100, stock: 5 }],
};

const headersFor = (bearer: string) => ({ authorization: `Bearer ${bearer}`, 'content-type': 'application/json' });

async function serve(cwd: string) {
  const engine = launch(['serve'], { cwd, env: ENV });
  const log = await engine.printed('"msg":"listening"');
  const url = log.match(/"url":"([^"]+)"/)?.[1] ?? '';
  const headers = headersFor(readFileSync(join(cwd, 'spillway-data', 'admin-key'), 'utf8').trim());
  return {
    ...engine,
    url,
    putSale: () => fetch(`${url}/admin/sales/drop`, { method: 'PUT', headers, body: JSON.stringify(SALE) }),
    getSale: async () => (await fetch(`${url}/admin/sales/drop`, { headers })).json(),
  };
}

/** A loopback port that this test holds, and where nothing but a hang-up is to be had. */
async function occupiedPort(): Promise<number> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

async function refusalOf(env: Record<string, string>, cwd = tempFolder()): Promise<string> {
  const { code, stdout, stderr } = await launch(['serve'], { cwd, env }).exited;
  expect(code).toBe(1);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(stdout + stderr).not.toContain('hunter2');
  return stderr;
}

test('--version and --help answer, and an unknown command fails', { tags: 'slow' }, async () => {
  const run = (argument: string) => launch([argument], { cwd: tempFolder() }).exited;
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(await run('--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
  expect(await run('--help')).toMatchObject({ code: 0, stdout: expect.stringMatching(/serve.*demo/s) });
  expect(await run('sevre')).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean serve?') });
});

test('a bad setting stops the start with one line', async () => {
  expect(await refusalOf({})).toMatch(/^Set SPILLWAY_JWT_SECRET .*\n$/);
});

test('a port in use stops the start', { tags: 'slow' }, async () => {
  expect(await refusalOf({ ...ENV, SPILLWAY_PORT: String(await occupiedPort()) })).toContain('SPILLWAY_PORT');
});

test('an unreachable database stops the start', { tags: 'slow' }, async () => {
  const url = `postgres://shop:hunter2@127.0.0.1:${await occupiedPort()}/shop`;
  const env = { ...ENV, SPILLWAY_ADMIN_KEY: 'a'.repeat(32), SPILLWAY_DATABASE_URL: url };
  expect(await refusalOf(env)).toContain('SPILLWAY_DATABASE_URL');
});

test('a second process on the folder is refused, and a restart after kill -9 is not', { tags: 'slow' }, async () => {
  const cwd = tempFolder();
  const first = await serve(cwd);
  expect(await refusalOf(ENV, cwd)).toContain('SPILLWAY_DATA_DIR');
  expect((await first.putSale()).status).toBe(201);

  await first.stop('SIGKILL');
  expect(await (await serve(cwd)).getSale()).toMatchObject({ title: 'Drop' });
});

test.each(['SIGTERM', 'SIGINT'] as const)('%s, even twice, lets a purchase in flight finish', async (signal) => {
  const cwd = tempFolder();
  const engine = await serve(cwd);
  await engine.putSale();
  const headers = headersFor(createSigner({ key: ENV.SPILLWAY_JWT_SECRET, expiresIn: '1h' })({ sub: 'alice' }));
  const issued = await fetch(`${engine.url}/seckill/token`, { method: 'POST', headers, body: '{"saleId":"drop"}' });
  const { token } = (await issued.json()) as { token: string };

  // "100 Continue" proves that the server has the request, and holding the body back keeps it in flight. The
  // connection is kept alive afterwards, as a load balancer's would be, and must not hold up the exit.
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const purchase = request(`${engine.url}/seckill`, {
    method: 'POST',
    agent,
    headers: { ...headers, expect: '100-continue' },
  });
  await once(purchase, 'continue');
  void engine.stop(signal);
  await engine.printed('"msg":"stopping"');
  const exited = engine.stop(signal);

  const [response] = await once(purchase.end(JSON.stringify({ saleId: 'drop', sku: 'lantern', token })), 'response');
  expect(await json(response)).toMatchObject({ status: 'SUCCESS' });
  expect(await exited).toMatchObject({ code: 0, stderr: '' });
  expect(await (await serve(cwd)).getSale()).toMatchObject({ items: [{ available: 4, unpaid: 1 }] });
});

test('nothing of the demo is reachable', { tags: 'slow' }, async () => {
  const { url } = await serve(tempFolder());
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  expect((await fetch(`${url}/demo/login`, { method: 'POST' })).status).toBe(404);
  expect((await fetch(`${url}/seckill/sales/demo`)).status).toBe(404);
  const checkout = await fetch(`${url}/demo/checkout`);
  expect(checkout.status).toBe(404);
  expect(await checkout.text()).not.toContain('Pretend');
});
