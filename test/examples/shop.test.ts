import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../src/client/index.ts';
import { ADMIN_KEY, apiAt, bodyOf, type Json, JWT_SECRET } from '../support/api.ts';
import { describeInBrowser, PHONE } from '../support/browser.ts';
import { startEngine } from '../support/engine.ts';
import { exec, freePort, launch, ROOT, tempFolder } from '../support/program.ts';
import { startProxy } from '../support/proxy.ts';

const EXAMPLE = join(ROOT, 'examples/shop');
const password = 'correct horse battery';

/** Passes calls on to the engine, but answers 503 for the paths that `outage.paths` matches. */
async function startRelay(engineUrl: string, outage: { paths?: RegExp }) {
  const relay = createServer((call, reply) => {
    if (outage.paths?.test(call.url)) return reply.writeHead(503).end();
    const onward = request(engineUrl + call.url, { method: call.method, headers: call.headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    call.pipe(onward).on('error', () => reply.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => relay.close().closeAllConnections());
  return `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
}

/** The steps of docs/integrating.md. */
async function openShop() {
  const clone = tempFolder();
  const cwd = join(clone, 'examples/shop');
  mkdirSync(cwd, { recursive: true });
  const engine = await startEngine({ SPILLWAY_DATA_DIR: join(cwd, 'engine') });
  onTestFinished(engine.stop);
  const outage: { paths?: RegExp } = {};
  const proxy = await startProxy(await startRelay(engine.url, outage));
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = {
    SHOP_URL: `${url}/`,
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
      pay: async ({ id }: Json) => bodyOf(await call('POST', `/api/orders/${id}/pay`, {})).state,
      statuses: async () => bodyOf(await call('GET', '/api/orders')).map((order: Json) => order.status),
    };
  }
  const settings = () => readFileSync(join(cwd, 'shop.env'), 'utf8');
  return { api: engine.api, clone, cwd, outage, url, proxy, shop, server, setUp, start, customer, settings };
}

test('a customer registers, buys and pays, and nobody else can touch the order', { tags: 'slow' }, async () => {
  const { api, cwd, url, shop, customer, settings } = await openShop();
  expect(settings()).not.toContain(ADMIN_KEY);
  expect(statSync(join(cwd, 'shop.db')).mode & 0o077).toBe(0);
  expect((await api.admin('GET', '/admin/settings')).body.corsOrigins).toEqual([url]);
  expect((await shop.get('/spillway/index.js')).body).toContain('createClient');

  const [ann, bob] = [await customer('ann'), await customer('bob')];
  const enter = async (path: string, password: string) =>
    (await shop.call('POST', path, { body: { name: 'ann ', password } })).status;
  expect(await enter('/api/login', password)).toBe(200);
  expect(await enter('/api/login', 'not the password')).toBe(401);
  expect(await enter('/api/register', password)).toBe(409);
  expect((await shop.get('/api/jwt')).status).toBe(401);

  const order = await ann.buy();
  expect(order.checkoutUrl).toBe(`${url}/checkout?order=${order.id}`);
  await expect.poll(ann.statuses).toEqual(['UNPAID']);
  expect((await bob.call('POST', `/api/orders/${order.id}/pay`, {})).status).toBe(404);
  await Promise.all([ann.pay(order), ann.pay(order)]);
  expect(await ann.pay(order)).toBe('kept');
  const { timeline, payments } = bodyOf(await api.admin('GET', `/admin/orders/${order.id}`));
  expect(payments).toHaveLength(1);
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

  const lines = [{ ...order.lines[0], metadata: { cost: 'private' } }];
  expect(await deliver({ ...order, lines, version: 99 })).toBe(204);
  expect(bodyOf(await ann.call('GET', '/api/orders'))[0].lines).toEqual([{ sku: 'lantern-red', quantity: 1 }]);

  const paidElsewhere = await bob.buy();
  bodyOf(await api.admin('POST', `/admin/orders/${paidElsewhere.id}/pay`, { paymentId: 'transfer' }));
  expect(await bob.pay(paidElsewhere)).toBe('returned');
  expect(bodyOf(await api.admin('GET', `/admin/orders/${paidElsewhere.id}`)).payments).toContainEqual(
    expect.objectContaining({ applied: false, returned: true }),
  );

  expect((await bob.call('GET', '/api/orders/null')).status).toBe(404);
  bodyOf(await bob.call('POST', '/api/logout', {}));
  expect((await bob.call('GET', '/api/jwt')).status).toBe(401);
});

test('a payment that is too late is refunded, even if the shop dies before it hears so', { tags: 'slow' }, async () => {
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
  await expect.poll(() => ann.pay(order)).toBe('returned');
  const { money } = bodyOf(await api.admin('GET', '/admin/sales/lanterns/totals'));
  expect(money).toMatchObject({ received: 9900, refunded: 9900, refundDue: 0 });
});

describeInBrowser("the example shop's pages", (openPage) => {
  test('confirm a payment through an outage, log out, and return a late payment', { tags: 'slow' }, async () => {
    const { api, clone, url, outage } = await openShop();
    const page = await openPage({ viewport: PHONE });
    const button = (name: string) => page.getByRole('button', { name });
    async function registerAndBuy(name: string) {
      await page.getByLabel('Name').fill(name);
      await page.getByLabel('Password').fill(password);
      await button('Register').click();
      await button('Buy').dblclick();
      return (await page.getByText(/^Order \w+$/).innerText()).replace('Order ', '');
    }
    const orderOf = async (id: string) => bodyOf(await api.admin('GET', `/admin/orders/${id}`));

    await page.goto(url);
    const first = await registerAndBuy('ann');
    outage.paths = /\/pay$/;
    await button('Pay').click();
    await page.getByText('Confirming your order').waitFor();
    outage.paths = /^\/admin/;
    await page.reload();
    await page.getByText('Confirming your order').waitFor();
    expect(await button('Pay').count()).toBe(0);
    expect(await orderOf(first)).toMatchObject({ status: 'UNPAID' });
    outage.paths = undefined;
    await page.getByText('CN¥99.00: PAID').waitFor();
    expect((await orderOf(first)).payments).toHaveLength(1);

    await page.getByRole('link', { name: 'Back to the shop' }).click();
    await button('Log out').click();
    const second = await registerAndBuy('bob');
    const guide = readFileSync(join(ROOT, 'docs/integrating.md'), 'utf8');
    const typed = exec('sh', ['-ec', /### Try a late payment.*?```sh(.*?)```/s.exec(guide)[1]], {
      cwd: clone,
      env: { PATH: process.env.PATH },
    });
    typed.child.stdin.end(` ${second} \n`);
    expect((await typed).stdout).toContain('CANCELLED');
    await button('Pay').click();
    await page.getByText('we have returned it').waitFor();
    expect(await orderOf(second)).toMatchObject({ status: 'REFUNDED' });
  });
});
