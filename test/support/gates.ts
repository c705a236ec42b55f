import { afterAll, beforeAll } from 'vitest';
import { Auditor } from '../../src/features/audit/auditor.ts';
import { Gate } from '../../src/gate/gate.ts';
import { GateSync } from '../../src/gate/sync.ts';
import { createRedis, type RedisClient } from '../../src/platform/redis/connection.ts';
import { Keys } from '../../src/platform/redis/keys.ts';
import type { Request } from '../../src/sale/model.ts';
import type { Json } from './api.ts';
import type { Ledger } from './ledgers.ts';
import { sharedRedisUrl } from './shared.ts';

export const FREE_FLOW = {
  get now() {
    return Date.now();
  },
  requests: 1e9,
  windowMs: 1000,
  perSecond: 1e9,
  burst: 1e9,
  full: false,
};

/** A gate in the shared Redis for the enclosing suite, with no worker and no scheduler: the test takes each step. */
export function useGate(ledger: Ledger) {
  const parts = {
    redis: undefined as unknown as RedisClient,
    keys: undefined as unknown as Keys,
    gate: undefined as unknown as Gate,
    sync: undefined as unknown as GateSync,
    async createSale(terms?: Json, items?: Json, pools?: Json) {
      const saleId = await ledger.createSale(terms, items, pools);
      await parts.sync.sync(saleId);
      return saleId;
    },
    admit: (saleId: string, ...requests: Request[]): Promise<Json[]> =>
      parts.gate.admit(
        requests.map((request) => ({ saleId, checked: { request } })),
        FREE_FLOW,
      ),
    /** Commits admitted requests, as a worker would, without telling the gate. */
    settle: (saleId: string, ...requests: Request[]) =>
      ledger.commit(
        saleId,
        requests.map((request) => ({ type: 'buy', request, admitted: true })),
      ),
    audit: (saleId: string) => new Auditor(ledger.database, parts.gate).audit(saleId),
  };
  beforeAll(async () => {
    parts.redis = createRedis(sharedRedisUrl(), 20_000);
    await parts.redis.connect();
    parts.keys = new Keys(ledger.deploymentId);
    parts.gate = new Gate(parts.redis, parts.keys);
    parts.sync = new GateSync(parts.gate, ledger.database, () => 0);
  });
  afterAll(() => parts.redis?.disconnect());
  return parts;
}
