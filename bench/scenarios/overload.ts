import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';
import type { Scenario } from '../harness/compare.ts';
import { formatTable, whole } from '../harness/report.ts';
import type { Shop } from '../harness/shop.ts';
import { flood } from '../harness/wrk.ts';

/** Four times the default `maxInFlight` are outstanding at any moment. */
const LOAD = { connections: 4_000, depth: 10, seconds: 20 };
const STEP_SECONDS = 2;
const PAUSE_AT_SECONDS = 16;

export const overload: Scenario = {
  title: `Overload: ${LOAD.connections} connections with ${LOAD.depth} purchases outstanding on each, Redis + PostgreSQL`,
  unit: 'answers/s',
  async run(stage, { size }) {
    const shop = await stage.startSpillway('redis-postgres');
    const buyers = 3 * size;
    const saleId = await shop.openSale(buyers);
    const purchases = await shop.preparePurchases(saleId, buyers);
    const before = await shop.residentMiB();

    // A little longer than is reported, so that the last second is whole.
    const load = { ...LOAD, seconds: LOAD.seconds + 2 };
    const [{ seconds, broken }, [pauseMs, ...steps]] = await flood(shop.url, purchases, load, () =>
      Promise.all([
        pause(shop, saleId),
        ...Array.from({ length: LOAD.seconds / STEP_SECONDS }, (_, step) => probe(shop, step)),
      ]),
    );
    await shop.audit(saleId);

    const rows = steps.map(({ mib, healthMs }, step) => {
      const during = seconds.slice(step * STEP_SECONDS, (step + 1) * STEP_SECONDS);
      const rate = (...statuses: number[]) =>
        during.flatMap((counts) => statuses.map((status) => counts[status] ?? 0)).reduce((a, b) => a + b, 0) /
        STEP_SECONDS;
      return [(step + 1) * STEP_SECONDS, rate(200, 202, 409, 429), rate(503), mib, healthMs].map(whole);
    });
    console.log(`\n${this.title}\n`);
    console.log(formatTable(['Second', 'Served/s', 'Shed/s', 'Resident MiB', 'Health call, new connection, ms'], rows));
    console.log(`Resident before: ${whole(before)} MiB. Broken connections: ${broken}.`);
    console.log(`Pausing at ${PAUSE_AT_SECONDS} s, on a new connection (target: 1,000 ms): ${whole(pauseMs)} ms`);
    console.log(`The audit is clean, with ${whole(await shop.countOrders(saleId))} orders of ${whole(buyers)} buyers.`);
    console.log('Once every buyer has been heard, the purchases that are served are resends.');

    const wrong = seconds.flatMap(Object.keys).filter((status) => !/^(200|202|409|429|503)$/.test(status));
    if (wrong.length > 0) throw new Error(`Wrong answers: ${[...new Set(wrong)].join(', ')}`);
    return [];
  },
};

async function probe(shop: Shop, step: number): Promise<{ mib: number; healthMs: number }> {
  await sleep((step + 0.5) * STEP_SECONDS * 1000);
  const mib = await shop.residentMiB();
  return { mib, healthMs: await timeCall(shop, 'GET', '/healthz') };
}

async function pause(shop: Shop, saleId: string): Promise<number> {
  await sleep(PAUSE_AT_SECONDS * 1000);
  return timeCall(shop, 'POST', `/admin/sales/${saleId}/pause`);
}

/** On a new connection, as an operator's would be: it has to be accepted among the crowd's. */
async function timeCall(shop: Shop, method: 'GET' | 'POST', path: string): Promise<number> {
  const client = new Client(shop.url);
  const began = performance.now();
  try {
    const headers = { authorization: `Bearer ${shop.adminKey}` };
    const { statusCode, body } = await client.request({ method, path, headers });
    const text = await body.text();
    if (statusCode !== 200) throw new Error(`${method} ${path} answered ${statusCode}: ${text}`);
    return performance.now() - began;
  } finally {
    await client.destroy();
  }
}
