import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { loop, type Running, waitAtMost } from '../../platform/loop.ts';
import { ROLES, type Role } from '../../platform/roles.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { VERSION } from '../../platform/version.ts';
import { recordHeartbeat, removeInstance, type Self } from './store.ts';

export const HEARTBEAT_EVERY_MS = 1_000;
/** A ledger that is away must not hold up the stop. The row then lapses by itself. */
const LEAVE_PATIENCE_MS = 2_000;

/** Keeps this process in the list of instances. `stats` is asked at each beat, and its text is stored with it. */
export function startHeartbeat(
  { database, log }: { database: Database; log: Log },
  roles: ReadonlySet<Role>,
  stats: () => string,
): Running {
  const self: Self = {
    id: randomBytes(8).toString('hex'),
    host: hostname(),
    pid: process.pid,
    roles: ROLES.filter((role) => roles.has(role)),
    version: VERSION,
  };
  const startedAt = performance.now();
  const beating = loop('heartbeat', HEARTBEAT_EVERY_MS, log, () =>
    recordHeartbeat(database, self, performance.now() - startedAt, stats()),
  );
  const leave = async (): Promise<void> => {
    await beating.stop();
    await removeInstance(database, self.id);
  };
  return { stop: () => waitAtMost(LEAVE_PATIENCE_MS, leave()) };
}
