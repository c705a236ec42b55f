// @module-tag slow
import pg from 'pg';
import { expect, it } from 'vitest';
import { bodyOf, eventually, tally } from '../support/api.ts';
import { RACE_TIMEOUT_MS, raceForHundred, raceWithUnitsForAll } from '../support/race.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup(
  'a race of 10,000 buyers',
  (deployment) => {
    const options = { timeout: RACE_TIMEOUT_MS };
    it('sells 100 units to 100 buyers, and keeps it all through kill -9', options, () => raceForHundred(deployment));
    it('turns nobody away when there is a unit for each', options, () => raceWithUnitsForAll(deployment));
  },
  { autostart: false },
);

/** Holds up every write to the database, while reads go on. */
async function blockWrites(url) {
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client.query('select relid::regclass::text as name from pg_stat_user_tables');
  await client.query(`begin; lock table ${rows.map(({ name }) => name).join(', ')} in exclusive mode`);
  return {
    async countWaiting() {
      const waiting = await client.query(
        `select from pg_locks join pg_database on pg_database.oid = database
         where not granted and datname = current_database()`,
      );
      return waiting.rowCount;
    },
    release: () => client.end(),
  };
}

eachSetup(
  'a worker killed with messages in hand',
  ({ api, env, spawn }) => {
    it('has them taken over by another', async () => {
      const sale = await api.createSale({ stock: 50 });
      const doomed = await spawn({ SPILLWAY_ROLES: 'worker' });
      await api.buyer().order(sale);

      const buyers = Array.from({ length: 49 }, () => api.buyer());
      let admitted = [];
      const writes = await blockWrites(env.SPILLWAY_DATABASE_URL);
      try {
        admitted = await Promise.all(buyers.map(async (buyer) => bodyOf(await buyer.buy(sale), 202)));
        // A transaction that waits for a lock proves that the worker has read from the queue.
        await eventually(async () => expect(await writes.countWaiting()).toBeGreaterThan(0));
        await doomed.kill();
      } finally {
        await writes.release();
      }
      expect(await api.audit(sale)).toMatchObject({ ok: true, pending: 49 });

      await spawn({ SPILLWAY_ROLES: 'worker' });
      const results = await Promise.all(buyers.map((buyer, index) => buyer.result(sale, admitted[index].requestId)));
      expect(tally(results)).toEqual({ SUCCESS: 49 });
      expect(await api.orders(sale)).toHaveLength(50);
      await api.cleanAudit(sale);
    });
  },
  // With no scheduler to compensate, only a worker can rescue the messages.
  { only: ['redis+postgres'], env: { SPILLWAY_ROLES: 'gateway,admin' } },
);
