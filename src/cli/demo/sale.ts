import { StartError } from '../../support/errors.ts';
import type { AdminClient } from './admin.ts';

export const SALE_ID = 'demo';
export const SKU = 'lantern-red';

const UNITS_ON_OFFER = 100;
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
  const lantern = items.find((item) => item.sku === SKU);
  const taken = lantern ? lantern.stock - lantern.available : 0;
  // Items added while trying the admin API may have orders, and then cannot be dropped.
  const added = items
    .filter((item) => item !== lantern)
    .map(({ sku, title, price, stock }) => ({ sku, title, price, stock }));
  return {
    title: 'Lunar New Year drop',
    // A sale that has opened cannot change its start.
    startsAt: stored?.startsAt ?? new Date(Date.now() - DAY_MS).toISOString(),
    endsAt: new Date(Date.now() + 365 * DAY_MS).toISOString(),
    currency: 'CNY',
    visibility: 'public',
    checkoutUrl: `${baseUrl}/demo/checkout?order={orderId}`,
    items: [{ sku: SKU, title: 'Red lantern', price: 9900, stock: taken + UNITS_ON_OFFER }, ...added],
  };
}
