import { alternate, type Contender, measureAloud, type Sample, type Scenario } from '../harness/compare.ts';
import type { Shop } from '../harness/shop.ts';
import type { Baseline } from '../harness/stage.ts';
import { sendOnce } from '../harness/wrk.ts';

const CONCURRENCIES = [1, 2, 4, 8, 16];

export const orders: Scenario = {
  title: 'Committed orders on one hot item, from the first HTTP request to the last SQL commit',
  unit: 'orders/s',
  async run(stage, options) {
    const onRedis = await stage.startSpillway('redis-postgres');
    const embedded = await stage.startSpillway('embedded');
    const baseline = await tune(await stage.startBaseline(), Math.ceil(options.size / 8));
    return alternate(
      [
        baseline,
        { name: 'Spillway, Redis + PostgreSQL', measure: (size) => sellOut(onRedis, size) },
        { name: 'Spillway, embedded SQLite', measure: (size) => sellOut(embedded, size) },
      ],
      options,
    );
  },
};

/** The baseline at whichever consumer concurrency is quickest on this machine. */
async function tune(baseline: Baseline, trialSize: number): Promise<Contender> {
  const at = (concurrency: number): Contender => ({
    name: `Tutorial baseline, concurrency ${concurrency}`,
    async measure(size) {
      await baseline.setConcurrency(concurrency);
      return sellOut(baseline.shop, size);
    },
  });
  // At the widest, so that no trial pays for opening connections.
  await measureAloud('warm-up', at(Math.max(...CONCURRENCIES)), trialSize * 2);
  const trials = [];
  // Up and down again, so that neither going first nor one noisy trial decides it.
  for (const contender of [...CONCURRENCIES, ...CONCURRENCIES.toReversed()].map(at)) {
    trials.push({ contender, ...(await measureAloud('tuning', contender, trialSize)) });
  }
  return trials.reduce((best, trial) => (trial.perSecond > best.perSecond ? trial : best)).contender;
}

/** There are as many units as buyers, so the only right answer is an order. */
async function sellOut(shop: Shop, buyers: number): Promise<Sample> {
  const saleId = await shop.openSale(buyers);
  const { startedAtMs, answers } = await sendOnce(shop.url, await shop.preparePurchases(saleId, buyers));
  const accepted = (answers['202 PROCESSING'] ?? 0) + (answers['200 SUCCESS'] ?? 0);
  const busy = answers['503 busy'] ?? 0;
  const shed = busy + (answers['429 rate_limited'] ?? 0);
  if (accepted === 0 || accepted + shed !== buyers) throw new Error(`Wrong answers: ${JSON.stringify(answers)}`);

  await shop.waitForOrders(saleId, accepted);
  const seconds = (Date.now() - startedAtMs) / 1000;

  await shop.audit(saleId);
  const committed = await shop.countOrders(saleId);
  // A `busy` answer leaves the outcome open, so it may have become an order. It is never counted as one.
  if (committed > accepted + busy) throw new Error(`${committed} orders for the answers ${JSON.stringify(answers)}`);
  return { perSecond: accepted / seconds, shed };
}
