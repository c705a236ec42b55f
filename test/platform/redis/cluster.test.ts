// @module-tag slow
import { expect, it, onTestFinished } from 'vitest';
import { createRedis, isUsable } from '../../../src/platform/redis/connection.ts';
import { SHARDS, shardOf } from '../../../src/platform/redis/keys.ts';
import { eventually } from '../../support/api.ts';
import { RACE_TIMEOUT_MS, raceForHundred } from '../../support/race.ts';
import { startCluster } from '../../support/servers/cluster.ts';
import { describeWith } from '../../support/shared.ts';
import { deployOn, listenTo, openSale, useServers } from './support.ts';

describeWith(['redis', 'postgres'], 'Redis Cluster', () => {
  const cluster = useServers(() => startCluster({ password: 'p@ss/word' }));

  async function connectionsEver() {
    const reports = await Promise.all(cluster.nodes.map((node) => cluster.ask(node, 'info', 'stats')));
    return reports.reduce((sum, report) => sum + Number(/total_connections_received:(\d+)/.exec(report)?.[1]), 0);
  }

  it('sells 100 units to 100 of 10,000 buyers', { timeout: RACE_TIMEOUT_MS }, async () => {
    await raceForHundred(await deployOn(cluster.url));
  });

  it('refuses a wrong password, a plain URL, and one primary that may evict', async () => {
    const { start } = await deployOn(cluster.url);
    const startOn = (url: string) => start({ SPILLWAY_REDIS_URL: url }).then(() => 'started');
    await expect(startOn(cluster.url.replace('word', 'wrong'))).rejects.toThrow('refused the login');
    await expect(startOn(cluster.url.replace(/\/\/.*@/, '//'))).rejects.toThrow('refused the login');
    await expect(startOn(cluster.url.replace('+cluster', '').split(',')[0])).rejects.toThrow('Use redis+cluster://');

    const [, , last] = cluster.nodes;
    await cluster.ask(last, 'config', 'set', 'maxmemory-policy', 'allkeys-lru');

    await expect(startOn(cluster.url.split(',')[0])).rejects.toThrow(
      `:${last.port}) with maxmemory-policy allkeys-lru`,
    );
  });

  it('opens one connection for each reader, not one to each node', async () => {
    const before = await connectionsEver();
    await (await deployOn(cluster.url)).start({ SPILLWAY_ROLES: 'worker,admin' });
    let asked = 0;
    await eventually(async () => {
      asked++;
      const reports = await Promise.all(cluster.nodes.map((node) => cluster.ask(node, 'client', 'list')));
      expect(reports.join('').match(/cmd=xreadgroup/g)).toHaveLength(SHARDS.length);
    });
    const opened = (await connectionsEver()) - before - (asked + 1) * cluster.nodes.length;
    expect(opened).toBeLessThanOrEqual(SHARDS.length + 2 * cluster.nodes.length);
  });

  it('loses nothing while a slot moves in mid-sale', async () => {
    const { api, keys } = await (await deployOn(cluster.url)).start();
    const { sale, buyers } = await openSale(api);
    const { stream } = keys.sale(sale.id);
    await buyers.sellsThroughGate();

    const migration = await cluster.beginMigration(stream);
    await buyers.sells();
    await migration.move([stream]);
    await buyers.sells();
    await migration.finish();

    await buyers.sellsThroughGate();
    expect(await cluster.primaryOf(stream)).toBe(migration.to);
    await buyers.expectNothingLostOrDoubled();
  });

  it('goes on reading a stream that has moved ahead of its slot, and after the slot has followed', async () => {
    const { engine, keys } = await (await deployOn(cluster.url)).start({ SPILLWAY_ROLES: 'admin' });
    const { stream } = keys.sale('moving');
    let received = 0;
    onTestFinished(engine.queue?.consume(async () => void received++).stop as () => Promise<void>);
    const redis = createRedis(cluster.url);
    onTestFinished(() => redis.disconnect());
    await redis.connect();
    await eventually(() => expect(isUsable(redis, stream)).toBe(true));
    async function expectDelivery() {
      const before = received;
      await eventually(() => redis.xadd(stream, '*', 'sale', 'moving', 'requests', ''));
      await eventually(async () => expect(await redis.xlen(stream)).toBe(0));
      expect(received).toBe(before + 1);
    }

    await expectDelivery();
    const migration = await cluster.beginMigration(stream);
    await migration.move([stream]);
    await expectDelivery();
    await migration.finish();
    await expectDelivery();
  });

  it('loses nothing when a primary dies in mid-sale', async () => {
    const { api, engine, keys } = await (await deployOn(cluster.url)).start();
    const { sale, buyers } = await openSale(api);
    const expectHeard = listenTo(engine.notices);
    await buyers.sellsThroughGate();
    await expectHeard('before');

    const { stream } = keys.sale(sale.id);
    const doomed = await cluster.primaryOf(stream);
    await doomed.kill();
    await buyers.sellsThroughGate();
    expect(await cluster.primaryOf(stream)).not.toBe(doomed);
    await expectHeard('after');
    await buyers.expectNothingLostOrDoubled();
  });
});

describeWith(['redis', 'postgres'], 'Redis Cluster without replicas', () => {
  const cluster = useServers(() => startCluster({ replicas: false }));

  it('outlives a node that goes silent while it is being sent ASKING', async () => {
    const redis = createRedis(cluster.url, 500);
    onTestFinished(() => redis.disconnect());
    await redis.connect();
    const migration = await cluster.beginMigration('absent');
    await eventually(() => redis.get('absent'));
    process.kill(migration.to.pid, 'SIGSTOP');
    await expect(redis.get('absent')).rejects.toThrow();
    process.kill(migration.to.pid, 'SIGCONT');
    await migration.finish();
  });

  it('keeps the shards on other nodes going while one node is dead', async () => {
    const { api, engine, keys } = await (await deployOn(cluster.url)).start();
    const { sale, buyers } = await openSale(api);
    await buyers.sellsThroughGate();
    const home = await cluster.primaryOf(keys.sale(sale.id).stream);
    const homes = await Promise.all(SHARDS.map((shard) => cluster.primaryOf(keys.shard(shard).stream)));
    const doomed = homes.find((node) => node !== home) as typeof home;
    let stranded = await api.createSale({ stock: 5 });
    while (homes[shardOf(stranded.id)] !== doomed) stranded = await api.createSale({ stock: 5 });

    await doomed.kill();

    await buyers.sellsThroughGate();
    expect(await engine.gate?.sales()).toContain(sale.id);
    expect((await engine.queue?.backlog())?.agesMs).toHaveLength(SHARDS.length);
    await listenTo(engine.notices)('meanwhile');
    expect(await api.buyer().buy(stranded)).toMatchObject({ status: 200, body: { status: 'SUCCESS' } });
    expect(await engine.sync?.survey()).toContain(stranded.id);
    for (let left = 4; left > 0; left--) await api.buyer().order(stranded);
    expect(await api.buyer().buy(stranded)).toMatchObject({ status: 409, body: { code: 'sold_out' } });
    await buyers.expectNothingLostOrDoubled();
  });

  it('starts while every node is away, and again finds them after losing them all', async () => {
    const killAll = () => Promise.all(cluster.nodes.map((node) => node.kill()));
    const restartAll = () => Promise.all(cluster.nodes.map((node) => node.restart()));
    await killAll();
    const { api, engine } = await (await deployOn(cluster.url)).start();
    expect(engine.gate?.reachable).toBe(false);
    const { buyers } = await openSale(api);
    await buyers.sells();
    await restartAll();
    await buyers.sellsThroughGate();
    await buyers.expectNothingLostOrDoubled();

    await killAll();
    await eventually(() => expect(engine.gate?.reachable).toBe(false));
    await restartAll();
    await eventually(() => expect(engine.gate?.reachable).toBe(true));
  });
});
