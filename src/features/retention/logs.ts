// The limits of the logs, other than the activity log, which has its own. docs/retention.md lists them all.
import { readQuarantines } from '../../ledger/quarantine/store.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { logByScheduler } from '../activity/by-scheduler.ts';
import { dropOldFailures } from '../webhooks/outbox.ts';
import { listWebhooks } from '../webhooks/store.ts';
import { failureView } from '../webhooks/views.ts';

export const DAY_MS = 86_400_000;
const STEP_ROWS = 1_000;

export const KEPT = {
  deadLetterDays: 90,
  deadLetters: 100_000,
  lostOrderDays: 90,
  settingsVersions: 10_000,
  failedDeliveries: 100_000,
};
type Kept = typeof KEPT;

/** Deletes what is too old or too much, in short transactions. */
export async function trimLogs(
  database: Database,
  log: Log,
  now: number,
  kept: Kept,
  signal?: AbortSignal,
): Promise<void> {
  const steps = [
    () => trimDeadLetters(database, Math.floor(now), kept),
    () => trimLostOrders(database, Math.floor(now), kept),
    () => trimSettings(database, kept),
    ...(await listWebhooks(database)).map(
      ({ id }) =>
        () =>
          trimFailures(database, log, now, id, kept),
    ),
  ];
  for (const step of steps) while (!signal?.aborted && (await step()));
}

// Each of these resolves to whether it must run again.

async function trimDeadLetters(database: Database, now: number, kept: Kept): Promise<boolean> {
  const rows = await database.read((db) => {
    const letters = db.selectFrom('spillway_dead_letters').select('id').limit(STEP_ROWS);
    const tooOld = letters.where('failed_at', '<', now - kept.deadLetterDays * DAY_MS);
    // An id begins with the time of its request.
    return Promise.all([tooOld.execute(), letters.orderBy('id', 'desc').offset(kept.deadLetters).execute()]);
  });
  const ids = rows.flat().map((row) => row.id);
  if (ids.length === 0) return false;
  await database.write((db) =>
    db.deleteFrom('spillway_dead_letters').where(database.dialect.isIn('id', ids)).execute(),
  );
  return true;
}

/** The list of a quarantine that is active, or that was lifted lately, stays whatever its age. */
async function trimLostOrders(database: Database, now: number, kept: Kept): Promise<boolean> {
  const tooOld = now - kept.lostOrderDays * DAY_MS;
  const { lifted } = await database.read(readQuarantines);
  if (lifted === undefined) return false;
  const before = lifted.liftedAt < tooOld ? lifted.since + 1 : Math.min(lifted.since, tooOld);
  const rows = await database.read((db) =>
    db.selectFrom('spillway_lost_orders').select('id').where('since', '<', before).limit(STEP_ROWS).execute(),
  );
  const ids = rows.map((row) => row.id);
  if (ids.length === 0) return false;
  await database.write((db) =>
    db.deleteFrom('spillway_lost_orders').where('since', '<', before).where(database.dialect.isIn('id', ids)).execute(),
  );
  return true;
}

/** Each version holds all the settings, so the newest needs none of the others. */
async function trimSettings(database: Database, kept: Kept): Promise<boolean> {
  const { first, last } = await database.read((db) =>
    db
      .selectFrom('spillway_settings')
      .select((eb) => [eb.fn.min('version').as('first'), eb.fn.max('version').as('last')])
      .executeTakeFirstOrThrow(),
  );
  const below = Math.min(Number(first) + STEP_ROWS, Number(last) - kept.settingsVersions + 1);
  if (below <= Number(first)) return false;
  await database.write((db) => db.deleteFrom('spillway_settings').where('version', '<', below).execute());
  return true;
}

/** The shop never got these events, so both logs say which sales they were from. */
async function trimFailures(
  database: Database,
  log: Log,
  now: number,
  webhookId: string,
  kept: Kept,
): Promise<boolean> {
  const dropped = await dropOldFailures(database, webhookId, kept.failedDeliveries);
  if (dropped.length === 0) return false;
  const sales = [...new Set(dropped.map((row) => failureView(row).saleId))];
  log.error(
    { webhookId, events: dropped.length, sales },
    'a webhook has too many failed events: the oldest were dropped',
  );
  const changes = [
    { field: 'events', to: dropped.length },
    { field: 'sales', to: sales },
  ];
  const action = 'webhook.failures.drop';
  await logByScheduler(database, now, { kind: 'secret', action, saleId: null, target: webhookId, changes });
  return true;
}
