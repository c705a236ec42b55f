import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { createSigner } from 'fast-jwt';
import { expect, onTestFinished, test } from 'vitest';
import { launchDemo, tempFolder } from '../../support/program.ts';

async function send(method: string, url: string, bearer: string, body?: object) {
  const headers = { authorization: `Bearer ${bearer}`, ...(body && { 'content-type': 'application/json' }) };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  return { status: response.status, body: JSON.parse(await response.text()) };
}

const adminKeyFile = (cwd: string) => join(cwd, 'spillway-demo-data', 'admin-key');
const adminKey = (cwd: string) => readFileSync(adminKeyFile(cwd), 'utf8').trim();

test('the printed commands buy an item each time they are pasted', { tags: 'slow' }, async () => {
  const cwd = tempFolder();
  const demo = await launchDemo({ cwd });
  expect(demo.banner).toContain(adminKeyFile(cwd));
  expect(demo.banner).not.toContain(adminKey(cwd));

  const [first, second] = [await demo.paste(), await demo.paste()];
  expect([first.status, second.status]).toEqual(['SUCCESS', 'SUCCESS']);
  const sale = await send('GET', `${demo.url}/admin/sales/demo`, adminKey(cwd));
  expect(sale.body.items[0]).toMatchObject({ available: 98, unpaid: 2 });

  const checkout = await fetch(first.order.checkoutUrl);
  expect(checkout.headers.get('content-type')).toContain('text/html');
  expect(await checkout.text()).toMatch(new RegExp(`${first.order.id}.*99\\.00.*UNPAID`, 's'));
  expect(await demo.stop('SIGINT')).toMatchObject({ code: 0, stderr: '' });
});

test('a restart reopens a sale that has ended, sold out and been paused, and keeps its orders', {
  tags: 'slow',
}, async () => {
  const cwd = tempFolder();
  const before = await launchDemo({ cwd });
  const { order } = await before.paste();
  const { startsAt } = (await send('GET', `${before.url}/admin/sales/demo`, adminKey(cwd))).body;
  const ended = await send('PUT', `${before.url}/admin/sales/demo`, adminKey(cwd), {
    title: 'Long over',
    startsAt,
    endsAt: new Date(Date.parse(startsAt) + 1000).toISOString(),
    currency: 'CNY',
    items: [
      { sku: 'lantern-red', title: 'Red lantern', price: 9900, stock: 1 },
      { sku: 'lantern-gold', title: 'Gold lantern', price: 19900, stock: 5 },
    ],
  });
  expect(ended.status).toBe(200);
  expect((await before.paste()).code).toBe('ended');
  expect((await send('POST', `${before.url}/admin/sales/demo/pause`, adminKey(cwd))).status).toBe(200);
  expect((await send('PATCH', `${before.url}/admin/settings`, adminKey(cwd), { paused: true })).status).toBe(200);
  await before.stop('SIGKILL');

  const after = await launchDemo({ cwd });
  const result = await after.paste();
  expect(result.status).toBe('SUCCESS');
  expect(result.order.checkoutUrl).toContain(`${after.url}/demo/checkout`);
  expect((await fetch(`${after.url}/demo/checkout?order=${order.id}`)).status).toBe(200);
  const { items } = (await send('GET', `${after.url}/admin/sales/demo`, adminKey(cwd))).body;
  expect(items).toContainEqual(expect.objectContaining({ sku: 'lantern-red', available: 99, unpaid: 2 }));
  expect(items).toContainEqual(expect.objectContaining({ sku: 'lantern-gold', available: 5 }));
});

test("a real deployment's settings in the environment are left alone", { tags: 'slow' }, async () => {
  const [cwd, realDataDir] = [tempFolder(), tempFolder()];
  let connections = 0;
  const realServer = createServer((socket) => {
    connections += 1;
    socket.destroy();
  });
  await once(realServer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void realServer.close());
  const address = `127.0.0.1:${(realServer.address() as AddressInfo).port}`;

  const env = {
    SPILLWAY_DATABASE_URL: `postgres://${address}/shop`,
    SPILLWAY_REDIS_URL: `redis://${address}`,
    SPILLWAY_JWKS_URL: `http://${address}/jwks.json`,
    SPILLWAY_DATA_DIR: realDataDir,
    SPILLWAY_ADMIN_KEY: 'a'.repeat(32),
    SPILLWAY_JWT_SECRET: 'j'.repeat(32),
    SPILLWAY_ROLES: 'worker',
  };
  const demo = await launchDemo({ cwd, env });
  expect((await demo.paste()).status).toBe('SUCCESS');

  const realJwt = createSigner({ key: env.SPILLWAY_JWT_SECRET, expiresIn: '1h' })({ sub: 'alice' });
  expect((await send('POST', `${demo.url}/seckill/token`, realJwt, { saleId: 'demo' })).status).toBe(401);
  expect((await send('GET', `${demo.url}/admin/sales`, env.SPILLWAY_ADMIN_KEY)).status).toBe(401);
  expect(connections).toBe(0);
  expect(readdirSync(realDataDir)).toEqual([]);
  expect(readdirSync(cwd)).toEqual(['spillway-demo-data']);
});

test("the checkout shows a buyer's name as text, and bad input is refused", { tags: 'slow' }, async () => {
  const { url } = await launchDemo({ cwd: tempFolder() });
  const { jwt } = (await send('POST', `${url}/demo/login`, '', { buyerId: '<b>张伟</b>' })).body;
  const { token } = (await send('POST', `${url}/seckill/token`, jwt, { saleId: 'demo' })).body;
  const { order } = (await send('POST', `${url}/seckill`, jwt, { saleId: 'demo', sku: 'lantern-red', token })).body;
  expect(await (await fetch(order.checkoutUrl)).text()).toContain('<dd>&#60;b&#62;张伟&#60;/b&#62;</dd>');

  for (const query of ['', `order=${'0'.repeat(32)}`, 'order=../sales/demo']) {
    expect((await fetch(`${url}/demo/checkout?${query}`)).status).toBe(404);
  }
  expect(await send('POST', `${url}/demo/login`, '', { buyerId: 42 })).toMatchObject({
    status: 400,
    body: { code: 'invalid_request' },
  });
});

test("the checkout's buttons pay and cancel, also when pressed twice or on a stale page", {
  tags: 'slow',
}, async () => {
  const cwd = tempFolder();
  const demo = await launchDemo({ cwd });
  async function openCheckout() {
    const html = await (await fetch((await demo.paste()).order.checkoutUrl)).text();
    return async (label: string) => {
      const action = html.match(new RegExp(`formaction="([^"]+)">${label}<`))?.[1];
      const response = await fetch(demo.url + action, { method: 'POST', body: new URLSearchParams() });
      return `${response.status} ${await response.text()}`;
    };
  }
  const [first, second] = [await openCheckout(), await openCheckout()];

  expect(await first('Pay')).toMatch(/^200 .*<dd>PAID</s);
  expect(await first('Pay')).toMatch(/^200 (?!.*<button).*<dd>PAID</s);
  expect(await first('Cancel')).toMatch(/^409 .*cannot be cancelled.*<dd>PAID</s);
  expect(await second('Cancel')).toMatch(/^200 .*<dd>CANCELLED</s);
  expect(await second('Pay')).toMatch(/^200 .*<dd>REFUND_DUE</s);
  const sale = await send('GET', `${demo.url}/admin/sales/demo`, adminKey(cwd));
  expect(sale.body.items[0]).toMatchObject({ available: 99, unpaid: 0, paid: 1 });
  expect((await fetch(`${demo.url}/demo/checkout/pay?order=../sales/demo`, { method: 'POST' })).status).toBe(404);
});
