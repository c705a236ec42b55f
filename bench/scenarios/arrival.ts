import { setTimeout as sleep } from 'node:timers/promises';
import type { Figure, Scenario } from '../harness/compare.ts';
import { timeOperatorCall } from '../harness/operator.ts';
import type { Shop } from '../harness/shop.ts';
import { flood } from '../harness/wrk.ts';

const CONNECTIONS = 5_000;
const SECONDS = 5;
const CALL_EVERY_MS = 50;

export const arrival: Scenario = {
  title: `Arrival: an operator's calls while ${CONNECTIONS} buyers connect at once and buy, Redis + PostgreSQL`,
  unit: 'ms',
  notes: [
    `The operator reads the sale every ${CALL_EVERY_MS} ms, on a new connection each time, from before the first buyer.`,
  ],
  async run(stage, { size, repeats }) {
    const shop = await stage.startSpillway('redis-postgres');
    const runs: Run[] = [];
    // No warm-up: the first crowd meets a cold process, as it does at a real opening.
    while (runs.length < repeats) runs.push(await arrive(shop, size));
    const figures: Figure[] = [
      { name: "The operator's slowest call", unit: 'ms', runs: runs.map(({ slowestMs }) => slowestMs), aim: 1_000 },
      { name: 'Purchases served meanwhile', unit: 'answers', runs: runs.map(({ served }) => served) },
    ];
    return { results: [], figures };
  },
};

interface Run {
  slowestMs: number;
  served: number;
}

async function arrive(shop: Shop, buyers: number): Promise<Run> {
  const saleId = await shop.openSale(buyers);
  const purchases = await shop.preparePurchases(saleId, buyers);
  // A call does not wait for the one before it, so one is sure to stand at the end of the longest queue.
  const call = (step: number) =>
    sleep(step * CALL_EVERY_MS).then(() => timeOperatorCall(shop, 'GET', `/admin/sales/${saleId}`));
  const [{ seconds, broken }, times] = await flood(
    shop.url,
    purchases,
    { connections: CONNECTIONS, depth: 1, seconds: SECONDS },
    () => Promise.all(Array.from({ length: (SECONDS * 1_000) / CALL_EVERY_MS }, (_, step) => call(step))),
  );
  await shop.audit(saleId);

  if (broken > 0) throw new Error(`${broken} of the crowd's connections broke`);
  const answers = seconds.flatMap((counts) => Object.entries(counts));
  const wrong = answers.find(([status]) => !/^(200|202|409|429|503)$/.test(status));
  if (wrong) throw new Error(`A wrong answer: ${wrong[0]}`);
  const served = answers.reduce((sum, [status, count]) => (status === '503' ? sum : sum + count), 0);
  return { slowestMs: Math.max(...times), served };
}
