// For vitest files: the one server of each kind that the global setup keeps for the whole run.
// A test that kills, flushes or reconfigures a server starts its own with servers.ts instead.
import { inject } from 'vitest';
import { describeUnless } from './missing.ts';
import { type DatabaseKind, databaseKinds, type ServerKind, type SharedServers, serverKinds } from './servers/kinds.ts';
import type { Database } from './servers/postgres.ts';
import { describeMissing } from './servers/programs.ts';

export type { Database, DatabaseKind, ServerKind };

declare module 'vitest' {
  interface ProvidedContext {
    sharedServers: SharedServers;
  }
}

/** The engine prefixes its keys with an id of its database, so tests with a database each can share this. */
export function sharedRedisUrl(): string {
  const { redisUrl } = inject('sharedServers');
  if (!redisUrl) throw new Error(describeMissing(serverKinds.redis.program));
  return redisUrl;
}

export async function freshDatabase(kind: DatabaseKind): Promise<Database> {
  const response = await fetch(`${inject('sharedServers').starterUrl}/${kind}`, { headers: { connection: 'close' } });
  if (!response.ok) throw new Error(await response.text());
  return databaseKinds[kind](await response.text());
}

/** They take many seconds to start, and each run of `npm test` covers two other databases. */
const SLOW_SERVERS: ServerKind[] = ['mysql', 'mariadb'];

/**
 * A `describe` for suites that need servers. Without one it is skipped aloud, and under `CI=true` it fails.
 * A suite that needs MySQL or MariaDB gets the tag `slow`.
 */
export function describeWith(needs: readonly ServerKind[], name: string, suite: () => void): void {
  const missing = needs.filter((kind) => !inject('sharedServers').installed.includes(kind));
  const reasons = missing.map((kind) => describeMissing(serverKinds[kind].program));
  const tags = needs.some((kind) => SLOW_SERVERS.includes(kind)) ? ['slow'] : [];
  describeUnless(reasons.join(', and '), name, suite, tags);
}
