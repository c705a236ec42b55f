import { StartError } from '../../platform/errors.ts';
import type { AdminClient } from './admin.ts';

export const SALE_ID = 'demo';
export const SKU = 'lantern-red';

const SAMPLES = [
  { sku: SKU, title: 'Red lantern', description: 'Silk over a bamboo frame.', price: 9900, units: 100 },
  { sku: 'teapot-jade', title: 'Jade teapot', description: 'Celadon glaze, cane handle.', price: 26800, units: 20 },
  // One unit, so that selling out and the waitlist are a click away.
  { sku: 'fan-indigo', title: 'Indigo fan', description: 'Dyed paper with a gilded moon.', price: 15800, units: 1 },
];
const DAY_MS = 86_400_000;

interface StoredSale {
  startsAt: string;
  items: { sku: string; title: string; price: number; stock: number; available: number }[];
}

/** Creates the sample sale, or reopens and restocks the one that an earlier run left. Its orders stay. */
export async function openSampleSale(admin: AdminClient, baseUrl: string, dataDir: string): Promise<void> {
  const stored = await admin('GET', `/sales/${SALE_ID}`);
  const answers = [
    await admin('PUT', `/sales/${SALE_ID}`, definition(baseUrl, stored.statusCode === 200 ? stored.json() : undefined)),
    await admin('POST', `/sales/${SALE_ID}/resume`),
    await admin('PATCH', '/settings', { paused: false }),
  ];
  const refused = answers.find((answer) => answer.statusCode >= 300);
  if (refused) {
    throw new StartError(`The sample sale could not be opened: ${refused.body}\nDelete ${dataDir} to start afresh.`);
  }
}

function definition(baseUrl: string, stored: StoredSale | undefined): object {
  const items = stored?.items ?? [];
  const samples = SAMPLES.map(({ units, ...sample }) => {
    const before = items.find((item) => item.sku === sample.sku);
    const taken = before ? before.stock - before.available : 0;
    return { ...sample, stock: taken + units, imageUrl: `${baseUrl}/demo/pictures/${sample.sku}.svg` };
  });
  // Items added while trying the admin API may have orders, and then cannot be dropped.
  const added = items
    .filter((item) => !SAMPLES.some(({ sku }) => sku === item.sku))
    .map(({ sku, title, price, stock }) => ({ sku, title, price, stock }));
  return {
    title: 'Lunar New Year drop',
    description: 'Three small-batch pieces for the new year. The login and the checkout are pretend.',
    // A sale that has opened cannot change its start.
    startsAt: stored?.startsAt ?? new Date(Date.now() - DAY_MS).toISOString(),
    endsAt: new Date(Date.now() + 365 * DAY_MS).toISOString(),
    currency: 'CNY',
    visibility: 'public',
    waitlist: true,
    loginUrl: `${baseUrl}/demo/login?sale={saleId}&returnUrl={returnUrl}`,
    checkoutUrl: `${baseUrl}/demo/checkout?order={orderId}`,
    items: [...samples, ...added],
  };
}
