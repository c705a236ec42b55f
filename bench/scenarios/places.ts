import { randomBytes } from 'node:crypto';
import { alternate, type Sample, type Scenario } from '../harness/compare.ts';
import { burst, sellOut } from '../harness/selling.ts';
import type { Shop } from '../harness/shop.ts';

const HOUR_MS = 3_600_000;
const SKU = 'ticket';

export const places: Scenario = {
  title: 'Places stored in a line, beside orders, from the first HTTP request to the last SQL commit (target: 0.5×)',
  unit: 'commits/s',
  async run(stage, options) {
    const shop = await stage.startSpillway('redis-postgres');
    const draw = { mode: 'draw', drawAt: new Date(Date.now() + HOUR_MS).toISOString() };
    return alternate(
      [
        { name: 'Orders, Redis + PostgreSQL', measure: (size) => sellOut(shop, size) },
        { name: 'Places in a draw', measure: (size) => join(shop, size, draw, 100, '200 ENTERED') },
        { name: 'Places on a waitlist', measure: (size) => join(shop, size, { waitlist: true }, 0, '200 WAITING') },
      ],
      options,
    );
  },
};

function join(shop: Shop, buyers: number, terms: object, stock: number, right: string): Promise<Sample> {
  return fillLine(shop, `places-${randomBytes(4).toString('hex')}`, buyers, terms, stock, right);
}

export async function fillLine(
  shop: Shop,
  saleId: string,
  buyers: number,
  terms: object,
  stock: number,
  right: string,
): Promise<Sample> {
  await shop.admin('PUT', `/admin/sales/${saleId}`, {
    title: 'Benchmark',
    startsAt: new Date(Date.now() - HOUR_MS).toISOString(),
    endsAt: new Date(Date.now() + 2 * HOUR_MS).toISOString(),
    currency: 'CNY',
    items: [{ sku: SKU, title: 'Ticket', price: 9900, stock }],
    ...terms,
  });
  const body = { saleId, skus: [SKU] };
  const joins = (await shop.preparePurchases(saleId, buyers)).map((each) => ({ ...each, path: '/seckill/line', body }));
  // A join is answered only after its commit.
  const { startedAtMs, accepted, shed } = await burst(shop.url, joins, [right]);
  const seconds = (Date.now() - startedAtMs) / 1000;

  await shop.audit(saleId);
  const { waiting } = await shop.admin<{ waiting: number }>('GET', `/admin/sales/${saleId}`);
  if (waiting < accepted || waiting > accepted + shed) throw new Error(`${waiting} places for ${accepted} joins`);
  return { perSecond: accepted / seconds, shed };
}
