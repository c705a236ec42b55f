import { beforeEach, expect, onTestFinished } from 'vitest';
import { Keys } from '../../../src/platform/redis/keys.ts';
import { type Api, bodyOf, eventually, type Sale } from '../../support/api.ts';
import { type Env, spawnEngine, startEngine } from '../../support/engine.ts';
import { freshDatabase } from '../../support/shared.ts';

const BUYERS_AT_ONCE = 8;
export const RECOVERY_MS = 45_000;

/** New servers for each test of the enclosing suite, because tests kill them and move their data. */
export function useServers<T extends { stop(): Promise<void> }>(start: () => Promise<T>): T {
  const servers = {} as T;
  beforeEach(async () => {
    Object.assign(servers, await start());
    // Registered first, so it runs after the test's engines have stopped.
    onTestFinished(() => servers.stop());
  });
  return servers;
}

/** An empty ledger for this test, and ways to run instances on it and on the given Redis. */
export async function deployOn(redisUrl: string) {
  const database = await freshDatabase('postgres');
  onTestFinished(() => database.drop());
  const env = { SPILLWAY_DATABASE_URL: database.url, SPILLWAY_REDIS_URL: redisUrl };
  return {
    manyInstances: true,
    async start(overrides: Env = {}) {
      const instance = await startEngine({ ...env, ...overrides });
      onTestFinished(instance.stop);
      bodyOf(await instance.api.admin('PATCH', '/admin/settings', { breaker: { errorPercent: 20, openSeconds: 1 } }));
      const engine = instance.app.parts;
      return { ...instance, engine, keys: new Keys(engine.deployment.id) };
    },
    async spawn(overrides: Env = {}) {
      const instance = await spawnEngine({ ...env, ...overrides });
      onTestFinished(async () => void (await instance.kill()));
      return instance;
    },
  };
}

/** Buyers who come one after another, and send the same request again until it has an outcome. */
function startBuying(api: Api, sale: Sale) {
  const won: string[] = [];
  let throughGate = 0;
  let stopping = false;

  async function buyOnce() {
    const buyer = api.buyer();
    const { token, requestId } = await eventually(() => buyer.token(sale));
    let attempts = 0;
    let admitted = false;
    const outcome = await eventually(async () => {
      const { status, body } = await buyer.buy(sale, { token, retry: attempts++ > 0 });
      // Only the gate answers PROCESSING.
      admitted ||= status === 202;
      if ([202, 429, 503].includes(status)) throw new Error(`${requestId} has no outcome yet: ${status}`);
      return body;
    }, RECOVERY_MS);
    expect(outcome).toMatchObject({ status: 'SUCCESS' });
    won.push(`${requestId} ${buyer.id}`);
    if (admitted) throughGate++;
  }

  const lanes = Promise.all(
    Array.from({ length: BUYERS_AT_ONCE }, async () => {
      while (!stopping) await buyOnce();
    }),
  );
  lanes.catch(() => {});
  onTestFinished(() => {
    stopping = true;
  });

  // More than can be under way, so that some began after the call.
  function untilMore(count: () => number) {
    const goal = count() + 3 * BUYERS_AT_ONCE;
    return Promise.race([lanes, eventually(() => expect(count()).toBeGreaterThan(goal), RECOVERY_MS)]);
  }

  return {
    sells: () => untilMore(() => won.length),
    sellsThroughGate: () => untilMore(() => throughGate),
    /** Stops, and checks that the ledger has exactly the orders that the buyers were told of. */
    async expectNothingLostOrDoubled() {
      stopping = true;
      await lanes;
      await api.cleanAudit(sale);
      expect((await api.orders(sale)).map(({ id, buyerId }) => `${id} ${buyerId}`).sort()).toEqual(won.sort());
      const { stock, available, unpaid } = await api.stock(sale);
      expect({ available, unpaid }).toEqual({ available: stock - won.length, unpaid: won.length });
    },
  };
}

export async function openSale(api: Api) {
  const sale = await api.createSale({ stock: 1_000_000 });
  return { sale, buyers: startBuying(api, sale) };
}

/** Starts a listener. The function returned publishes until that one hears, as a notice may be lost. */
export function listenTo(notices) {
  const heard = new Set<string>();
  onTestFinished(notices.listen((saleId: string) => heard.add(saleId)).stop);
  return (word: string) =>
    eventually(() => {
      notices.publish(word, 'entry');
      expect(heard).toContain(word);
    }, RECOVERY_MS);
}
