import { ROLES } from '../../src/platform/roles.ts';
import { startBaseline, TUNING_NOTE, tune } from '../harness/baseline.ts';
import { type Contender, contest, type Options, type Sample, type Scenario } from '../harness/compare.ts';
import { microsEach, watchCpu } from '../harness/cpu.ts';
import { burst, checkOrders } from '../harness/selling.ts';
import type { Shop } from '../harness/shop.ts';
import type { Stage } from '../harness/stage.ts';

const BASELINE_SHARE = 1 / 25;
/** Queued on top of the backlog, and committed before the clock starts. */
const LEAD_SHARE = 0.15;
const MAX_BACKLOG_SECONDS = 600;

/** Something that commits the queue, and can be kept from doing so. */
interface Drainer {
  shop: Shop;
  /** Returns the id of the process that drains. */
  release(): Promise<number>;
  hold(): Promise<void>;
}

export const drain: Scenario = {
  title: 'Draining a backlog from Redis into PostgreSQL',
  unit: 'orders/s',
  size: 200_000,
  notes: [
    `Not the defaults: to fill the backlog, Spillway runs without the worker role and with maxBacklogSeconds at ${MAX_BACKLOG_SECONDS}. A new process with only that role then drains it.`,
    `Each backlog is ${LEAD_SHARE * 100}% longer than the size of the run. That part goes first, untimed, as the new worker's warm-up.`,
    `The baseline's rate is taken on a backlog of 1/${1 / BASELINE_SHARE} the size, filled while its consumer is suspended.`,
    TUNING_NOTE,
  ],
  ...contest([
    { id: 'baseline', peer: true, start: baseline },
    { id: 'spillway', against: 'baseline', target: 14, start: spillway },
  ]),
};

async function baseline(stage: Stage, { size }: Options): Promise<Contender> {
  const { shop, consumer } = await startBaseline(stage);
  const drainer: Drainer = {
    shop,
    async release() {
      process.kill(consumer.pid, 'SIGCONT');
      return consumer.pid;
    },
    hold: async () => void process.kill(consumer.pid, 'SIGSTOP'),
  };
  await drainer.hold();
  const measure = (backlog: number) => fillAndDrain(drainer, backlog);
  const concurrency = await tune(stage, measure, size * BASELINE_SHARE);
  return { name: `The baseline's consumer, concurrency ${concurrency}`, share: BASELINE_SHARE, measure };
}

async function spillway(stage: Stage): Promise<Contender> {
  const stores = await stage.createStores('redis-postgres');
  const others = ROLES.filter((role) => role !== 'worker');
  const shop = await stage.shopOf(await stage.serve(stores, others), stores);
  await shop.admin('PATCH', '/admin/settings', { maxBacklogSeconds: MAX_BACKLOG_SECONDS });
  let stop = async () => {};
  const drainer: Drainer = {
    shop,
    async release() {
      const { server } = await stage.serve(stores, ['worker']);
      stop = server.stop;
      return server.pid;
    },
    hold: () => stop(),
  };
  return { name: "Spillway's worker", measure: (backlog) => fillAndDrain(drainer, backlog) };
}

async function fillAndDrain({ shop, release, hold }: Drainer, backlog: number): Promise<Sample> {
  const lead = Math.ceil(backlog * LEAD_SHARE);
  const saleId = await shop.openSale(backlog + lead);
  const filled = await burst(shop.url, await shop.preparePurchases(saleId, backlog + lead), ['202 PROCESSING']);
  const early = await shop.countOrders(saleId);
  if (early > 0) throw new Error(`${early} orders were committed while the backlog was filling`);

  const worker = await release();
  const engine = shop.programs.engine?.filter((pid) => pid !== worker) ?? [];
  const from = await shop.waitForOrders(saleId, lead);
  const startedAt = performance.now();
  const usedCpu = watchCpu({ ...shop.programs, engine, worker: [worker] });
  if (from >= filled.accepted) throw new Error('The backlog was gone before the clock started. Raise --size.');
  const to = await shop.waitForOrders(saleId, filled.accepted);
  const seconds = (performance.now() - startedAt) / 1000;
  const cpu = microsEach(usedCpu(), to - from);

  await shop.audit(saleId);
  checkOrders(await shop.countOrders(saleId), filled);
  await hold();
  return { perSecond: (filled.accepted - from) / seconds, shed: filled.shed, cpu };
}
