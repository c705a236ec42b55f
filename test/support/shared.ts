// For vitest files: the one Redis and the one PostgreSQL that the global setup starts for the whole run.
// A test that kills, flushes or reconfigures a server starts its own with servers.ts instead.
import { describe, inject, it } from 'vitest';
import { type DatabaseKind, databaseKinds, type ServerKind, type ServerUrls, serverKinds } from './servers/kinds.ts';
import type { Database } from './servers/postgres.ts';
import { describeMissing } from './servers/programs.ts';

export type { Database, DatabaseKind, ServerKind };

declare module 'vitest' {
  interface ProvidedContext {
    serverUrls: ServerUrls;
  }
}

/** The engine prefixes its keys with an id of its database, so tests with a database each can share this. */
export function sharedRedisUrl(): string {
  return sharedUrl('redis');
}

export async function freshDatabase(kind: DatabaseKind): Promise<Database> {
  return databaseKinds[kind](sharedUrl(kind));
}

/** A `describe` for suites that need servers. Without one it is skipped aloud, and under `CI=true` it fails. */
export function describeWith(needs: readonly ServerKind[], name: string, suite: () => void): void {
  const missing = needs.filter((kind) => !inject('serverUrls')[kind]);
  if (missing.length === 0) {
    describe(name, suite);
    return;
  }
  const reason = missing.map((kind) => describeMissing(serverKinds[kind].program)).join(', and ');
  describe(name, () => {
    it('needs its servers', (context) => {
      if (process.env.CI === 'true') throw new Error(reason);
      // The default reporter only counts skipped tests, and may hide what they log through `console`.
      process.stderr.write(`SKIPPED ${context.task.file.name} > ${name}: ${reason}\n`);
      context.skip(reason);
    });
  });
}

function sharedUrl(kind: ServerKind): string {
  const url = inject('serverUrls')[kind];
  if (!url) throw new Error(describeMissing(serverKinds[kind].program));
  return url;
}
