// Run once, with the master key. It writes shop.env, so that the shop itself never holds that key.
import { writeFileSync } from 'node:fs';
import { createAdminClient } from 'spillway/client';

const {
  SPILLWAY_URL = 'http://127.0.0.1:8080',
  SHOP_URL = 'http://127.0.0.1:3000',
  SPILLWAY_ADMIN_KEY,
  SPILLWAY_JWT_SECRET,
} = process.env;
if (!SPILLWAY_ADMIN_KEY || !SPILLWAY_JWT_SECRET) {
  console.error('Set SPILLWAY_ADMIN_KEY and SPILLWAY_JWT_SECRET to the values that the engine runs with.');
  process.exit(1);
}
const shopOrigin = new URL(SHOP_URL).origin;
const admin = createAdminClient({ url: SPILLWAY_URL, key: SPILLWAY_ADMIN_KEY });

const sale = {
  title: 'Lunar New Year drop',
  startsAt: new Date().toISOString(),
  endsAt: new Date(Date.now() + 7 * 86_400_000).toISOString(),
  currency: 'CNY',
  checkoutUrl: `${shopOrigin}/checkout?order={orderId}`,
  items: [{ sku: 'lantern-red', title: 'Red lantern', price: 9900, stock: 100 }],
};
await admin.putSale('lanterns', sale, { createOnly: true }).catch((error) => {
  if (error.code !== 'precondition_failed') throw error;
});

const { corsOrigins } = await admin.settings();
await admin.changeSettings({ corsOrigins: [...new Set([...corsOrigins, shopOrigin])] });

const { secret } = await admin.putWebhook('example-shop', { url: `${shopOrigin}/webhooks/spillway` });

// A key is shown only once, so a second run replaces it.
if ((await admin.keys()).some(({ name }) => name === 'example-shop')) await admin.revokeKey('example-shop');
const { key } = await admin.createKey({ name: 'example-shop', scope: 'orders' });

const settings = {
  SHOP_URL,
  SPILLWAY_URL,
  SPILLWAY_JWT_SECRET,
  SPILLWAY_ORDERS_KEY: key,
  SPILLWAY_WEBHOOK_SECRET: secret,
};
const lines = Object.entries(settings).map(([name, value]) => `${name}='${value}'\n`);
writeFileSync('shop.env', lines.join(''), { mode: 0o600 });
console.log('Wrote shop.env.');
