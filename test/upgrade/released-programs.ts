// The programs that shops wrote for the released version: its client, and its example shop.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { ADMIN_KEY, apiAt, bodyOf, type Json, JWT_SECRET } from '../support/api.ts';
import { exec, freePort, launch, tempFolder } from '../support/program.ts';

/** Sets the shop up on one engine. The function that it returns opens the shop on another, and buys and pays there. */
export async function setUpShop(released: string, engineUrl: string) {
  const cwd = tempFolder();
  const shopUrl = `http://127.0.0.1:${await freePort()}`;
  const env = {
    SHOP_URL: shopUrl,
    SPILLWAY_URL: engineUrl,
    SPILLWAY_ADMIN_KEY: ADMIN_KEY,
    SPILLWAY_JWT_SECRET: JWT_SECRET,
  };
  await exec(process.execPath, [join(released, 'examples/shop/setup.js')], { cwd, env });

  return async (url: string) => {
    const args = ['--env-file=shop.env', join(released, 'examples/shop/server.js')];
    await launch(args, { cwd, env: { SPILLWAY_URL: url }, program: process.execPath }).printed('The shop is open');
    const shop = apiAt(shopUrl);
    const { headers } = await shop.call('POST', '/api/register', { body: { name: 'ann', password: 'correct horse' } });
    const cookie = String(headers['set-cookie']).split(';')[0];
    const call = async (method: string, path: string, body?: Json) =>
      bodyOf(await shop.call(method, path, { body, headers: { cookie } }));
    const statuses = async () => (await call('GET', '/api/orders')).map((order: Json) => order.status);

    const { createClient } = await import(pathToFileURL(join(released, 'dist/client/index.js')).href);
    const client = createClient({ url, jwt: async () => (await call('GET', '/api/jwt')).jwt });
    const { order } = await client.buy({ saleId: 'lanterns', sku: 'lantern-red' });
    // The shop hears of the order by its webhook, and pays with its key. The released build stored both.
    await expect.poll(statuses).toEqual(['UNPAID']);
    expect(await call('POST', `/api/orders/${order.id}/pay`, { attempt: 'a' })).toEqual({ state: 'kept' });
    expect(await statuses()).toEqual(['PAID']);
  };
}
