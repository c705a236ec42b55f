import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import pg from 'pg';
import { createAdminClient } from '../../src/client/admin.ts';
import { createClient } from '../../src/client/buyer.ts';
import { Auditor } from '../../src/features/audit/auditor.ts';
import { subscriptionName } from '../../src/features/webhooks/lanes.ts';
import { subscribe, unsubscribe } from '../../src/journal/subscriptions/cursors.ts';
import { commitBatch } from '../../src/ledger/commit/commit-batch.ts';
import type { Database } from '../../src/platform/sql/database.ts';
import { openDatabase } from '../../src/platform/sql/open.ts';
import type { Command } from '../../src/sale/commands.ts';
import { decide } from '../../src/sale/decide.ts';
import { buyOf, defineOf } from '../../test/support/model.ts';
import { copyIntoPast, oldSaleId } from '../../test/support/old-sales.ts';
import type { Figure, Scenario } from '../harness/compare.ts';
import { watchCpu } from '../harness/cpu.ts';
import { median, whole } from '../harness/report.ts';
import type { Engine, Setup, Stage, Stores } from '../harness/stage.ts';

const STORES = {
  sqlite: { name: 'SQLite', setup: 'embedded' },
  postgres: { name: 'PostgreSQL', setup: 'redis-postgres' },
  mariadb: { name: 'MariaDB', setup: 'redis-mariadb' },
} as const;
const ITEMS = 300;
const ORDERS_PER_SALE = 200;
const TODAYS_SALES = 5;
const DAY_MS = 86_400_000;
/** Longer than a webhook's lease, so that this time includes the new process's check of its cursors. */
const IDLE_MS = 10_000;
const LISTINGS = 100;
const AIM = 1.5;
const WEBHOOK = 'shop';

const COSTS = {
  start: { name: 'start-up', unit: 'ms' },
  idle: { name: 'idle load', unit: 'ms of CPU a second' },
  adminList: { name: "today's sales for an operator", unit: 'ms' },
  publicList: { name: "today's sales for a buyer", unit: 'ms' },
};
/** One cost, on each of the two ledgers. */
type Pair = { empty: number; full: number };
type Ledger = Engine & Stores;

export const year: Scenario = {
  title: 'A ledger with a year of finished sales, beside one without',
  unit: '',
  size: 5_000,
  ids: Object.keys(STORES),
  notes: [
    `The size is the number of old sales. Each has ${ITEMS} items and ${ORDERS_PER_SALE} paid orders.`,
    `Both ledgers have a webhook and the same ${TODAYS_SALES} open sales. Start-up and idle load are measured with one engine running.`,
    `Idle load is that of the engine, the database and Redis together, in the ${IDLE_MS / 1_000} s after the start.`,
  ],
  async run(stage, { size, repeats, only }) {
    const figures: Figure[] = [];
    for (const [id, { name, setup }] of Object.entries(STORES)) {
      if (only && only !== id) continue;
      console.error(`${name}: filling ${whole(size)} sales`);
      const [empty, full] = [await prepare(stage, setup, 0), await prepare(stage, setup, size)];
      const rounds: Record<keyof typeof COSTS, Pair>[] = [];
      console.error(`${name}: measuring`);
      for (let repeat = 0; repeat < repeats; repeat++) rounds.push(await measure(stage, empty, full, oldSaleId(size)));
      for (const cost of Object.keys(COSTS) as (keyof typeof COSTS)[]) {
        const { unit, name: what } = COSTS[cost];
        const label = `${name}, ${what}`;
        figures.push(
          { name: `${label}, empty`, unit, runs: rounds.map((round) => round[cost].empty) },
          { name: `${label}, after a year`, unit, runs: rounds.map((round) => round[cost].full) },
          {
            name: `${label}, ratio`,
            unit: '×',
            runs: rounds.map((round) => round[cost].full / round[cost].empty),
            aim: AIM,
          },
        );
      }
    }
    return { results: [], figures };
  },
};

/** Leaves the engine stopped. */
async function prepare(stage: Stage, setup: Setup, oldSales: number): Promise<Ledger> {
  const stores = await stage.createStores(setup);
  const engine = await stage.serve(stores);
  const { url } = engine.server;
  // Nothing is ever sent to it, because it subscribes again below, after the last event.
  await createAdminClient({ url, key: stage.secrets.adminKey }).putWebhook(WEBHOOK, { url });
  await engine.server.kill();

  const database = await openDatabase(engine.database);
  try {
    for (let sale = 1; sale < TODAYS_SALES; sale++) await sell(database, `today-${sale}`, 0);
    await sell(database, oldSaleId(0), ORDERS_PER_SALE);
    await copyIntoPast(database, oldSales);
    await database.write(async (db) => {
      await unsubscribe(db, subscriptionName(WEBHOOK));
      await subscribe(db, database.dialect, subscriptionName(WEBHOOK));
    });
    // Over a real year the server would have done this. Left to itself, it would do it during the runs.
    if (setup === 'redis-postgres') {
      const client = new pg.Client(stores.databaseUrl);
      await client.connect();
      await client.query('vacuum analyze');
      await client.query('checkpoint');
      await client.end();
    }
    const report = await new Auditor(database, undefined).audit(oldSaleId(oldSales));
    if (!report?.ok) throw new Error(`the audit of an old sale found: ${JSON.stringify(report)}`);
    const count = sql<{ n: number }>`select count(*) as n from spillway_orders`;
    const orders = (await database.snapshot((db) => count.execute(db))).rows[0]?.n;
    if (orders !== (oldSales + 1) * ORDERS_PER_SALE) throw new Error(`the ledger has ${orders} orders`);
  } finally {
    await database.dialect.close();
  }
  return { ...engine, ...stores };
}

/** Every id starts with the sale's own, as `copyIntoPast` needs. */
async function sell(database: Database, saleId: string, orders: number): Promise<void> {
  const commit = (commands: Command[]): Promise<unknown> => commitBatch(database, decide, saleId, commands);
  const items = Array.from({ length: ITEMS }, (_, at) => ({ sku: `sku-${at}` }));
  await commit([defineOf(saleId, { visibility: 'public', endsAt: Date.now() + DAY_MS }, items)]);
  if (orders === 0) return;
  const ids = Array.from({ length: orders }, (_, at) => saleId + String(at).padStart(20, '0'));
  await commit(ids.map((id, at) => buyOf(`${saleId}-${at}`, { id, sku: `sku-${at}` }, true)));
  await commit(ids.map((orderId) => ({ type: 'pay', orderId, paymentId: orderId, actor: 'admin' })));
}

async function measure(
  stage: Stage,
  empty: Ledger,
  full: Ledger,
  oldSale: string,
): Promise<Record<keyof typeof COSTS, Pair>> {
  const [onEmpty, onFull] = [await startAndIdle(empty), await startAndIdle(full)];
  await Promise.all([empty.server.restart(), full.server.restart()]);
  const urls = { empty: empty.server.url, full: full.server.url };
  const [from, to] = [0, DAY_MS].map((ms) => new Date(Date.now() + ms).toISOString());
  const adminList = await timeListings(urls, (url) =>
    createAdminClient({ url, key: stage.secrets.adminKey }).saleSummaries({ from, to, sort: 'startsAt' }),
  );
  const publicList = await timeListings(urls, (url) =>
    createClient({ url }).saleSummaries({ state: 'OPEN', sort: 'startsAt' }),
  );
  const { state } = await createClient({ url: urls.full }).sale(oldSale);
  if (state !== 'ENDED') throw new Error(`${oldSale} is ${state}`);
  await Promise.all([empty.server.kill(), full.server.kill()]);
  const start = { empty: onEmpty.start, full: onFull.start };
  return { start, idle: { empty: onEmpty.idle, full: onFull.idle }, adminList, publicList };
}

async function startAndIdle({ server, programs }: Ledger): Promise<{ start: number; idle: number }> {
  const start = await timed(() => server.restart());
  const used = watchCpu({ engine: [server.pid], ...programs });
  await sleep(IDLE_MS);
  const idle = Object.values(used()).reduce((sum, ms) => sum + ms) / (IDLE_MS / 1_000);
  await server.kill();
  return { start, idle };
}

/** The two engines are called in turn, so that other work on the machine slows both alike. */
async function timeListings(
  urls: Record<keyof Pair, string>,
  list: (url: string) => AsyncIterable<unknown>,
): Promise<Pair> {
  const readAll = async (url: string): Promise<void> => {
    let found = 0;
    for await (const _sale of list(url)) found++;
    if (found !== TODAYS_SALES) throw new Error(`the list has ${found} sales, not ${TODAYS_SALES}`);
  };
  const times: Pair[] = [];
  while (times.length < LISTINGS) {
    times.push({ empty: await timed(() => readAll(urls.empty)), full: await timed(() => readAll(urls.full)) });
  }
  return { empty: median(times.map((time) => time.empty)), full: median(times.map((time) => time.full)) };
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
