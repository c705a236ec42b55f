import { expect, it } from 'vitest';
import { shardOf } from '../../../../src/platform/redis/keys.ts';
import type { Deployment } from '../../../support/setups.ts';
import { admit, expectOrders, latch, patiently, type QueueServer, readJson, startGateway } from './support.ts';

export function deliveryTests(deployment: Deployment) {
  it('hands over several messages at once, and counts them as backlog until they are done', async () => {
    const { api, queue, work, drained } = await startGateway(deployment);
    const sale = await api.createSale();
    const ids = await admit(api, sale, 1);
    expect((await queue.backlog()).messages).toBe(1);

    const inFlight: string[] = [];
    const held = latch();
    const worker = work(({ requests }) => {
      inFlight.push(...requests.map(({ id }) => id));
      return held.opened;
    });
    try {
      await patiently(() => expect(inFlight).toContain(ids[0]));
      const since = performance.now();
      ids.push(...(await admit(api, sale, 1)));
      await patiently(() => expect(inFlight).toContain(ids[1]));
      await patiently(async () => expect((await queue.backlog()).messages).toBe(2));
      const waitedMs = Math.floor(performance.now() - since);
      const { agesMs } = await queue.backlog();
      expect(agesMs[shardOf(sale.id)]).toBeGreaterThanOrEqual(waitedMs);
      expect(agesMs.filter((ageMs) => ageMs > 0)).toHaveLength(1);
      held.open();
      await expectOrders(api, sale, ids);
      await drained();
    } finally {
      held.open();
      await worker.stop();
    }
  });

  it('brings a message again after its handler has rejected it, even if later ones are done', async () => {
    const { api, work, drained } = await startGateway(deployment);
    const sale = await api.createSale();
    const [first] = await admit(api, sale, 1);
    let rejections = 0;
    const choosy = work(({ requests }) => {
      if (!requests.some(({ id }) => id === first)) return;
      rejections++;
      throw new Error('not now');
    });
    let later: string[] = [];
    try {
      await patiently(() => expect(rejections).toBeGreaterThan(0));
      later = await admit(api, sale, 1);
      await expectOrders(api, sale, later);
      await patiently(() => expect(rejections).toBeGreaterThan(1));
    } finally {
      await choosy.stop();
    }

    const next = work();
    try {
      await expectOrders(api, sale, [first, ...later]);
      await drained();
    } finally {
      await next.stop();
    }
  });

  it('compensates a reservation whose message is lost, and does not count it as backlog for ever', async () => {
    const { api, queue, redis, keysOf, drained } = await startGateway(deployment);
    const sale = await api.createSale();
    const ids = await admit(api, sale, 1);
    const { stream, relayed } = keysOf(sale);
    const [[messageId]] = await redis.xrange(stream, '-', '+');
    await redis.xdel(stream, messageId);
    if (deployment.env.SPILLWAY_QUEUE_URL) {
      // All that is left of a record that the broker acknowledged and then lost.
      await redis.zadd(relayed, Number.parseInt(messageId, 10), messageId);
      expect((await queue.backlog()).messages).toBe(1);
    }

    await deployment.start({ SPILLWAY_ROLES: 'worker,scheduler' });
    await expectOrders(api, sale, ids);
    await drained();
    await api.cleanAudit(sale);
  });
}

export function relayTests(deployment: Deployment, server: () => QueueServer) {
  it('ignores a record that is unsigned, or was changed after it was signed', async () => {
    const { api, app } = await deployment.start({ SPILLWAY_ROLES: 'gateway,admin,worker' });
    const sale = await api.createSale();
    const ids = await admit(api, sale, 1);
    await expectOrders(api, sale, ids);
    const real = (await server().read('orders')).find((value) => value.includes(ids[0]));
    const changed = real.replace(ids[0], 'f'.repeat(32)).replace(/"buyerId":"[^"]*"/, '"buyerId":"mallory"');
    for (const value of [changed, JSON.stringify({ ...JSON.parse(changed), signature: undefined })])
      await app.parts.broker.send('orders', { shard: shardOf(sale.id), key: sale.id, value });
    ids.push(...(await admit(api, sale, 1)));
    await expectOrders(api, sale, ids);
  });

  it('lets no probe clear the backlog while an earlier record is still in hand', async () => {
    const { api, redis, keysOf, work, drained } = await startGateway(deployment);
    const sale = await api.createSale();
    const { relayed } = keysOf(sale);
    const probes = async () =>
      (await readJson(server(), 'orders')).filter(({ probe }) => probe?.shard === shardOf(sale.id)).length;
    const inFlight: string[] = [];
    const held = latch();
    const worker = work(({ requests }) => {
      inFlight.push(...requests.map(({ id }) => id));
      return held.opened;
    });
    try {
      const [first] = await admit(api, sale, 1);
      await patiently(() => expect(inFlight).toContain(first));
      const earlier = await probes();
      await redis.zadd(relayed, Date.now() - 5_000, 'lost');
      await patiently(async () => expect(await probes()).toBeGreaterThan(earlier));
      const [afterProbe] = await admit(api, sale, 1);
      await patiently(() => expect(inFlight).toContain(afterProbe));
      expect(await redis.zcard(relayed)).toBe(3);
      held.open();
      await drained();
    } finally {
      held.open();
      await worker.stop();
    }
  });
}
