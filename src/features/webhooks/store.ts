// The endpoints, and the leases by which one scheduler at a time serves each.

import { sql, type UpdateObject } from 'kysely';
import { type EventCursor, rewind, subscribe, unsubscribe } from '../../journal/subscriptions/cursors.ts';
import type { Database } from '../../platform/sql/database.ts';
import { readClock } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Tables } from '../../platform/sql/table.ts';
import { PLACES_LANE, subscriptionName, wantsPlaces } from './lanes.ts';
import type { WebhookRow } from './tables.ts';

/** Rows that an operator's call changes in one transaction, so that orders do not wait long for the writer. */
export const CHUNK = 1_000;

export function listWebhooks(database: Database): Promise<WebhookRow[]> {
  return database.read((db) => db.selectFrom('spillway_webhooks').selectAll().orderBy('id').execute());
}

export function readWebhook(database: Database, id: string): Promise<WebhookRow | undefined> {
  return database.read((db) => db.selectFrom('spillway_webhooks').selectAll().where('id', '=', id).executeTakeFirst());
}

async function lock(database: Database, db: Db, id: string): Promise<WebhookRow | undefined> {
  const query = sql<WebhookRow>`select * from spillway_webhooks where id = ${id} ${database.dialect.forUpdate}`;
  return (await query.execute(db)).rows[0];
}

/** Every write to a webhook's cursors and deliveries locks its row first. Gives undefined if there is no such row. */
export function withWebhook<T>(
  database: Database,
  id: string,
  work: (db: Db, webhook: WebhookRow) => Promise<T>,
): Promise<T | undefined> {
  return database.write(async (db) => {
    const webhook = await lock(database, db, id);
    return webhook && work(db, webhook);
  });
}

export async function revise(
  db: Db,
  { id, revision }: WebhookRow,
  change: UpdateObject<Tables, 'spillway_webhooks'> = {},
): Promise<void> {
  await db
    .updateTable('spillway_webhooks')
    .set({ ...change, revision: revision + 1 })
    .where('id', '=', id)
    .execute();
}

/** Creates a webhook, or changes and enables one, which keeps its secret. Gives undefined if `max` exist already. */
export function putWebhook(
  database: Database,
  wanted: Pick<WebhookRow, 'id' | 'url' | 'event_types' | 'secret'>,
  max: number,
): Promise<WebhookRow | undefined> {
  return database.write(async (db) => {
    const places = subscriptionName(wanted.id, PLACES_LANE);
    const known = await lock(database, db, wanted.id);
    if (known) {
      const change = { url: wanted.url, event_types: wanted.event_types, disabled: 0 };
      await revise(db, known, change);
      if (wantsPlaces(known) && !wantsPlaces(wanted)) await unsubscribe(db, places);
      if (wantsPlaces(wanted) && !wantsPlaces(known)) await subscribe(db, database.dialect, places);
      return { ...known, ...change };
    }
    if ((await db.selectFrom('spillway_webhooks').select('id').execute()).length >= max) return undefined;
    const created_at = await readClock(db, database.dialect);
    const blank = { old_secret: '', old_secret_until: 0, disabled: 0, lease_owner: '', lease_until: 0 };
    const webhook = { ...wanted, ...blank, revision: 1, created_at };
    await db.insertInto('spillway_webhooks').values(webhook).execute();
    await subscribe(db, database.dialect, subscriptionName(wanted.id));
    if (wantsPlaces(wanted)) await subscribe(db, database.dialect, places);
    return webhook;
  });
}

export function rotateSecret(
  database: Database,
  id: string,
  secret: string,
  oldUntil: number,
): Promise<WebhookRow | undefined> {
  return withWebhook(database, id, async (db, webhook) => {
    const change = { secret, old_secret: webhook.secret, old_secret_until: oldUntil };
    await revise(db, webhook, change);
    return { ...webhook, ...change };
  });
}

/** Has a sale's events sent again from `to`. Gives undefined if there is no such webhook. */
export function replayFrom(database: Database, id: string, saleId: string, to: EventCursor): Promise<true | undefined> {
  return withWebhook(database, id, async (db, webhook) => {
    await rewind(db, database.dialect, { subscription: subscriptionName(id), saleId }, to);
    const places = { subscription: subscriptionName(id, PLACES_LANE), saleId };
    if (wantsPlaces(webhook)) await rewind(db, database.dialect, places, to);
    await revise(db, webhook);
    return true as const;
  });
}

/** Whether there was one. The row goes last, disabled until then, so a crash halfway leaves no orphans. */
export async function deleteWebhook(database: Database, id: string): Promise<boolean> {
  for (;;) {
    const done = await withWebhook(database, id, async (db, webhook) => {
      const query = db.selectFrom('spillway_deliveries').select('id').where('webhook_id', '=', id).limit(CHUNK);
      const ids = (await query.execute()).map((row) => row.id);
      await db.deleteFrom('spillway_deliveries').where(database.dialect.isIn('id', ids)).execute();
      if (ids.length === CHUNK) {
        await revise(db, webhook, { disabled: 1 });
        return false;
      }
      await unsubscribe(db, subscriptionName(id));
      await unsubscribe(db, subscriptionName(id, PLACES_LANE));
      await db.deleteFrom('spillway_webhooks').where('id', '=', id).execute();
      return true;
    });
    if (done !== false) return done === true;
  }
}

/** Renews the owner's leases and takes those that have run out. */
export async function takeLeases(database: Database, owner: string, leaseMs: number): Promise<void> {
  await database.write(async (db) => {
    const now = await readClock(db, database.dialect);
    await db
      .updateTable('spillway_webhooks')
      .set({ lease_owner: owner, lease_until: now + leaseMs })
      .where('disabled', '=', 0)
      .where((eb) => eb.or([eb('lease_owner', '=', owner), eb('lease_until', '<', now)]))
      .execute();
  });
}

export async function releaseLeases(database: Database, owner: string): Promise<void> {
  await database.write((db) =>
    db
      .updateTable('spillway_webhooks')
      .set({ lease_owner: '', lease_until: 0 })
      .where('lease_owner', '=', owner)
      .execute(),
  );
}
