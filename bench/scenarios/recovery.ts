import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSigner } from 'fast-jwt';
import { Redis } from 'ioredis';
import { commitBatch } from '../../src/ledger/commit/commit-batch.ts';
import { Keys } from '../../src/platform/redis/keys.ts';
import { migrate } from '../../src/platform/sql/migrations/migrate.ts';
import { openDatabase } from '../../src/platform/sql/open.ts';
import { decide } from '../../src/sale/decide.ts';
import { buyOf, defineOf } from '../../test/support/model.ts';
import { createPostgresDatabase } from '../../test/support/servers/postgres.ts';
import { supervise } from '../../test/support/servers/supervise.ts';
import { type Server, startPostgres, startRedis } from '../../test/support/servers.ts';
import type { Figure, Scenario } from '../harness/compare.ts';
import { whole } from '../harness/report.ts';
import { Shop } from '../harness/shop.ts';
import type { Spillway } from '../harness/stage.ts';
import type { BuyerRequest } from '../harness/wrk.ts';

const SECRETS = { adminKey: randomBytes(24).toString('hex'), jwtSecret: randomBytes(24).toString('hex') };
const LARGE = 'large';
const SKU = 'hot-item';
/** The default size makes a million orders. */
const ORDERS_PER_REQUEST = 50;
const BATCH = 1_000;
const BUYERS_AT_ONCE = 4;
const RETRY_MS = 20;
const GIVE_UP_MS = 300_000;

export const recovery: Scenario = {
  title: 'Recovery from the loss of Redis',
  unit: 'ms',
  // It kills its servers, and fills the ledger before any engine starts, so the stage's are of no use here.
  async run({ program }, { size, repeats }) {
    const cleanups: (() => unknown)[] = [];
    const own = (server: Server): Server => {
      cleanups.unshift(server.stop);
      return server;
    };
    try {
      const redis = own(await startRedis(['--slowlog-log-slower-than', '1000', '--slowlog-max-len', '100000']));
      const { url } = await createPostgresDatabase(own(await startPostgres()).url);
      const shop = new Shop(own(await serve(program, url, redis.url)), SECRETS);
      cleanups.unshift(() => shop.close());

      const killed: number[] = [];
      const frozen: number[] = [];
      const saleId = await shop.openSale(1_000_000);
      for (let repeat = 0; repeat < repeats; repeat++) {
        killed.push(await untilSold(shop, saleId, redis.kill));
        await redis.restart();
        frozen.push(await untilSold(shop, saleId, () => process.kill(redis.pid, 'SIGSTOP')));
        process.kill(redis.pid, 'SIGCONT');
      }
      await until(() => isAdmitted(shop, saleId));
      await shop.audit(saleId);

      const orders = size * ORDERS_PER_REQUEST;
      const ledger = await createPostgresDatabase(url);
      const keys = await fill(ledger.url, orders);
      const large = new Shop(own(await serve(program, ledger.url, redis.url)), SECRETS);
      cleanups.unshift(() => large.close());
      const client = new Redis(redis.url);
      cleanups.unshift(() => client.disconnect());
      const rebuilds: Rebuild[] = [];
      for (let repeat = 0; repeat < repeats; repeat++) rebuilds.push(await rebuild(large, client, keys));

      const of = (figure: keyof Rebuild): number[] => rebuilds.map((run) => run[figure]);
      const figures: Figure[] = [
        { name: 'From killing Redis to the next order', unit: 'ms', runs: killed, aim: 3_000 },
        { name: 'From freezing Redis to the next order', unit: 'ms', runs: frozen, aim: 3_000 },
        { name: `Rebuilding a gate of ${whole(orders)} orders (aim: 30 s for a million)`, unit: 'ms', runs: of('ms') },
        { name: 'Sold meanwhile', unit: 'orders', runs: of('sold') },
        { name: "The longest command in Redis's slow log meanwhile", unit: 'ms', runs: of('longestMs') },
      ];
      return { results: [], figures };
    } finally {
      for (const cleanup of cleanups) await cleanup();
    }
  },
};

function serve(program: Spillway, databaseUrl: string, redisUrl: string): Promise<Server> {
  const env = {
    SPILLWAY_DATABASE_URL: databaseUrl,
    SPILLWAY_REDIS_URL: redisUrl,
    SPILLWAY_ADMIN_KEY: SECRETS.adminKey,
    SPILLWAY_JWT_SECRET: SECRETS.jwtSecret,
  };
  return supervise({
    name: 'serve',
    command: ({ port }) => ({
      program: program.runtime,
      args: [program.script, 'serve'],
      env: { ...env, SPILLWAY_PORT: String(port) },
    }),
    isReady: (log) => /listening/i.test(log),
    url: (port) => `http://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
}

/** Milliseconds from the fault until a buyer who starts just after it holds an order. */
async function untilSold(shop: Shop, saleId: string, fault: () => unknown): Promise<number> {
  await until(() => isAdmitted(shop, saleId));
  const purchase = await newPurchase(shop, saleId);
  const startedAt = performance.now();
  await fault();
  await until(async () => (await send(shop, purchase)) === 'SUCCESS');
  return performance.now() - startedAt;
}

interface Rebuild {
  ms: number;
  sold: number;
  longestMs: number;
}

async function rebuild(shop: Shop, redis: Redis, keys: Keys): Promise<Rebuild> {
  const isReady = async (): Promise<boolean> => (await redis.hexists(keys.sale(LARGE).state, 'ready')) === 1;
  await until(isReady);
  await redis.flushall('ASYNC');
  await redis.slowlog('RESET');
  const startedAt = performance.now();
  let ms: number | undefined;
  let sold = 0;
  const keepBuying = async (): Promise<void> => {
    while (ms === undefined) {
      if ((await send(shop, await newPurchase(shop, LARGE))) === 'SUCCESS') sold++;
      await sleep(RETRY_MS);
    }
  };
  const timing = until(isReady).finally(() => {
    ms = performance.now() - startedAt;
  });
  await Promise.all([timing, ...Array.from({ length: BUYERS_AT_ONCE }, keepBuying)]);
  const slow = (await redis.slowlog('GET', -1)) as [id: number, at: number, microseconds: number][];
  await shop.audit(LARGE);
  return { ms: ms as number, sold, longestMs: slow.reduce((most, entry) => Math.max(most, entry[2]), 0) / 1000 };
}

async function fill(url: string, orders: number): Promise<Keys> {
  const database = await openDatabase({ kind: 'postgres', url });
  try {
    const { id } = await migrate(database);
    const sale = defineOf(LARGE, { paymentWindowSeconds: 7_200 }, [{ sku: SKU, stock: orders + 1_000_000 }]);
    await commitBatch(database, decide, LARGE, [sale]);
    for (let made = 0; made < orders; made += BATCH) {
      // Real ids rise with time. Random ones would scatter the writes over the index.
      const buys = Array.from({ length: Math.min(BATCH, orders - made) }, (_, index) =>
        buyOf(`buyer-${made + index}`, { id: String(made + index).padStart(32, '0'), sku: SKU }, true),
      );
      await commitBatch(database, decide, LARGE, buys);
    }
    return new Keys(id);
  } finally {
    await database.dialect.close();
  }
}

const sign = createSigner({ key: SECRETS.jwtSecret, algorithm: 'HS256', expiresIn: 3_600_000 });

async function newPurchase(shop: Shop, saleId: string): Promise<BuyerRequest> {
  const jwt = sign({ sub: randomBytes(8).toString('hex') });
  const { token } = await post(shop, { method: 'POST', path: '/seckill/token', jwt, body: { saleId } });
  return { method: 'POST', path: '/seckill', jwt, body: { saleId, sku: SKU, token, retry: true } };
}

async function post(shop: Shop, { method, path, jwt, body }: BuyerRequest): Promise<Record<string, unknown>> {
  const headers = { authorization: `Bearer ${jwt}`, 'content-type': 'application/json' };
  const answer = await fetch(shop.url + path, { method, headers, body: JSON.stringify(body) });
  return (await answer.json()) as Record<string, unknown>;
}

const send = async (shop: Shop, purchase: BuyerRequest): Promise<unknown> => (await post(shop, purchase)).status;

/** Only the gate answers `PROCESSING`. */
const isAdmitted = async (shop: Shop, saleId: string): Promise<boolean> =>
  (await send(shop, await newPurchase(shop, saleId))) === 'PROCESSING';

async function until(holds: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + GIVE_UP_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error('The engine did not recover');
    await sleep(RETRY_MS);
  }
}
