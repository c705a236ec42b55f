// A webhook's outbox, which is also its failure log.

import type { FailurePosition } from '../../formats/cursors.ts';
import { keyIn } from '../../formats/rows.ts';
import { insertRows, updateMatchingRows } from '../../platform/sql/bulk.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { type Lane, MAIN_LANE } from './lanes.ts';
import { CHUNK, revise, withWebhook } from './store.ts';
import { DELIVERIES, type DeliveryRow, type DeliveryState } from './tables.ts';

export interface NewDelivery {
  eventId: string;
  traceparent: string;
  body: string;
  at: number;
}

/** An event that is in the outbox already, as in a replay, starts afresh. */
export async function addDeliveries(
  { dialect }: Database,
  db: Db,
  webhookId: string,
  deliveries: NewDelivery[],
  lane: Lane = MAIN_LANE,
): Promise<void> {
  if (deliveries.length === 0) return;
  const ids = deliveries.map(({ eventId }) => keyIn(webhookId, eventId));
  await db.deleteFrom('spillway_deliveries').where(dialect.isIn('id', ids)).execute();
  const rows = deliveries.map(({ eventId, traceparent, body, at }) => ({
    id: keyIn(webhookId, eventId),
    webhook_id: webhookId,
    lane,
    event_id: eventId,
    traceparent,
    body,
    state: 'new',
    attempts: 0,
    due_at: at,
    first_failed_at: null,
    last_failed_at: null,
    last_error: null,
  }));
  await insertRows({ db, dialect }, DELIVERIES, rows);
}

/** The first deliveries in one state, by when they are due. */
export function readDeliveries(
  database: Database,
  webhookId: string,
  { lane, state, order, limit }: { lane: Lane; state: DeliveryState; order: 'asc' | 'desc'; limit: number },
): Promise<DeliveryRow[]> {
  return database.read((db) =>
    db
      .selectFrom('spillway_deliveries')
      .selectAll()
      .where('webhook_id', '=', webhookId)
      .where('lane', '=', lane)
      .where('state', '=', state)
      .orderBy('due_at', order)
      .limit(limit)
      .execute(),
  );
}

/** Whether more than `count` deliveries of a lane have not been tried yet. */
export async function hasBacklog(database: Database, webhookId: string, lane: Lane, count: number): Promise<boolean> {
  const row = await database.read((db) =>
    db
      .selectFrom('spillway_deliveries')
      .select('due_at')
      .where('webhook_id', '=', webhookId)
      .where('lane', '=', lane)
      .where('state', '=', 'new')
      .limit(1)
      .offset(count)
      .executeTakeFirst(),
  );
  return row !== undefined;
}

export interface DeliveryOutcome {
  delivery: DeliveryRow;
  /** Absent when it was accepted. Without `retryAt` it is given up. */
  failure?: { at: number; error: string; retryAt: number | undefined };
}

/** `goneAt` is the revision at which the endpoint answered 410. It is disabled unless it has been changed since. */
export async function recordAttempts(
  database: Database,
  webhookId: string,
  attempts: DeliveryOutcome[],
  goneAt: number | undefined,
): Promise<void> {
  const { dialect } = database;
  const accepted = attempts.flatMap(({ delivery, failure }) => (failure ? [] : delivery.id));
  const failed = attempts.flatMap(({ delivery, failure }) => {
    if (failure === undefined) return [];
    const { at, error, retryAt } = failure;
    const state: DeliveryState = retryAt === undefined ? 'failed' : 'retrying';
    return {
      id: delivery.id,
      attempts: delivery.attempts + 1,
      state,
      due_at: retryAt ?? at,
      first_failed_at: delivery.first_failed_at ?? at,
      last_failed_at: at,
      last_error: error,
    };
  });
  await withWebhook(database, webhookId, async (db, webhook) => {
    if (accepted.length > 0) await db.deleteFrom('spillway_deliveries').where(dialect.isIn('id', accepted)).execute();
    // A row that was replayed during the attempt is left to start afresh.
    await updateMatchingRows({ db, dialect }, DELIVERIES, failed, { where: 't.attempts + 1 = v.attempts' });
    if (webhook.revision === goneAt) await revise(db, webhook, { disabled: 1 });
  });
}

export async function countDeliveries(database: Database, webhookId: string): Promise<Record<DeliveryState, number>> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_deliveries')
      .select((eb) => ['state' as const, eb.fn.countAll().as('total')])
      .where('webhook_id', '=', webhookId)
      .groupBy('state')
      .execute(),
  );
  const counts = { new: 0, retrying: 0, failed: 0 };
  for (const { state, total } of rows) counts[state] = Number(total);
  return counts;
}

/** The deliveries that are still to be tried. */
export async function countWaiting(database: Database, webhookId: string, lane: Lane = MAIN_LANE): Promise<number> {
  const { total } = await database.read((db) =>
    db
      .selectFrom('spillway_deliveries')
      .select((eb) => eb.fn.countAll().as('total'))
      .where('webhook_id', '=', webhookId)
      .where('lane', '=', lane)
      .where('state', 'in', ['new', 'retrying'])
      .executeTakeFirstOrThrow(),
  );
  return Number(total);
}

/** Deletes some of the deliveries that were given up, other than the newest `kept`. Returns those that it deleted. */
export async function dropOldFailures(database: Database, webhookId: string, kept: number): Promise<DeliveryRow[]> {
  const { failed } = await countDeliveries(database, webhookId);
  if (failed <= kept) return [];
  const dropped = await withWebhook(database, webhookId, async (db) => {
    const given = db.selectFrom('spillway_deliveries').selectAll().where('webhook_id', '=', webhookId);
    const oldest = given.where('state', '=', 'failed').orderBy('due_at');
    const rows = await oldest.limit(Math.min(failed - kept, CHUNK)).execute();
    const ids = rows.map((row) => row.id);
    await db.deleteFrom('spillway_deliveries').where(database.dialect.isIn('id', ids)).execute();
    return rows;
  });
  return dropped ?? [];
}

/** Newest first, by the first failure, which later attempts do not move. */
export function listFailures(
  database: Database,
  webhookId: string,
  before: FailurePosition | undefined,
  limit: number,
): Promise<DeliveryRow[]> {
  return database.read((db) =>
    db
      .selectFrom('spillway_deliveries')
      .selectAll()
      .where('webhook_id', '=', webhookId)
      .where((eb) =>
        before === undefined
          ? eb('first_failed_at', 'is not', null)
          : eb.and([
              eb('first_failed_at', '<=', before.at),
              eb.or([eb('first_failed_at', '<', before.at), eb('event_id', '<', before.eventId)]),
            ]),
      )
      .orderBy('first_failed_at', 'desc')
      .orderBy('event_id', 'desc')
      .limit(limit)
      .execute(),
  );
}

/** Starts afresh one failed delivery, or all that had failed by `now`. Gives their number, or undefined for no webhook. */
export async function replayFailures(
  database: Database,
  webhookId: string,
  now: number,
  eventId?: string,
): Promise<number | undefined> {
  for (let total = 0; ; ) {
    const count = await withWebhook(database, webhookId, async (db, webhook) => {
      const all = db.selectFrom('spillway_deliveries').select('id').limit(CHUNK);
      const query =
        eventId === undefined
          ? all.where('webhook_id', '=', webhookId).where('first_failed_at', '<=', now)
          : all.where('id', '=', keyIn(webhookId, eventId)).where('state', '<>', 'new');
      const ids = (await query.execute()).map((row) => row.id);
      if (ids.length === 0) return 0;
      await db
        .updateTable('spillway_deliveries')
        .set({ state: 'new', attempts: 0, due_at: now, first_failed_at: null, last_failed_at: null, last_error: null })
        .where(database.dialect.isIn('id', ids))
        .execute();
      await revise(db, webhook);
      return ids.length;
    });
    if (count === undefined) return undefined;
    total += count;
    if (count < CHUNK) return total;
  }
}
