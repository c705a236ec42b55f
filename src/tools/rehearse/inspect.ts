// What the admin API says of the deployment after the crowd has left.
import type { AdminClient } from '../../client/admin.ts';
import { pause } from '../../platform/loop.ts';
import { ROLES, type Role } from '../../platform/roles.ts';
import type { LedgerFigures } from './result.ts';

const SETTLE_MS = 30_000;
/** An instance that was killed stays in the list for longer than this, but its heartbeat falls behind the others'. */
const LATE_HEARTBEAT_MS = 5_000;

/** Audits once no reservation is pending, and holds the ledger's orders against those that buyers were told of. */
export async function checkLedger(
  admin: AdminClient,
  saleId: string,
  told: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<LedgerFigures> {
  const givesUpAt = performance.now() + SETTLE_MS;
  let audit = await admin.audit(saleId, { signal });
  while (audit.ok && audit.pending > 0 && performance.now() < givesUpAt) {
    await pause(500, signal);
    audit = await admin.audit(saleId, { signal });
  }
  let [orders, known] = [0, 0];
  for await (const { id } of admin.orders(saleId, { signal })) {
    orders++;
    if (told.has(id)) known++;
  }
  return { audit, orders, missing: told.size - known, untold: orders - known };
}

export async function countRoles(admin: AdminClient, signal: AbortSignal): Promise<Record<Role, number>> {
  const instances = await admin.instances({ signal });
  const newest = Math.max(...instances.map(({ seenAt }) => Date.parse(seenAt)));
  const live = instances.filter(({ seenAt }) => newest - Date.parse(seenAt) < LATE_HEARTBEAT_MS);
  const counts = ROLES.map((role) => [role, live.filter(({ roles }) => roles.includes(role)).length]);
  return Object.fromEntries(counts) as Record<Role, number>;
}
