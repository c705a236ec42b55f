import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, tally } from '../../support/api.ts';
import {
  admit,
  backOnGate,
  configure,
  FRONT_ONLY,
  faultSuite,
  NO_WORKER,
  ownRedis,
  QUICK_BREAKER,
  redisAt,
} from '../../support/faults.ts';
import { startProxy } from '../../support/proxy.ts';

const SOLD_DIRECT = { status: 200, body: { status: 'SUCCESS' } };

faultSuite('when Redis fails', ({ start, env }) => {
  it('starts without it, and takes it up when it comes', { tags: 'slow' }, async () => {
    const redis = await ownRedis();
    await redis.kill();
    const engine = await start({ SPILLWAY_REDIS_URL: redis.url });
    const { api } = engine;
    await configure(api, QUICK_BREAKER);
    const sale = await api.createSale({ stock: 2 });
    expect(bodyOf(await api.get('/readyz')).redis).toBe('down');
    expect(await api.buyer().buy(sale)).toMatchObject(SOLD_DIRECT);
    await redis.restart();
    await backOnGate(engine, sale);
    expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
  });

  it.for(['killed', 'frozen'])('sells and answers polls while it is %s, and goes back to it', async (fault) => {
    const redis = await ownRedis();
    const engine = await start({ SPILLWAY_REDIS_URL: redis.url });
    const { api } = engine;
    await configure(api, QUICK_BREAKER);
    const sale = await api.createSale({ stock: 5 });
    const buyer = api.buyer();
    const { id } = await buyer.order(sale);

    if (fault === 'killed') await redis.kill();
    else process.kill(redis.pid, 'SIGSTOP');
    expect(await api.buyer().buy(sale)).toMatchObject(SOLD_DIRECT);
    expect(await buyer.poll(sale, id)).toMatchObject(SOLD_DIRECT);
    expectProblem(await buyer.poll(sale, (await buyer.token(sale)).requestId), 503, 'busy');
    expectProblem(await buyer.buy(sale), 409, 'limit_reached');
    expect((await api.audit(sale)).findings).toMatchObject([{ code: 'gate_unreachable' }]);

    if (fault === 'killed') await redis.restart();
    else process.kill(redis.pid, 'SIGCONT');
    await backOnGate(engine, sale);
    const rest = await Promise.all(Array.from({ length: 4 }, () => api.buyer().purchase(sale)));
    expect(tally(rest)).toEqual({ SUCCESS: 2, sold_out: 2 });
  });

  it('sells while it is full, opens the breaker for as long as is set, and goes back to it', async () => {
    const { url } = await ownRedis();
    const engine = await start({ SPILLWAY_REDIS_URL: url });
    const { api, app } = engine;
    await configure(api, { breaker: { errorPercent: 20, openSeconds: 600 } });
    const sale = await api.createSale({ stock: 6 });
    const redis = redisAt(url);
    await redis.config('SET', 'maxmemory', '1');
    for (let count = 0; count < 5; count++) expect(await api.buyer().buy(sale)).toMatchObject(SOLD_DIRECT);
    expect(app.parts.gate?.breaker.open).toBe(true);
    const buyer = api.buyer();
    expectProblem(await buyer.poll(sale, (await buyer.token(sale)).requestId), 404, 'unknown_request');

    await redis.config('SET', 'maxmemory', '0');
    await configure(api, QUICK_BREAKER);
    await backOnGate(engine, sale);
  });

  it('does not refuse the retry of an admitted request while it is full', async () => {
    const { url } = await ownRedis();
    const { api } = await start({ SPILLWAY_REDIS_URL: url, ...NO_WORKER });
    const sale = await api.createSale();
    const { buyer, token } = await admit(api, sale);
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/pause`));
    await redisAt(url).config('SET', 'maxmemory', '1');
    expect(await buyer.buy(sale, { token, retry: true })).toMatchObject({ status: 202 });
  });

  it('makes one order of a request that was admitted unheard', async () => {
    const proxy = await startProxy(env.SPILLWAY_REDIS_URL as string);
    const { api } = await start({ SPILLWAY_REDIS_URL: proxy.url, ...FRONT_ONLY });
    const sale = await api.createSale();
    const buyer = api.buyer();
    proxy.dropReplies(buyer.id);
    expect(await buyer.buy(sale)).toMatchObject(SOLD_DIRECT);
    expect(proxy.dropped()).toBe(1);
    const other = await start();
    await eventually(async () => expect((await other.app.parts.queue?.backlog())?.messages).toBe(0));
    await other.api.cleanAudit(sale);
    expect(await api.orders(sale)).toHaveLength(1);
  });

  it('has two schedulers rebuild a flushed gate under traffic, and sells exactly the stock', {
    tags: 'slow',
  }, async () => {
    const { url } = await ownRedis();
    const engines = [await start({ SPILLWAY_REDIS_URL: url }), await start({ SPILLWAY_REDIS_URL: url })];
    const [{ api }] = engines;
    const sale = await api.createSale({ stock: 121 });
    const redis = redisAt(url);
    // One at a time at first, so that the journal is longer than a committer would replay.
    for (let count = 0; count < 60; count++) await api.updateSale(sale, { title: `Edit ${count}` });
    const purchase = async (index: number) => {
      const buyer = engines[index % 2].api.buyer();
      const { token } = await buyer.token(sale);
      if (index % 40 === 20) await redis.flushall();
      await eventually(async () => expect((await buyer.buy(sale, { token, retry: true })).body.status).toBe('SUCCESS'));
    };
    await Promise.all(
      Array.from({ length: 10 }, async (_, lane) => {
        for (let index = lane; index < 120; index += 10) await purchase(index);
      }),
    );
    await backOnGate(engines[0], sale);
    expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: 121 });
  });
});
