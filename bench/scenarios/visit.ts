import { contest, type Entrant, type Sample, type Scenario } from '../harness/compare.ts';
import { microsEach, watchCpu } from '../harness/cpu.ts';
import { checkOrders, tally } from '../harness/selling.ts';
import { type Shop, SKU } from '../harness/shop.ts';
import { CONNECTIONS, sendVisits } from '../harness/wrk.ts';

const BUYERS_PER_UNIT = 100;
const WON = '200 SUCCESS';

const spillway: Entrant = {
  id: 'spillway',
  async start(stage) {
    const shop = await stage.startSpillway('redis-postgres');
    return { name: 'Visits', measure: (size) => timeVisits(shop, size) };
  },
};

export const visit: Scenario = {
  title: `Whole visits on Redis and PostgreSQL, where 1 buyer in ${BUYERS_PER_UNIT} wins`,
  unit: 'visits/s',
  notes: [
    `Each buyer opens a connection without TLS, reads the sale's page as JSON, fetches a token, and buys with it. ${CONNECTIONS} do so at once.`,
    'A purchase has `Prefer: wait`. A winner who is told PROCESSING all the same polls until the result comes.',
    'A visit counts if it ends with SUCCESS or sold_out. The CPU times are for a whole visit.',
  ],
  ...contest([spillway]),
};

async function timeVisits(shop: Shop, buyers: number): Promise<Sample> {
  const stock = Math.ceil(buyers / BUYERS_PER_UNIT);
  const saleId = await shop.openSale(stock);
  const jwts = Array.from({ length: buyers }, () => shop.newBuyer(saleId).jwt);
  const usedCpu = watchCpu(shop.programs);
  const { answers, seconds, cpuMs } = await sendVisits(shop.url, saleId, SKU, jwts);
  const cpu = microsEach({ ...usedCpu(), wrk: cpuMs }, buyers);

  const counted = tally(answers, buyers, [WON, '409 sold_out']);
  await shop.audit(saleId);
  const orders = await shop.countOrders(saleId);
  if (orders !== stock) throw new Error(`${orders} orders for ${stock} units: ${JSON.stringify(answers)}`);
  checkOrders(orders, { ...counted, accepted: answers[WON] ?? 0 });
  return { perSecond: counted.accepted / seconds, shed: counted.shed, cpu };
}
