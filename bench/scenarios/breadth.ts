import { setTimeout as sleep } from 'node:timers/promises';
import { openDatabase } from '../../src/platform/sql/open.ts';
import { contest, type Entrant, type Figure, type Scenario } from '../harness/compare.ts';
import { watchCpu } from '../harness/cpu.ts';
import { MINTED_NOTE, timeOrders } from '../harness/selling.ts';
import type { Purchase, Shop } from '../harness/shop.ts';
import type { Stage } from '../harness/stage.ts';

const ITEMS = 1_000;
const SALES = 200;
const STOCK = 10_000_000;
const SETTLE_MS = 2_000;
const IDLE_MS = 5_000;

const spreads = contest([
  spread({ id: 'hot' }, 'One hot item', 1, 1),
  spread({ id: 'items', against: 'hot' }, 'A sale of 1,000 items', 1, ITEMS),
  spread({ id: 'sales', against: 'hot', target: 0.7 }, `${SALES} sales open at once`, SALES, 1),
]);

export const breadth: Scenario = {
  title: 'Committed orders spread evenly over many items or sales, on Redis and PostgreSQL',
  unit: 'orders/s',
  size: 24_000,
  ids: spreads.ids,
  notes: [
    MINTED_NOTE,
    'Each set-up has an engine of its own. Commits are counted in SQL, as reading every sale through the API would be a load of its own.',
    `Idle cost is the CPU time of the engine, Redis and PostgreSQL together over ${IDLE_MS / 1000} s, with no buyers and no other engine running.`,
  ],
  async run(stage, options) {
    const figures = options.only ? [] : await measureIdle(stage);
    return { results: await spreads.run(stage, options), figures };
  },
};

function spread(
  standing: Pick<Entrant, 'id' | 'against' | 'target'>,
  name: string,
  sales: number,
  items: number,
): Entrant {
  const skus = Array.from({ length: items }, (_, index) => `item-${index}`);
  return {
    ...standing,
    async start(stage) {
      const stores = await stage.createStores('redis-postgres');
      const engine = await stage.serve(stores);
      const shop = await stage.shopOf(engine, stores);
      const database = await openDatabase(engine.database);
      stage.defer(() => database.dialect.close());
      const saleIds: string[] = [];
      while (saleIds.length < sales) saleIds.push(await shop.openSale(STOCK, skus));

      const ledger = {
        count: () =>
          database.read(async (db) => {
            const sum = db.selectFrom('spillway_items').select(({ fn }) => fn.sum('unpaid').as('unpaid'));
            return Number((await sum.executeTakeFirstOrThrow()).unpaid);
          }),
        async audit() {
          for (const saleId of saleIds) await shop.audit(saleId);
        },
      };
      return { name, measure: async (size) => timeOrders(shop, await inTurn(shop, saleIds, skus, size), ledger) };
    },
  };
}

/** Each purchase is for the next sale and the next item, so that none gets its buyers in a convenient bunch. */
async function inTurn(shop: Shop, saleIds: string[], skus: string[], count: number): Promise<Purchase[]> {
  const bySale: Purchase[][] = [];
  for (const id of saleIds) bySale.push(await shop.preparePurchases(id, Math.ceil(count / saleIds.length), skus));
  const at = (index: number) => bySale[index % bySale.length]?.[Math.floor(index / bySale.length)] as Purchase;
  return Array.from({ length: count }, (_, index) => at(index));
}

async function measureIdle(stage: Stage): Promise<Figure[]> {
  const stores = await stage.createStores('redis-postgres');
  const engine = await stage.serve(stores);
  const shop = await stage.shopOf(engine, stores);
  const figures: Figure[] = [];
  let open = 0;
  for (const sales of [1, SALES]) {
    for (; open < sales; open++) await shop.openSale(STOCK);
    await sleep(SETTLE_MS);
    const usedCpu = watchCpu(shop.programs);
    await sleep(IDLE_MS);
    const used = usedCpu();
    console.error(`idle      open sales: ${sales}; CPU ms in ${IDLE_MS / 1000} s: ${JSON.stringify(used)}`);
    const cpuMs = Object.values(used).reduce((sum, ms) => sum + ms);
    figures.push({ name: `Idle, open sales: ${sales}`, unit: 'CPU ms/s', runs: [(cpuMs * 1000) / IDLE_MS] });
  }
  await engine.server.stop();
  return figures;
}
