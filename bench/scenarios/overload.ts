import { setTimeout as sleep } from 'node:timers/promises';
import type { Figure, Scenario } from '../harness/compare.ts';
import { timeOperatorCall } from '../harness/operator.ts';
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

    const periods = steps.map(({ mib, healthMs }, step) => {
      const during = seconds.slice(step * STEP_SECONDS, (step + 1) * STEP_SECONDS);
      const rate = (...statuses: number[]) =>
        during.flatMap((counts) => statuses.map((status) => counts[status] ?? 0)).reduce((a, b) => a + b, 0) /
        STEP_SECONDS;
      return { second: (step + 1) * STEP_SECONDS, served: rate(200, 202, 409, 429), shed: rate(503), mib, healthMs };
    });
    const rows = periods.map(({ second, served, shed, mib, healthMs }) =>
      [second, served, shed, mib, healthMs].map(whole),
    );
    console.log(formatTable(['Second', 'Served/s', 'Shed/s', 'Resident MiB', 'Health call, new connection, ms'], rows));
    console.log(`Resident before: ${whole(before)} MiB. Broken connections: ${broken}.`);
    console.log(`The audit is clean, with ${whole(await shop.countOrders(saleId))} orders of ${whole(buyers)} buyers.`);
    console.log('Once every buyer has been heard, the purchases that are served are resends.');

    const wrong = seconds.flatMap(Object.keys).filter((status) => !/^(200|202|409|429|503)$/.test(status));
    if (wrong.length > 0) throw new Error(`Wrong answers: ${[...new Set(wrong)].join(', ')}`);
    const figures: Figure[] = [
      { name: 'Served', unit: 'answers/s', runs: periods.map(({ served }) => served) },
      { name: 'Resident memory', unit: 'MiB', runs: periods.map(({ mib }) => mib) },
      { name: `Pausing at ${PAUSE_AT_SECONDS} s, on a new connection`, unit: 'ms', runs: [pauseMs], aim: 1_000 },
    ];
    return { results: [], figures };
  },
};

async function probe(shop: Shop, step: number): Promise<{ mib: number; healthMs: number }> {
  await sleep((step + 0.5) * STEP_SECONDS * 1000);
  const mib = await shop.residentMiB();
  return { mib, healthMs: await timeOperatorCall(shop, 'GET', '/healthz') };
}

async function pause(shop: Shop, saleId: string): Promise<number> {
  await sleep(PAUSE_AT_SECONDS * 1000);
  return timeOperatorCall(shop, 'POST', `/admin/sales/${saleId}/pause`);
}
