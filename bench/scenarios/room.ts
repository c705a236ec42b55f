import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import type { AdminRoom, PublicRoom, RoomPlace } from '../../src/client/index.ts';
import { rankOf } from '../../src/features/room/ranks.ts';
import { measureAloud, type Sample, type Scenario } from '../harness/compare.ts';
import { whole } from '../harness/report.ts';
import { timeAnswers } from '../harness/selling.ts';
import type { Shop } from '../harness/shop.ts';
import { countWork } from '../harness/work.ts';
import type { BuyerRequest } from '../harness/wrk.ts';

const HOUR_MS = 3_600_000;
const MINUTE_MS = 60_000;
const PARTS = 10;
const FEW = 1_000;
const MB_PER_MIB = 2 ** 20 / 1e6;
/** The counts of a burst's last entries are stored within this long. */
const SETTLE_MS = 1_000;

const fromNow = (ms: number): string => new Date(Date.now() + ms).toISOString();

async function putRoom(shop: Shop, startsInMs: number, admitPerMinute: number, id?: string): Promise<string> {
  const saleId = id ?? `room-${randomBytes(4).toString('hex')}`;
  await shop.admin('PUT', `/admin/sales/${saleId}`, {
    title: 'Benchmark',
    startsAt: fromNow(startsInMs),
    endsAt: fromNow(2 * HOUR_MS),
    currency: 'CNY',
    room: { opensAt: fromNow(-HOUR_MS), admitPerMinute },
    items: [{ sku: 'ticket', title: 'Ticket', price: 9900, stock: 1_000 }],
  });
  return saleId;
}

function callsOf(shop: Shop, path: string, saleId: string, buyers: number): BuyerRequest[] {
  return Array.from({ length: buyers }, () => ({
    method: 'POST',
    path,
    jwt: shop.newBuyer(saleId).jwt,
    body: { saleId },
  }));
}

/** Undefined if the call is refused, or its instance is dead. */
async function post<T>(url: string, jwt: string | undefined, body: unknown): Promise<T | undefined> {
  const headers = { authorization: `Bearer ${jwt}`, 'content-type': 'application/json' };
  try {
    const answer = await request(url, { method: 'POST', headers, body: JSON.stringify(body) });
    const json = (await answer.body.json()) as T;
    return answer.statusCode === 200 ? json : undefined;
  } catch {
    return undefined;
  }
}

export const room: Scenario = {
  title: 'Distinct buyers entering a waiting room, beside token calls, on Redis and PostgreSQL',
  unit: 'answers/s',
  size: 1_000_000,
  notes: [
    'It runs once, in tenths, whatever --repeats says. The first half enters before the start, and the second half after it.',
    `After each tenth, a tenth of ${whole(FEW)} buyers enters another room, spread over the same time. The work of the stores is compared between the two.`,
    'Memory is the resident size of the one process. It levels off once the rate limiters are full, at 500,000 buyers.',
  ],
  async run(stage, { size }) {
    const shop = await stage.startSpillway('redis-postgres');
    const part = Math.ceil(size / PARTS);
    const plain = await shop.openSale(1);
    const [warm, crowded, quiet] = [
      await putRoom(shop, HOUR_MS, 60),
      await putRoom(shop, HOUR_MS, 60),
      await putRoom(shop, HOUR_MS, 60),
    ];
    const time = (phase: string, name: string, calls: BuyerRequest[]): Promise<Sample> =>
      measureAloud(phase, { name, measure: () => timeAnswers(shop, calls, '200 -') }, calls.length);
    await time('warm-up', 'Entries', callsOf(shop, '/seckill/room', warm, Math.ceil(part / 2)));
    await time('warm-up', 'Token calls', callsOf(shop, '/seckill/token', plain, Math.ceil(part / 2)));

    const [tokens, entries, memory]: [Sample[], Sample[], number[]] = [[], [], []];
    const work = { many: { sql: 0, redis: 0 }, few: { sql: 0, redis: 0 } };
    for (let done = 1; done <= PARTS; done++) {
      if (done === PARTS / 2 + 1) for (const saleId of [crowded, quiet]) await putRoom(shop, 0, 60, saleId);
      const phase = `${done}/${PARTS}`;
      tokens.push(await time(phase, 'Token calls', callsOf(shop, '/seckill/token', plain, part)));
      const calls = callsOf(shop, '/seckill/room', crowded, part);
      const burstMs = await countWork(stage, shop, work.many, async () => {
        const startedAt = performance.now();
        entries.push(await time(phase, 'Entries', calls));
        const tookMs = performance.now() - startedAt;
        await sleep(SETTLE_MS);
        return tookMs;
      });
      await countWork(stage, shop, work.few, async () => {
        const few = callsOf(shop, '/seckill/room', quiet, FEW / PARTS);
        const enter = async ({ path, jwt, body }: BuyerRequest, index: number): Promise<void> => {
          await sleep((burstMs * index) / few.length);
          if (!(await post(shop.url + path, jwt, body))) throw new Error('An entry was refused');
        };
        await Promise.all([...few.map(enter), sleep(burstMs + SETTLE_MS)]);
      });
      memory.push((await shop.residentMiB()) * MB_PER_MIB);
    }
    const { entered } = await shop.admin<AdminRoom>('GET', `/admin/sales/${crowded}/room`);
    const growth = (memory.at(-1) ?? 0) / (memory[PARTS / 2] ?? 1) - 1;
    const many = whole(part * PARTS);
    return {
      results: [
        { id: 'tokens', name: 'Token calls', size: part, samples: tokens },
        { id: 'entries', name: 'Entries', against: 'tokens', target: 1, size: part, samples: entries },
      ],
      figures: [
        { name: 'Memory after each tenth', unit: 'MB', runs: memory },
        { name: 'Growth of memory over the last four tenths', unit: '%', runs: [100 * growth], aim: 10 },
        { name: `SQL calls for ${whole(FEW)} buyers`, unit: 'calls', runs: [work.few.sql] },
        { name: `SQL calls for ${many} buyers`, unit: 'calls', runs: [work.many.sql], aim: work.few.sql },
        { name: `Redis commands for ${whole(FEW)} buyers`, unit: 'calls', runs: [work.few.redis] },
        { name: `Redis commands for ${many} buyers`, unit: 'calls', runs: [work.many.redis], aim: work.few.redis },
        { name: "Error of the room's count", unit: '%', runs: [100 * Math.abs(entered / (part * PARTS) - 1)], aim: 10 },
      ],
    };
  },
};

const KILL_AT_MS = 20_000;

export const roomPace: Scenario = {
  title: "A waiting room's real admissions over one minute, while its scheduler and a gateway are killed",
  unit: 'admissions',
  size: 1_200,
  notes: [
    'It runs once. --size is the pace, and four times as many buyers enter, each at both gateways. Half of them walk away.',
    `After ${KILL_AT_MS / 1_000} s, the process with the only scheduler and one of the gateways gets SIGKILL, and another is started.`,
    'The room is read once a second, as through a cache. A buyer whose turn has come fetches a token within the next second.',
  ],
  async run(stage, { size: pace }) {
    const stores = await stage.createStores('redis-postgres');
    const shop = await stage.shopOf(await stage.serve(stores, ['catalog', 'gateway', 'admin', 'worker']), stores);
    const startSecond = async () => (await stage.serve(stores, ['gateway', 'scheduler'])).server;
    const saleId = await putRoom(shop, HOUR_MS, pace);
    let second = await startSecond();
    const stayers: { buyerId: string; jwt: string; pass: string; rank: number }[] = [];
    for (let buyer = 0; buyer < 4 * pace; buyer++) {
      const { buyerId, jwt } = shop.newBuyer(saleId);
      const [place] = await Promise.all(
        [shop, second].map(({ url }) => post<RoomPlace>(`${url}/seckill/room`, jwt, { saleId })),
      );
      if (place === undefined) throw new Error('An entry was refused');
      if (buyer % 2 === 0) stayers.push({ buyerId, jwt, pass: place.pass, rank: 0 });
    }
    const startsAt = Date.now() + 2_000;
    await putRoom(shop, startsAt - Date.now(), pace, saleId);
    await sleep(startsAt - Date.now() + 100);
    const { seed } = await shop.admin<AdminRoom>('GET', `/admin/sales/${saleId}/room`);
    if (seed === null) throw new Error('The seed was not published at the start');
    for (const buyer of stayers) buyer.rank = rankOf(seed, buyer.buyerId, -1).rank;

    let [admitted, sentBack, awayMs] = [0, 0, 0];
    const come = async ({ jwt, pass }: (typeof stayers)[number]): Promise<void> => {
      await sleep(Math.random() * 1_000);
      const tokenAt = (url: string): Promise<unknown> => post(`${url}/seckill/token`, jwt, { saleId, pass });
      const got = (await tokenAt(second.url)) ?? (await tokenAt(shop.url));
      if (got && Date.now() < startsAt + MINUTE_MS) admitted++;
      if (!got || !(await tokenAt(shop.url))) sentBack++;
    };
    const underWay: Promise<void>[] = [
      sleep(KILL_AT_MS).then(async () => {
        const killedAt = performance.now();
        await second.stop();
        second = await startSecond();
        awayMs = performance.now() - killedAt;
      }),
    ];
    for (let passed = 0; Date.now() < startsAt + MINUTE_MS; await sleep(1_000)) {
      const { frontier } = await shop.admin<PublicRoom>('GET', `/seckill/sales/${saleId}/room`);
      if (frontier < passed) throw new Error('The frontier went back');
      underWay.push(...stayers.filter(({ rank }) => rank >= passed && rank < frontier).map(come));
      passed = frontier;
    }
    await Promise.all(underWay);
    return {
      results: [],
      figures: [
        { name: `Admitted in the first minute, at a pace of ${whole(pace)}`, unit: 'buyers', runs: [admitted] },
        { name: 'Distance from the pace', unit: '%', runs: [100 * Math.abs(admitted / pace - 1)], aim: 15 },
        { name: 'Time without a scheduler', unit: 's', runs: [awayMs / 1_000] },
        { name: 'Refused after their turn had come', unit: 'buyers', runs: [sentBack], aim: 0 },
      ],
    };
  },
};
