import { loop, type Running, together } from '../../platform/loop.ts';
import { ROLES, type Role, WITHOUT_ROLE } from '../../platform/roles.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { runningRoles } from './store.ts';

const EVERY_MS = 2_000;

/** Reports the roles that no live process has. Every process looks, because any role may be the one that is missing. */
export function watchRoles(
  { database, log, metrics }: { database: Database; log: Log; metrics: Metrics },
  own: ReadonlySet<Role>,
  hasQueue: boolean,
): Running {
  const leftToOthers = ROLES.filter((role) => !own.has(role) && (role !== 'worker' || hasQueue));
  let missing: readonly Role[] = [];
  const figures = (): Record<string, number> =>
    Object.fromEntries(ROLES.map((role) => [role, Number(missing.includes(role))]));
  metrics.gauge('spillway_role_missing', '1 while no live process has a role that is needed.', figures, 'role');

  const look = async (): Promise<void> => {
    const running = await runningRoles(database);
    const before = missing;
    missing = leftToOthers.filter((role) => !running.has(role));
    for (const role of leftToOthers) {
      if (missing.includes(role) === before.includes(role)) continue;
      if (running.has(role)) log.info({ role }, `A process now has the role ${role}.`);
      else log.warn({ role }, `No process has the role ${role}. ${WITHOUT_ROLE[role]} See SPILLWAY_ROLES.`);
    }
  };
  return together(leftToOthers.length > 0 ? [loop('roles', EVERY_MS, log, look)] : []);
}
