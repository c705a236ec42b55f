import { TimeoutStrategy, timeout } from 'cockatiel';
import type { Gate } from '../../gate/gate.ts';
import type { Http } from '../../http/routing.ts';
import { MAX_SILENCE_MS, type Watcher } from '../../journal/watcher.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import { listWithHealth } from '../webhooks/health.ts';
import { Health } from './schemas.ts';

interface Needs {
  database: Database;
  gate: Gate | undefined;
  watcher: Watcher;
  clock: Clock;
}

const patience = timeout(1_500, TimeoutStrategy.Aggressive);

/** Null if the store fails, or is too slow. A frozen store must not freeze the answer that reports it. */
const probe = <T>(read: () => Promise<T>): Promise<T | null> => patience.execute(read).catch(() => null);

async function redisHealth(gate: Gate | undefined): Promise<Health['redis']> {
  if (gate === undefined) return 'not configured';
  // A frozen Redis keeps its connections open, so only a real call tells.
  return gate.breaker.open || (await probe(() => gate.sales())) === null ? 'down' : 'up';
}

export function healthRoute(http: Http, { database, gate, watcher, clock }: Needs): void {
  http.get(
    '/admin/health',
    {
      config: { sales: 'none' },
      schema: { summary: 'Tell how the stores and the webhooks are doing', response: { 200: Health } },
    },
    async (): Promise<Health> => {
      const [redis, hooks] = await Promise.all([redisHealth(gate), probe(() => listWithHealth(database, clock.now()))]);
      return {
        database: watcher.silenceMs > MAX_SILENCE_MS ? 'down' : database.state,
        redis,
        troubledWebhooks: hooks?.filter((hook) => hook.health !== 'ok').length ?? null,
      };
    },
  );
}
