// @module-tag slow
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { readDowntime } from '../../src/features/expiry/downtime.ts';
import { bodyOf, eventually, expectProblem, uniqueId } from '../support/api.ts';
import { admit, FRONT_ONLY, faultSuite, keysOf, redisAt } from '../support/faults.ts';
import { checkoutOf } from '../support/orders.ts';
import { startProxy } from '../support/proxy.ts';
import { eachSetup } from '../support/setups.ts';

const WORKER = { SPILLWAY_ROLES: 'worker' };

eachSetup(
  'when the link to the database drops bytes',
  ({ start, env }) => {
    it('answers payments busy, replaces the dead connections, and does not count the time against an order', async () => {
      const proxy = await startProxy(env.SPILLWAY_DATABASE_URL as string);
      const { api } = await start({ SPILLWAY_DATABASE_URL: proxy.url, SPILLWAY_ROLES: 'admin' });
      const healthy = await start({ SPILLWAY_ROLES: 'gateway,worker,scheduler' });
      const sale = await api.createSale({ paymentWindowSeconds: 1, paymentGraceSeconds: 2 });
      const [paid, unpaid] = await Promise.all([1, 2].map(() => healthy.api.buyer().order(sale)));
      const shop = checkoutOf(api);

      proxy.blackHole();
      proxy.heal();
      expectProblem(await shop.pay(paid), 503, 'busy');
      await eventually(async () => bodyOf(await shop.pay(paid, { paymentId: paid.id })));
      await shop.expired(unpaid);

      const { database } = healthy.app.parts;
      const [from, to] = (await readDowntime(database)).outages.find(([, end]) => end > Date.parse(unpaid.createdAt));
      const journal = await database.read((db) =>
        db.selectFrom('spillway_sales').select('changed_at').where('id', '=', sale.id).executeTakeFirst(),
      );
      const madeAt = Date.parse(unpaid.createdAt);
      expect(journal.changed_at).toBeGreaterThanOrEqual(madeAt + 3_000 + to - Math.max(from, madeAt));
      expect(await shop.read(paid)).toMatchObject({ status: 'PAID', version: 2 });
    });
  },
  { only: ['redis+postgres', 'redis+mariadb'], autostart: false },
);

faultSuite('a worker and its database', ({ start, env }) => {
  async function connect() {
    const client = new pg.Client(env.SPILLWAY_DATABASE_URL);
    await client.connect();
    onTestFinished(() => client.end());
    return client;
  }

  const pendingOf = async (redis, stream: string) =>
    (await redis.xpending(stream, 'workers', '-', '+', 100)).map(([, , idleMs, deliveries]) => ({
      idleMs,
      deliveries,
    }));

  it('gives back its messages and takes no more while it is cut off, and sale pages stay ready', async () => {
    const front = await start(FRONT_ONLY);
    const sale = await front.api.createSale();
    const proxy = await startProxy(env.SPILLWAY_DATABASE_URL as string);
    const { api } = await start({ SPILLWAY_DATABASE_URL: proxy.url, SPILLWAY_ROLES: 'catalog,worker' });
    const pages = await start({ SPILLWAY_DATABASE_URL: proxy.url, SPILLWAY_ROLES: 'catalog' });
    await front.api.buyer().order(sale);
    const [redis, { stream }] = [redisAt(env.SPILLWAY_REDIS_URL), keysOf(front, sale)];

    proxy.blackHole();
    const held = await admit(front.api, sale);
    await eventually(async () => expectProblem(await api.get('/readyz'), 503, 'busy'));
    const later = await admit(front.api, sale);
    await eventually(async () => expect(bodyOf(await pages.api.get('/readyz')).database).toBe('down'));
    bodyOf(await api.get('/readyz?role=catalog'));
    bodyOf(await pages.api.get(`/seckill/sales/${sale.id}`));
    const pending = await pendingOf(redis, stream);
    expect(pending.length).toBeLessThanOrEqual(1);
    for (const { idleMs } of pending) expect(idleMs).toBeGreaterThanOrEqual(3_000);

    const healthy = await start(WORKER);
    for (const { result } of [held, later]) expect(await result()).toMatchObject({ status: 'SUCCESS' });
    await healthy.stop();
    proxy.heal();
    await front.api.buyer().order(sale);
    await front.api.cleanAudit(sale);
  });

  it('keeps its messages from other workers while a commit is slow', async () => {
    const front = await start(FRONT_ONLY);
    const sale = await front.api.createSale();
    await Promise.all([start(WORKER), start(WORKER)]);
    const [redis, { stream }] = [redisAt(env.SPILLWAY_REDIS_URL), keysOf(front, sale)];
    const locker = await connect();
    await locker.query(`begin; select 1 from spillway_sales where id = '${sale.id}' for update`);
    const waiting = await admit(front.api, sale);
    // Long enough for both workers to have looked for old messages.
    await eventually(async () =>
      expect(Math.max(...(await front.app.parts.queue.backlog()).agesMs)).toBeGreaterThan(5_200),
    );
    expect(await pendingOf(redis, stream)).toMatchObject([{ deliveries: 1 }]);
    await locker.query('commit');
    expect(await waiting.result()).toMatchObject({ status: 'SUCCESS' });
  });

  it('fails nobody when a grant is lost, admits no more, and makes the orders once it is back', async () => {
    const front = await start(FRONT_ONLY);
    const sale = await front.api.createSale();
    const owner = await connect();
    const url = new URL(env.SPILLWAY_DATABASE_URL as string);
    const role = uniqueId('shop').replace('-', '_');
    url.username = role;
    await owner.query(`create role ${role} login; grant all on all tables in schema public to ${role};
      revoke insert on spillway_holdings from ${role}`);
    onTestFinished(async () => void (await owner.query(`drop owned by ${role}; drop role ${role}`)));
    const winners = await Promise.all([1, 2, 3].map(() => admit(front.api, sale)));

    const { api, stop } = await start({ SPILLWAY_DATABASE_URL: url.href });
    await eventually(async () => expectProblem(await api.get('/readyz'), 503, 'busy'));
    expect((await api.admin('GET', '/metrics')).body).toMatch(/spillway_breaker_open\{dependency="ledger"\} 1/);
    expectProblem(await api.buyer().buy(sale), 503, 'busy');
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/pause`));

    await owner.query(`grant insert on spillway_holdings to ${role}`);
    for (const { result } of winners) expect(await result()).toMatchObject({ status: 'SUCCESS' });
    bodyOf(await api.get('/readyz'));
    expect(bodyOf(await api.admin('GET', '/admin/dead-letters')).deadLetters).toEqual([]);
    await stop();
  });
});
