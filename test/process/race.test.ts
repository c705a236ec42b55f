import pg from 'pg';
import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, tally } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

const BUYERS = 10_000;
const BUYERS_AT_ONCE = 200;
const RACE_TIMEOUT_MS = 300_000;

async function inCrowd(people, act) {
  const results = new Array(people.length);
  const queue = people.entries();
  const lane = async () => {
    for (const [index, person] of queue) results[index] = await act(person, index);
  };
  await Promise.all(Array.from({ length: BUYERS_AT_ONCE }, lane));
  return results;
}

/** Each buyer fetches one token and sends it twice at once, through both instances where there are two. */
function race(apis, sale) {
  const ids = Array.from({ length: BUYERS }, (_, index) => `buyer-${index}`);
  return inCrowd(ids, async (id, index) => {
    const here = apis[index % apis.length].buyer(id);
    const there = apis[(index + 1) % apis.length].buyer(id, here.jwt);
    const { token, requestId } = await here.token(sale);
    const outcomes = await Promise.all([here.purchase(sale, { token }), there.purchase(sale, { token, retry: true })]);
    return { id, token, requestId, outcomes };
  });
}

const byId = (orders) => orders.toSorted((a, b) => a.id.localeCompare(b.id));

eachSetup(
  'a race of 10,000 buyers',
  ({ spawn, manyInstances }) => {
    async function spawnAll() {
      const instances = await Promise.all(manyInstances ? [spawn(), spawn()] : [spawn()]);
      return {
        apis: instances.map(({ api }) => api),
        kill: () => Promise.all(instances.map((instance) => instance.kill())),
      };
    }

    it('sells 100 units to 100 buyers, and keeps it all through kill -9', { timeout: RACE_TIMEOUT_MS }, async () => {
      const first = await spawnAll();
      const sale = await first.apis[0].createSale({ stock: 100 });
      const buyers = await race(first.apis, sale);

      expect(tally(buyers.flatMap(({ outcomes }) => outcomes))).toEqual({ SUCCESS: 200, sold_out: 2 * BUYERS - 200 });
      const winners = buyers.filter(({ outcomes }) => outcomes.some(({ status }) => status === 'SUCCESS'));
      expect(winners).toHaveLength(100);
      for (const { id, requestId, outcomes } of winners) {
        expect(outcomes[0].order).toMatchObject({ id: requestId, buyerId: id });
        expect(outcomes[1]).toEqual(outcomes[0]);
      }

      async function expectAllThere(apis) {
        for (const api of apis) {
          await inCrowd(winners, async ({ id, token, requestId, outcomes }) => {
            expect(bodyOf(await api.buyer(id).buy(sale, { token, retry: true }))).toEqual(outcomes[0]);
            expect(bodyOf(await api.buyer(id).poll(sale, requestId))).toEqual(outcomes[0]);
          });
          expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
          expect(byId(await api.orders(sale))).toEqual(byId(winners.map(({ outcomes }) => outcomes[0].order)));
          expect(await api.stock(sale)).toMatchObject({ stock: 100, available: 0, unpaid: 100 });
          await api.cleanAudit(sale);
        }
      }
      await expectAllThere(first.apis);
      await first.kill();
      await expectAllThere((await spawnAll()).apis);
    });

    it('turns nobody away when there is a unit for each', { timeout: RACE_TIMEOUT_MS }, async () => {
      const first = await spawnAll();
      const sale = await first.apis[0].createSale({ stock: BUYERS });
      const buyers = await race(first.apis, sale);
      // Killed with no pause after the last answer: every SUCCESS must have been committed by then.
      await first.kill();
      expect(tally(buyers.flatMap(({ outcomes }) => outcomes))).toEqual({ SUCCESS: 2 * BUYERS });

      const [api] = (await spawnAll()).apis;
      const stored = (await api.orders(sale)).map(({ id, buyerId }) => `${id} ${buyerId}`);
      expect(stored.sort()).toEqual(buyers.map(({ id, requestId }) => `${requestId} ${id}`).sort());
      expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: BUYERS });
      await api.cleanAudit(sale);
    });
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
