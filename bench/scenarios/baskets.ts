import { contest, type Entrant, type Sample, type Scenario } from '../harness/compare.ts';
import { MINTED_NOTE, sellOut, timeOrders } from '../harness/selling.ts';
import type { Shop } from '../harness/shop.ts';
import type { Setup, Stage } from '../harness/stage.ts';

const SKUS = ['adult', 'child', 'senior'];
const POOL = 'venue';
const TARGET = 0.6;

async function sellBaskets(shop: Shop, buyers: number): Promise<Sample> {
  const saleId = await shop.openSale(buyers, SKUS, {
    linesPerOrder: SKUS.length,
    limitPerBuyer: SKUS.length,
    pools: [{ id: POOL, stock: buyers * SKUS.length }],
  });
  const lines = SKUS.map((sku) => ({ sku, quantity: 1 }));
  const purchases = (await shop.preparePurchases(saleId, buyers)).map((purchase) => {
    return { ...purchase, body: { saleId, token: purchase.body.token, lines } };
  });
  const count = async (): Promise<number> => (await shop.countOrders(saleId)) / SKUS.length;
  return timeOrders(shop, purchases, { count, audit: () => shop.audit(saleId) });
}

/** Both kinds of order go to one engine. */
function pair(id: string, stores: string, setup: Setup): Entrant[] {
  const start = (stage: Stage): Promise<Shop> => stage.startSpillway(setup);
  const entrant = (name: string, sell: typeof sellOut): Pick<Entrant, 'start'> => ({
    async start(stage) {
      const shop = await stage.shared(start);
      return { name: `${name}, ${stores}`, measure: (size) => sell(shop, size) };
    },
  });
  return [
    { id: `${id}-single`, ...entrant('Single orders', sellOut) },
    { id: `${id}-baskets`, against: `${id}-single`, target: TARGET, ...entrant('Baskets', sellBaskets) },
  ];
}

export const baskets: Scenario = {
  title: 'Committed baskets of three lines over one pool, beside single orders on one hot item',
  unit: 'orders/s',
  size: 24_000,
  notes: [MINTED_NOTE, 'A basket counts as one order. Each of its items has a stock of its own too.'],
  ...contest([
    ...pair('redis', 'Redis + PostgreSQL', 'redis-postgres'),
    ...pair('embedded', 'embedded SQLite', 'embedded'),
  ]),
};
