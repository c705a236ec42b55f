import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../src/client/index.ts';
import { ADMIN_KEY, apiAt, bodyOf, type Json, JWT_SECRET } from '../support/api.ts';
import { startEngine } from '../support/engine.ts';
import { exec, freePort, launch, ROOT, tempFolder } from '../support/program.ts';
import { startProxy } from '../support/proxy.ts';

const EXAMPLE = join(ROOT, 'examples/shop');
const password = 'correct horse battery';

/** The steps of docs/integrating.md. */
async function openShop() {
  const cwd = tempFolder();
  const engine = await startEngine({ SPILLWAY_DATA_DIR: join(cwd, 'engine') });
  onTestFinished(engine.stop);
  const proxy = await startProxy(engine.url);
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = {
    SHOP_URL: url,
    SPILLWAY_URL: proxy.url,
    SPILLWAY_ADMIN_KEY: ADMIN_KEY,
    SPILLWAY_JWT_SECRET: JWT_SECRET,
  };
  const setUp = () => exec(process.execPath, [join(EXAMPLE, 'setup.js')], { cwd, env });
  async function start() {
    const server = launch(['--env-file=shop.env', join(EXAMPLE, 'server.js')], { cwd, program: process.execPath });
    await server.printed('The shop is open');
    return server;
  }
  await setUp();
  const server = await start();
  const shop = apiAt(url);

  async function customer(name: string) {
    const { headers } = await shop.call('POST', '/api/register', { body: { name, password } });
    const cookie = String(headers['set-cookie']).split(';')[0];
    const call = (method: string, path: string, body?: Json) => shop.call(method, path, { body, headers: { cookie } });
    const client = createClient({ url: engine.url, jwt: async () => bodyOf(await call('GET', '/api/jwt')).jwt });
    return {
      call,
      buy: async () => ((await client.buy({ saleId: 'lanterns', sku: 'lantern-red' })) as Json).order,
      pay: async ({ id }: Json, attempt = 'a') =>
        bodyOf(await call('POST', `/api/orders/${id}/pay`, { attempt })).state,
      statuses: async () => bodyOf(await call('GET', '/api/orders')).map((order: Json) => order.status),
    };
  }
  const settings = () => readFileSync(join(cwd, 'shop.env'), 'utf8');
  return { api: engine.api, url, proxy, shop, server, setUp, start, customer, settings };
}

test('a customer registers, buys and pays, and nobody else can touch the order', async () => {
  const { api, url, shop, customer, settings } = await openShop();
  expect(settings()).not.toContain(ADMIN_KEY);
  expect((await api.admin('GET', '/admin/settings')).body.corsOrigins).toEqual([url]);
  expect((await shop.get('/spillway/index.js')).body).toContain('createClient');

  const [ann, bob] = [await customer('ann'), await customer('bob')];
  const enter = async (path: string, password: string) =>
    (await shop.call('POST', path, { body: { name: 'ann', password } })).status;
  expect(await enter('/api/login', password)).toBe(200);
  expect(await enter('/api/login', 'not the password')).toBe(401);
  expect(await enter('/api/register', password)).toBe(409);
  expect((await shop.get('/api/jwt')).status).toBe(401);

  const order = await ann.buy();
  expect(order.checkoutUrl).toBe(`${url}/checkout?order=${order.id}`);
  await expect.poll(ann.statuses).toEqual(['UNPAID']);
  expect((await bob.call('POST', `/api/orders/${order.id}/pay`, { attempt: 'a' })).status).toBe(404);
  const states = [await ann.pay(order), await ann.pay(order), await ann.pay(order, 'other-tab')];
  expect(states).toEqual(['kept', 'kept', 'returned']);
  const { timeline } = bodyOf(await api.admin('GET', `/admin/orders/${order.id}`));
  expect(timeline[1]).toMatchObject({ type: 'order.paid', actor: 'key:example-shop' });

  const secret = /WEBHOOK_SECRET='(.*)'/.exec(settings())?.[1] ?? '';
  async function deliver(data: Json, key = secret) {
    const [raw, now] = [JSON.stringify({ type: 'order.created', data }), new Date()];
    const headers = {
      'webhook-id': 'again',
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(key).sign('again', now, raw),
    };
    return (await shop.call('POST', '/webhooks/spillway', { raw, headers })).status;
  }
  expect(await deliver(order)).toBe(204);
  expect(await deliver({ ...order, version: 99 }, `whsec_${'A'.repeat(32)}`)).toBe(401);
  expect(await ann.statuses()).toEqual(['PAID']);
});

test('a payment that is too late is refunded, even if the shop dies before it hears so', async () => {
  const { api, proxy, server, setUp, start, customer } = await openShop();
  const ann = await customer('ann');
  const order = await ann.buy();
  bodyOf(await api.admin('POST', `/admin/orders/${order.id}/cancel`));
  proxy.dropReplies('/pay ', Number.POSITIVE_INFINITY);
  expect(await ann.pay(order)).toBe('taken');
  await expect.poll(ann.statuses).toEqual(['REFUND_DUE']);
  await server.stop('SIGKILL');

  proxy.heal();
  await setUp();
  await start();
  await expect.poll(ann.statuses).toEqual(['REFUNDED']);
  expect(await ann.pay(order)).toBe('returned');
  const { money } = bodyOf(await api.admin('GET', '/admin/sales/lanterns/totals'));
  expect(money).toMatchObject({ received: 9900, refunded: 9900, refundDue: 0 });
});
