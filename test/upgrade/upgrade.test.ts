// @module-tag slow
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { inLine } from '../features/line/calls.ts';
import { type Api, bodyOf, eventually, type Json, type Sale } from '../support/api.ts';
import { spawnEngine, startEngine } from '../support/engine.ts';
import { emptyStore, KINDS } from '../support/ledgers.ts';
import { checkoutOf } from '../support/orders.ts';
import { launch, tempFolder } from '../support/program.ts';
import { startReceiver } from '../support/receiver.ts';
import { buildCommit, RELEASED } from '../support/released.ts';
import { describeWith, sharedRedisUrl } from '../support/shared.ts';
import * as data from './released-data.ts';
import { setUpShop } from './released-programs.ts';

/** A buyer's id and a path, or only a path for an admin call. */
type Question = [path: string, buyerId?: string];

async function questionsAbout(api: Api, sale: Sale): Promise<Question[]> {
  const admin = `/admin/sales/${sale.id}`;
  const orders = await api.orders(sale);
  return [
    ...['', '/orders', '/orders.csv', '/totals', '/events'].map((path) => [admin + path]),
    [`/seckill/sales/${sale.id}`],
    ...orders.flatMap(({ id, buyerId }) => [
      [`/admin/orders/${id}`],
      [`/seckill/orders?saleId=${sale.id}`, buyerId],
      [`/seckill/result/poll?saleId=${sale.id}&requestId=${id}`, buyerId],
    ]),
  ];
}

/** The answers by question, without the time and the cursors. A CSV becomes objects, so that it may gain columns. */
async function ask(api: Api, questions: Question[]) {
  const answers = {};
  // One at a time, because an instance runs only four exports at once.
  for (const [path, buyerId] of questions) {
    const body = bodyOf(await (buyerId ? api.buyer(buyerId).send('GET', path) : api.admin('GET', path)));
    const text = JSON.stringify(path.endsWith('.csv') ? parseCsv(body) : body);
    const answer = JSON.parse(text, (name, value) => (name === 'serverTime' || name === 'next' ? undefined : value));
    answers[`${path} ${buyerId ?? ''}`] = answer;
  }
  return answers;
}

/** No value in this test has a comma. */
function parseCsv(text: string) {
  const [headings, ...rows] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return rows.map((row) => Object.fromEntries(headings.map((heading, at) => [heading, row[at]])));
}

for (const kind of KINDS) {
  describeWith(kind === 'sqlite' ? ['redis'] : ['redis', kind], `an upgrade from the release (${kind})`, () => {
    it('opens all that the released build stored, and serves its programs', async () => {
      const released = await buildCommit(RELEASED);
      const { config, drop } = await emptyStore(kind);
      onTestFinished(drop);
      const folder = tempFolder();
      const env = {
        SPILLWAY_REDIS_URL: sharedRedisUrl(),
        SPILLWAY_DATA_DIR: config.kind === 'sqlite' ? config.dataDir : folder,
        SPILLWAY_DATABASE_URL: config.kind === 'sqlite' ? undefined : config.url,
      };
      const redis = new Redis(sharedRedisUrl());
      onTestFinished(() => redis.disconnect());
      const startReleased = async (roles?: string) => {
        const instance = await spawnEngine(
          { ...env, SPILLWAY_ROLES: roles },
          { program: join(released, 'dist/cli/main.js'), runtime: 'node' },
        );
        onTestFinished(async () => void (await instance.kill()));
        return instance;
      };

      // The released build, with all its roles. The webhook's endpoint accepts one event, and then fails.
      const first = await startReleased();
      const receiver = await startReceiver(() => (receiver.accepted.length === 0 ? 204 : 500));
      await receiver.register(first.api, { events: ['order.cancelled'] });
      const [{ sale, orders }, failure, waitlist, openDraw, heldDraw, busySale] = await Promise.all([
        data.storeOrders(first.api),
        data.storeFailure(first.api, redis),
        data.storeWaitlist(first.api),
        data.storeOpenDraw(first.api),
        data.storeHeldDraw(first.api),
        first.api.createSale({ stock: 3 }),
      ]);
      const { key } = (await first.api.admin('POST', '/admin/keys', { name: 'till', scope: 'orders' })).body;
      bodyOf(
        await first.api.admin('PATCH', '/admin/settings', {
          corsOrigins: ['https://shop.example'],
          blockedBuyers: ['bot 2', 'bot1'],
          blockedRanges: ['203.0.113.0/24'],
        }),
      );
      await eventually(async () => {
        const { deliveries } = bodyOf(await first.api.admin('GET', receiver.path));
        expect(deliveries).toMatchObject({ new: 0, retrying: 1 });
      });
      const visitShop = await setUpShop(released, first.url);
      expect(await first.stop()).toBe(0);

      // Without a worker or a scheduler, requests stay pending and a new event stays in the journal.
      const last = await startReleased('catalog,gateway,admin');
      bodyOf(await checkoutOf(last.api).cancel(orders.lastMinute));
      // If the gate missed that commit, only another one brings it up to date here, and polls are answered from it.
      await eventually(async () => {
        for (const step of ['pause', 'resume']) bodyOf(await last.api.admin('POST', `/admin/sales/${sale.id}/${step}`));
        const { buyerId, id } = orders.lastMinute;
        expect(bodyOf(await last.api.buyer(buyerId).poll(sale, id)).order.status).toBe('CANCELLED');
      });
      const pending = await data.storePending(last.api, redis, busySale);
      const unspent = await last.api.buyer('patient').token(sale);
      const feed = `/admin/sales/${sale.id}/events`;
      const { next: cursor } = bodyOf(await last.api.admin('GET', `${feed}?limit=3`));
      const lines = [waitlist.sale, openDraw.sale, heldDraw.sale];
      const sales = [sale, failure.sale, ...lines];
      const questions: Question[] = [
        ...(await Promise.all(sales.map((each) => questionsAbout(last.api, each)))).flat(),
        ...lines.flatMap(({ id }) => ['bob', 'cy', 'dee'].map((buyerId) => [`/seckill/line?saleId=${id}`, buyerId])),
        [`/seckill/result/poll?saleId=${failure.sale.id}&requestId=${failure.requestId}`, 'unlucky'],
        [`/admin/requests/${failure.requestId}`],
        [`${feed}?cursor=${encodeURIComponent(cursor)}`],
        ['/admin/orders?paymentId=payment-1'],
        ['/seckill/sales'],
        ['/admin/keys'],
        ['/admin/settings'],
        ['/admin/webhooks'],
      ];
      const answers = await ask(last.api, questions);
      const proofPath = `/seckill/sales/${heldDraw.sale.id}/draw`;
      const readProof = async (url: string) => (await fetch(url + proofPath)).text();
      const proof = await readProof(last.url);
      const oldKeys = `${(await data.releasedShard(redis, sale)).replace(/\{.*/, '')}{*`;
      expect(await last.stop()).toBe(0);

      // This build.
      const { api, url, stop } = await startEngine(env);
      onTestFinished(stop);
      expect(await api.buyer('newcomer').purchase(busySale)).toMatchObject({ code: 'sold_out' });
      for (const { buyerId, requestId } of pending) {
        const order = { id: requestId, buyerId, status: 'UNPAID', channel: 'app' };
        expect(bodyOf(await api.buyer(buyerId).poll(busySale, requestId))).toMatchObject({ status: 'SUCCESS', order });
      }
      expect(await redis.keys(oldKeys)).toEqual([]);
      expect(await ask(api, questions)).toMatchObject(answers);
      const listed = async (query: string) => bodyOf(await api.admin('GET', `/admin/sales?${query}`)).sales;
      const { startsAt } = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`));
      expect(await listed(`to=${startsAt}`)).not.toContainEqual(expect.objectContaining({ id: sale.id }));
      const justAfter = new Date(Date.parse(startsAt) + 1).toISOString();
      expect(await listed(`to=${justAfter}`)).toContainEqual(expect.objectContaining({ id: sale.id }));

      for (const { id, buyerId, token } of Object.values<Json>(orders)) {
        expect(await api.buyer(buyerId).order(sale, { token, quantity: 2, retry: true })).toMatchObject({ id });
      }
      expect(await api.buyer(orders.paid.buyerId).purchase(sale)).toMatchObject({ code: 'limit_reached' });
      expect(await api.buyer('patient').order(sale, { token: unspent.token })).toMatchObject({ id: unspent.requestId });
      const payment = { bearer: key, body: { paymentId: 'payment-2' } };
      expect(bodyOf(await api.call('POST', `/admin/orders/${orders.unpaid.id}/pay`, payment)).status).toBe('PAID');

      receiver.respond = () => 204;
      await api.admin('POST', `${receiver.path}/failures/replay`);
      const cancelled = [orders.cancelled, orders.refundDue, orders.lastMinute].map(({ id }) => id);
      expect((await receiver.waitFor(3)).map(({ body }) => body.data.id).sort()).toEqual(cancelled.sort());
      expect(receiver.accepted.filter(({ id }) => id === receiver.accepted[0].id)).toHaveLength(1);

      bodyOf(await checkoutOf(api).cancel(waitlist.order));
      await inLine(api, waitlist.sale, 'bob').served();
      expect(await inLine(api, openDraw.sale, 'eve').join()).toMatchObject({ status: 'ENTERED' });

      expect(await readProof(url)).toBe(proof);
      writeFileSync(join(folder, 'proof.jsonl'), proof);
      writeFileSync(join(folder, 'place.json'), JSON.stringify(heldDraw.place));
      const verify = launch(['draw', 'verify', 'proof.jsonl', '--receipt', 'place.json'], { cwd: folder });
      expect(await verify.exited).toMatchObject({ code: 0 });

      await visitShop(url);
      for (const each of [...sales, busySale]) await api.cleanAudit(each);
      await eventually(async () => expect(await redis.keys(`spillway:*:v*:sale:${sale.id}:state`)).toHaveLength(1));
    });
  });
}
