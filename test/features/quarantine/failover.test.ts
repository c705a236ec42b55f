// @module-tag slow
import mysql from 'mysql2/promise';
import { expect, it, onTestFinished } from 'vitest';
import { eventually, type Json } from '../../support/api.ts';
import { type Env, startEngine } from '../../support/engine.ts';
import { createMysqlDatabase } from '../../support/servers/mysql.ts';
import { type Server, startMariadb, startMysql, startPostgres, startStandby } from '../../support/servers.ts';
import { describeWith, sharedRedisUrl } from '../../support/shared.ts';
import { expectNone, lostOrders, stateOf } from './support.ts';

function own(server: Server) {
  onTestFinished(server.stop);
  return server;
}

async function start(url: string, env: Env = {}) {
  const instance = await startEngine({ SPILLWAY_DATABASE_URL: url, ...env });
  onTestFinished(instance.stop);
  return instance;
}

describeWith(['redis', 'postgres'], 'a PostgreSQL standby', () => {
  it('is in quarantine after its promotion only if it lacks commits', async () => {
    const redis = { SPILLWAY_REDIS_URL: sharedRedisUrl() };
    const primary = own(await startPostgres());
    const [whole, behind] = [await startStandby(primary), await startStandby(primary)];
    for (const { server } of [whole, behind]) own(server);
    const before = await start(primary.url, redis);
    const sale = await before.api.createSale();
    await behind.detach();
    const winners: Json[] = await Promise.all(Array.from({ length: 10 }, () => before.api.buyer().order(sale)));
    await before.stop();
    await whole.catchUp();

    // With no gate to vouch for them: crash recovery, and then a failover that lost nothing.
    await whole.promote();
    await primary.restart();
    for (const { url } of [primary, whole.server]) {
      const instance = await start(url);
      await expectNone(instance);
      await instance.stop();
    }

    await behind.promote();
    const { api } = await start(behind.server.url, redis);
    expect(await stateOf(api)).toMatchObject({ active: true, reason: 'history_lost' });
    expect(await api.buyer().purchase(sale)).toMatchObject({ status: 409, code: 'paused' });
    expect((await lostOrders(api)).map(({ id }) => id)).toEqual(winners.map(({ id }) => id).sort());
  });
});

const REPLICATION = {
  mysql: {
    startServer: startMysql,
    follow: (port: number) =>
      `change replication source to source_host = '127.0.0.1', source_port = ${port}, source_user = 'root'`,
  },
  mariadb: {
    startServer: startMariadb,
    follow: (port: number) => `change master to master_host = '127.0.0.1', master_port = ${port}, master_user = 'root'`,
  },
};

for (const [kind, { startServer, follow }] of Object.entries(REPLICATION)) {
  describeWith([kind as 'mysql' | 'mariadb'], `a ${kind} replica`, () => {
    it('is not in quarantine, though it made its tables later and nothing vouches for it', async () => {
      const startOne = (id: number) =>
        startServer([`--server-id=${id}`, '--log-bin=binlog', '--sync-binlog=1']).then(own);
      const [primary, replica] = await Promise.all([startOne(1), startOne(2)]);
      const { url } = await createMysqlDatabase(primary.url);
      const before = await start(url);
      const madeAt = Date.now();
      const order = await before.api.buyer().order(await before.api.createSale());
      await before.stop();
      // Tables have their time in whole seconds.
      await eventually(() => expect(Date.now()).toBeGreaterThan(madeAt + 1_000));

      const connection = await mysql.createConnection(replica.url);
      await connection.query(follow(primary.port));
      await connection.query('start replica');
      const copy = new URL(new URL(url).pathname, replica.url);
      await eventually(async () => {
        const [rows] = await connection.query(`select id from ${copy.pathname.slice(1)}.spillway_orders`);
        expect(rows).toEqual([{ id: Buffer.from(order.id) }]);
      });
      await connection.query('stop replica');
      await connection.end();
      await replica.restart();
      await expectNone(await start(copy.href));
    });
  });
}
