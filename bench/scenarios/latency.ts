import type { Redis } from 'ioredis';
import type { Figure, Scenario } from '../harness/compare.ts';
import { LUA_NOTE, watchLua } from '../harness/lua.ts';
import { whole } from '../harness/report.ts';
import { ACCEPTED, checkOrders, MINTED_NOTE, sellOut, tally } from '../harness/selling.ts';
import { type Shop, waitForCount } from '../harness/shop.ts';
import { openSockets } from '../harness/sockets.ts';
import { type Steady, sendSteadily } from '../harness/steady.ts';
import type { BuyerRequest } from '../harness/wrk.ts';

const PER_SECOND = 2_000;
const BUYERS_PER_SOCKET = 4;
/** As in the client. */
const WAIT_SECONDS = 2;

interface Delays {
  success: number[];
  answer: number[];
  push: number[];
}

type Run = Delays & { luaP99Ms: number };

export const latency: Scenario = {
  title: `A steady ${whole(PER_SECOND)} purchases a second on Redis and PostgreSQL, timed from when each was due`,
  unit: 'ms',
  size: 10_000,
  notes: [
    MINTED_NOTE,
    LUA_NOTE,
    'The warm-up at this rate is as long as two runs. A process that has just started is slower.',
    `As in the client, a purchase has \`Prefer: wait=${WAIT_SECONDS}\`. One whose answer is not SUCCESS counts as endless.`,
    `The figures without waiting are from runs of their own. There, one buyer in ${BUYERS_PER_SOCKET} holds a socket, opened before the run.`,
    'The generator is the benchmark itself, on a timer of 1 ms. Its own lateness counts against the engine.',
  ],
  async run(stage, { size, repeats }) {
    const shop = await stage.startSpillway('redis-postgres');
    await sellOut(shop, 2 * size);
    const measure = async (buyers: number): Promise<Run> => ({
      ...(await sellToWaiters(stage.redis, shop, buyers)),
      ...(await sellWithSockets(shop, buyers)),
    });
    // The code of a commit runs once for each batch, so the runtime needs thousands of small ones to optimise it.
    await measure(2 * size);
    const runs: Run[] = [];
    for (let repeat = 0; repeat < repeats; repeat++) runs.push(await measure(size));

    const figure = (name: string, of: keyof Delays, percent: number, aim?: number): Figure => ({
      name: `${name}, p${percent}`,
      unit: 'ms',
      runs: runs.map((run) => percentile(run[of], percent)),
      aim,
    });
    const figures = [
      figure('From the click to SUCCESS', 'success', 50),
      figure('From the click to SUCCESS', 'success', 99, 30),
      { name: 'A Lua call, p99', unit: 'ms', runs: runs.map((run) => run.luaP99Ms), aim: 5 },
      figure('Without waiting, to the answer', 'answer', 50),
      figure('Without waiting, to the answer', 'answer', 99, 25),
      figure('Without waiting, to the pushed SUCCESS', 'push', 50),
      figure('Without waiting, to the pushed SUCCESS', 'push', 99, 150),
    ];
    return { results: [], figures };
  },
};

async function sellSteadily(shop: Shop, saleId: string, purchases: BuyerRequest[]): Promise<Steady> {
  const run = await sendSteadily(shop.url, purchases, PER_SECOND);
  const counted = tally(run.answers, purchases.length, ACCEPTED);
  // Percentiles of the rest would leave out those who fared worst.
  if (counted.shed > 0) throw new Error(`The engine did not keep up: ${JSON.stringify(run.answers)}`);
  checkOrders(await shop.waitForOrders(saleId, counted.accepted), counted);
  return run;
}

async function sellToWaiters(redis: Redis, shop: Shop, buyers: number): Promise<Pick<Run, 'success' | 'luaP99Ms'>> {
  const saleId = await shop.openSale(buyers);
  const purchases = await shop.preparePurchases(saleId, buyers);
  const waiting = purchases.map((purchase) => ({ ...purchase, waitSeconds: WAIT_SECONDS }));
  const luaTimes = await watchLua(redis);
  const { delays } = await sellSteadily(shop, saleId, waiting);
  const { p99Ms } = await luaTimes();
  await shop.audit(saleId);
  const success = delays.map(({ kind, ms }) => (kind === '200 SUCCESS' ? ms : Number.POSITIVE_INFINITY));
  return { success, luaP99Ms: p99Ms };
}

async function sellWithSockets(shop: Shop, buyers: number): Promise<Omit<Delays, 'success'>> {
  const saleId = await shop.openSale(buyers);
  const purchases = await shop.preparePurchases(saleId, buyers);
  const jwts = purchases.filter((_, index) => index % BUYERS_PER_SOCKET === 0).map(({ jwt }) => jwt);
  const pushedAt = new Map<number, number>();
  const sockets = await openSockets(shop.url, saleId, jwts, (index) => {
    if (!pushedAt.has(index)) pushedAt.set(index, performance.now());
  });
  try {
    const { dueAt, delays } = await sellSteadily(shop, saleId, purchases);
    await waitForCount('Pushed results', () => pushedAt.size, jwts.length);
    await shop.audit(saleId);
    const push = [...pushedAt].map(([index, at]) => at - (dueAt[index * BUYERS_PER_SOCKET] as number));
    return { answer: delays.map(({ ms }) => ms), push };
  } finally {
    sockets.close();
  }
}

function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] as number;
}
