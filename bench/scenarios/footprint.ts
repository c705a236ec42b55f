import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { Figure, Scenario } from '../harness/compare.ts';
import { LUA_NOTE, type LuaTimes, watchLua } from '../harness/lua.ts';
import { whole } from '../harness/report.ts';
import { ledgerOf, openSoldOut, sellOut, timeOrders, turnAway } from '../harness/selling.ts';
import type { Shop } from '../harness/shop.ts';
import { openSockets } from '../harness/sockets.ts';
import type { Stage } from '../harness/stage.ts';

/** The counters last up to two windows, of 10 s by default. */
const RATE_WINDOW_LIMIT_MS = 60_000;
const BUYERS_PER_SOCKET = 3;

export const footprint: Scenario = {
  title: 'What Spillway takes of Redis and of memory, on Redis and PostgreSQL',
  unit: '',
  size: 30_000,
  notes: [
    LUA_NOTE,
    "Redis bytes are the growth of MEMORY USAGE over all keys, once the rate counters have expired. Buyers' ids are about 27 bytes.",
    "Memory for a socket is the growth of a new engine's resident size, without the kernel's buffers.",
  ],
  async run(stage, { size, repeats }) {
    const { redis } = stage;
    const shop = await stage.startSpillway('redis-postgres');
    const soldOut = await openSoldOut(shop);
    await sellOut(shop, size);
    const before = await bytesHeld(redis, soldOut);

    const lua: LuaTimes[] = [];
    let winners = 0;
    for (let repeat = 0; repeat < repeats; repeat++) {
      const saleId = await shop.openSale(size);
      lua.push(await timeLua(redis, shop, saleId, size));
      winners += await shop.countOrders(saleId);
    }
    const losers = size - (await turnAway(shop, soldOut, size)).shed;
    // Here, because the rate window passes meanwhile.
    const socket = await measureSockets(stage, Math.ceil(size / BUYERS_PER_SOCKET));
    await untilRatesExpire(redis);
    const after = await bytesHeld(redis, soldOut);

    const figures: Figure[] = [
      { name: 'A Lua call at full speed, p99', unit: 'ms', runs: lua.map((run) => run.p99Ms), aim: 5 },
      { name: 'The longest Lua call', unit: 'ms', runs: lua.map((run) => run.longestMs) },
      { name: 'Redis, for each winner', unit: 'bytes', runs: [(after.rest - before.rest) / winners], aim: 400 },
      { name: 'Redis, for each loser', unit: 'bytes', runs: [(after.sale - before.sale) / losers], aim: 0 },
      socket,
    ];
    return { results: [], figures };
  },
};

async function timeLua(redis: Redis, shop: Shop, saleId: string, buyers: number): Promise<LuaTimes> {
  const purchases = await shop.preparePurchases(saleId, buyers);
  const ledger = ledgerOf(shop, saleId);
  const luaTimes = await watchLua(redis);
  // The audit's own scripts are no part of the load, so it comes after the log is read.
  await timeOrders(shop, purchases, { ...ledger, audit: async () => {} });
  const times = await luaTimes();
  await ledger.audit();
  return times;
}

const isRateCounter = (key: string): boolean => /:attempts\d$/.test(key);

/** The bytes in one sale's keys and in all the others. Rate counters are left out: see `untilRatesExpire`. */
async function bytesHeld(redis: Redis, saleId: string): Promise<{ sale: number; rest: number }> {
  const bytes = { sale: 0, rest: 0 };
  for (const key of await redis.keys('*')) {
    if (isRateCounter(key)) continue;
    bytes[key.includes(saleId) ? 'sale' : 'rest'] += Number(await redis.memory('USAGE', key, 'SAMPLES', 0));
  }
  return bytes;
}

async function untilRatesExpire(redis: Redis): Promise<void> {
  const deadline = Date.now() + RATE_WINDOW_LIMIT_MS;
  while ((await redis.keys('*')).some(isRateCounter)) {
    if (Date.now() > deadline) throw new Error('The rate counters did not expire');
    await sleep(250);
  }
}

/** On an engine of its own: one that has been under load has spare heap, in which sockets would seem free. */
async function measureSockets(stage: Stage, count: number): Promise<Figure> {
  const shop = await stage.startSpillway('redis-postgres');
  const saleId = await shop.openSale(1);
  const open = async (buyers: number) => {
    const jwts = Array.from({ length: buyers }, () => shop.newBuyer(saleId).jwt);
    const sockets = await openSockets(shop.url, saleId, jwts);
    stage.defer(sockets.close);
    return sockets;
  };
  await open(Math.ceil(count / 5));
  const before = await shop.residentMiB();
  const sockets = await open(count);
  const bytes = ((await shop.residentMiB()) - before) * 2 ** 20;
  if (sockets.countOpen() !== count) throw new Error(`Only ${sockets.countOpen()} of ${count} sockets stayed open`);
  await shop.audit(saleId);
  return { name: `Memory for each of ${whole(count)} open sockets`, unit: 'KB', runs: [bytes / 1000 / count], aim: 20 };
}
