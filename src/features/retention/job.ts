// The scheduler's part: it archives sales by age, and removes the rows of archived and deleted ones.
import { toSale } from '../../formats/rows.ts';
import { readCursor } from '../../journal/subscriptions/cursors.ts';
import { readQuarantines, recordDeletion } from '../../ledger/quarantine/store.ts';
import { saleRow } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import { loop, type Running, together } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import { logByScheduler } from '../activity/by-scheduler.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import { subscriptionsOf } from '../webhooks/lanes.ts';
import { listWebhooks } from '../webhooks/store.ts';
import { DAY_MS, KEPT, trimLogs } from './logs.ts';
import { duringRemoval, type Removal, removeRows } from './removal.ts';
import { archiveSale, finishDeletion, type RetentionNeeds } from './sales.ts';

const REMOVE_EVERY_MS = 1_000;
const REMOVALS_PER_ROUND = 100;
const LONGEST_WAIT_MS = 3_600_000;
/** A subscription is often a moment behind, so only a longer wait is worth a warning. */
const WARN_AFTER_MS = 60_000;
const ARCHIVE_EVERY_MS = 600_000;
const TRIM_EVERY_MS = 600_000;

interface Needs extends RetentionNeeds {
  settings: LiveSettings;
  clock: Clock;
  log: Log;
  /** The subscriptions of this deployment, other than its webhooks. */
  subscriptions: readonly string[];
}

export function startRetention(needs: Needs): Running {
  const { database, settings, clock, log } = needs;
  let last = { days: 0, at: 0 };
  const archiveIfDue = async (signal: AbortSignal): Promise<void> => {
    const days = settings.current.archiveAfterDays;
    if (days === last.days && performance.now() - last.at < ARCHIVE_EVERY_MS) return;
    last = { days, at: performance.now() };
    if (days > 0) await archiveByAge(needs, days, signal);
  };
  return together([
    loop('removals', REMOVE_EVERY_MS, log, (signal) => removeDue(needs, signal)),
    loop('archive by age', REMOVE_EVERY_MS, log, archiveIfDue),
    loop('logs', TRIM_EVERY_MS, log, (signal) => trimLogs(database, log, clock.now(), KEPT, signal)),
  ]);
}

/**
 * Archiving cannot be undone, so a draft is left alone, and so is a sale that changed in the last day: it may just have
 * been given last year's dates by mistake.
 */
export async function salesToArchive(database: Database, now: number, days: number): Promise<string[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_sales')
      .select('id')
      .where('archive_entry', '=', 0)
      .where('ends_at', '<=', Math.floor(now) - days * DAY_MS)
      .where('changed_at', '<=', Math.floor(now) - DAY_MS)
      .where('unpaid', '=', 0)
      .where('visibility', '<>', 'draft')
      .orderBy('ends_at')
      .execute(),
  );
  return rows.map((row) => row.id);
}

async function archiveByAge(needs: Needs, days: number, signal: AbortSignal): Promise<void> {
  const { database, settings, clock, log } = needs;
  for (const saleId of await salesToArchive(database, clock.now(), days)) {
    // An operator who typed the wrong number can still save the rest.
    if (signal.aborted || settings.current.archiveAfterDays !== days) return;
    const outcome = await archiveSale(needs, saleId).catch((err: unknown) => {
      log.warn({ saleId, err }, 'a sale could not be archived');
    });
    if (!outcome || isRefusal(outcome) || !outcome.changed) continue;
    const changes = [{ field: 'state', from: 'ENDED', to: 'ARCHIVED' }];
    await logByScheduler(database, clock.now(), { kind: 'general', action: 'sale.archive', saleId, changes });
  }
}

/** One sale at a time, so that a year of old sales does not take the database from a sale that is running. */
async function removeDue(needs: Needs, signal: AbortSignal): Promise<void> {
  const { database, clock, log } = needs;
  const due = await database.read((db) => {
    const removals = db.selectFrom('spillway_removals').select(['sale_id', 'kind']);
    return removals
      .where('due_at', '<=', Math.floor(clock.now()))
      .orderBy('due_at')
      .limit(REMOVALS_PER_ROUND)
      .execute();
  });
  for (const removal of due) {
    if (signal.aborted) return;
    const { sale_id: saleId, kind } = removal;
    const work = kind === 'delete' ? finishDeletion(needs, saleId, signal) : finishArchive(needs, removal, signal);
    await work.catch((err: unknown) => {
      log.warn({ saleId, err }, "a sale's rows could not be removed yet");
      return postpone(needs, removal, 10 * REMOVE_EVERY_MS);
    });
  }
}

async function finishArchive(needs: Needs, removal: Removal, signal: AbortSignal): Promise<void> {
  const { database, sync, clock, log } = needs;
  const saleId = removal.sale_id;
  const row = await database.read((db) => saleRow(db, saleId));
  // It has been deleted meanwhile.
  if (!row?.archive_entry) return;
  const gateIsGone = (await sync?.drop(saleId)) ?? true;
  const subscription = await findUnread(needs, saleId, row.archive_entry);
  if (subscription !== undefined || !gateIsGone) {
    const waitedMs = clock.now() - (toSale(row).archivedAt ?? 0);
    if (waitedMs > WARN_AFTER_MS) log.warn({ saleId, subscription }, 'an archived sale keeps its journal for a reader');
    // The waits grow, so that the sales which a dead webhook holds back cost next to nothing.
    return postpone(needs, removal, Math.min(waitedMs / 2, LONGEST_WAIT_MS));
  }
  const mayRemove = await duringRemoval(database, removal, async (db) => {
    // Dropping the gate may have brought a loss to light.
    if ((await readQuarantines(db)).active) return false;
    await recordDeletion(db, database.dialect, saleId, row.revision);
    return true;
  });
  if (mayRemove) await removeRows(database, removal, { keptFrom: row.archive_entry, signal });
}

/** A subscription that has not read up to this entry. A disabled webhook counts, as it is owed all that it missed. */
async function findUnread(
  { database, subscriptions }: Needs,
  saleId: string,
  upTo: number,
): Promise<string | undefined> {
  const webhooks = (await listWebhooks(database)).flatMap(subscriptionsOf);
  for (const subscription of [...subscriptions, ...webhooks]) {
    const { after } = await database.read((db) => readCursor(db, { subscription, saleId }));
    if (after.number < upTo) return subscription;
  }
  return undefined;
}

async function postpone({ database, clock }: Needs, removal: Removal, waitMs: number): Promise<void> {
  const due_at = Math.floor(clock.now() + waitMs);
  await duringRemoval(database, removal, (db) =>
    db.updateTable('spillway_removals').set({ due_at }).where('sale_id', '=', removal.sale_id).execute(),
  );
}
