import { sql } from 'kysely';
import { toSale } from '../../formats/rows.ts';
import type { SaleRow } from '../../ledger/tables.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import { type Cursor, START } from '../../sale/entry.ts';
import type { CursorRow } from './tables.ts';

/** A point between two events: after the entry `after`, and after the first `skipped` events of the next entry. */
export interface EventCursor {
  after: Cursor;
  skipped: number;
}

export interface Lease {
  owner: string;
  until: number;
}

export interface StoredCursor extends EventCursor {
  lease: Lease;
}

export interface CursorKey {
  subscription: string;
  saleId: string;
}

/** Sales that changed this lately are always checked. That is far more than a slow commit or a clock set back needs. */
const CHECKED_MS = 24 * 3_600_000;

const UNREAD: StoredCursor = { after: START, skipped: 0, lease: { owner: '', until: 0 } };

function toCursor(row: CursorRow | undefined): StoredCursor {
  if (row === undefined) return UNREAD;
  const lease = { owner: row.owner, until: row.leased_until };
  return { after: { number: row.number, id: row.entry_id }, skipped: row.skipped, lease };
}

async function selectRow(db: Db, key: CursorKey, lock = sql<unknown>``): Promise<CursorRow | undefined> {
  const query = sql<CursorRow>`select * from spillway_cursors
    where subscription = ${key.subscription} and sale_id = ${key.saleId} ${lock}`;
  return (await query.execute(db)).rows[0];
}

export async function readCursor(db: Db, key: CursorKey): Promise<StoredCursor> {
  return toCursor(await selectRow(db, key));
}

/** Locks a cursor, and stores what `change` makes of it. Returns false if `change` gave nothing. */
export async function changeCursor(
  db: Db,
  dialect: Dialect,
  key: CursorKey,
  change: (stored: StoredCursor) => StoredCursor | undefined,
): Promise<boolean> {
  const row = await selectRow(db, key, dialect.forUpdate);
  const next = change(toCursor(row));
  if (next === undefined) return false;
  const { after, skipped, lease } = next;
  const values = { number: after.number, entry_id: after.id, skipped, owner: lease.owner, leased_until: lease.until };
  const { subscription, saleId } = key;
  // Of two that insert at once, one breaks the primary key, and its transaction starts again.
  const query = row
    ? db
        .updateTable('spillway_cursors')
        .set(values)
        .where('subscription', '=', subscription)
        .where('sale_id', '=', saleId)
    : db.insertInto('spillway_cursors').values({ subscription, sale_id: saleId, ...values });
  await query.execute();
  return true;
}

/** Moves a subscription back in a sale's journal. It never moves forward, which would lose events. */
export async function rewind(db: Db, dialect: Dialect, key: CursorKey, to: EventCursor): Promise<boolean> {
  await changeReadBefore(db, dialect, key.subscription, async () => 0);
  return changeCursor(db, dialect, key, (from) => {
    const distance = from.after.number - to.after.number || from.skipped - to.skipped;
    return distance > 0 ? { ...from, ...to } : undefined;
  });
}

/** Starts a new subscription at the head of every sale, so that it hears nothing of the past. */
export async function subscribe(db: Db, dialect: Dialect, subscription: string): Promise<void> {
  await changeReadBefore(db, dialect, subscription, async () => (await readClock(db, dialect)) - CHECKED_MS);
  await db
    .insertInto('spillway_cursors')
    .columns(['subscription', 'sale_id', 'number', 'entry_id', 'skipped', 'owner', 'leased_until'])
    .expression(sql`select ${subscription}, id, head_number, head_id, 0, '', 0 from spillway_sales`)
    .execute();
}

export async function unsubscribe(db: Db, subscription: string): Promise<void> {
  await db.deleteFrom('spillway_subscriptions').where('name', '=', subscription).execute();
  await db.deleteFrom('spillway_cursors').where('subscription', '=', subscription).execute();
}

/**
 * The sales whose journals hold something that the subscription has not read. It also stores how far back that goes,
 * so that the next check passes over all older sales.
 */
export function salesBehind(database: Database, subscription: string): Promise<string[]> {
  const { dialect } = database;
  return database.write(async (db) => {
    let behind: SaleRow[] = [];
    await changeReadBefore(db, dialect, subscription, async (readBefore) => {
      const recently = (await readClock(db, dialect)) - CHECKED_MS;
      // A subquery, because for a join a planner may read all the subscription's cursors.
      const read = sql`select entry_id from spillway_cursors where subscription = ${subscription} and sale_id = s.id`;
      const { rows } = await sql<SaleRow>`select s.* from spillway_sales as s
        where s.changed_minute >= ${readBefore} and s.head_id <> coalesce((${read}), '')`.execute(db);
      // A rehearsal is never read, so one that was left behind would hold the time back for ever.
      behind = rows.filter((row) => !toSale(row).terms.rehearsal);
      return behind.reduce((oldest, row) => Math.min(oldest, row.changed_minute), recently);
    });
    return behind.map((row) => row.id);
  });
}

/** The lock makes a check and a rewind take turns, so a check cannot pass over a cursor that has just moved back. */
async function changeReadBefore(
  db: Db,
  dialect: Dialect,
  name: string,
  change: (readBefore: number) => Promise<number>,
): Promise<void> {
  const { rows } = await sql<{ read_before: number }>`select read_before from spillway_subscriptions
    where name = ${name} ${dialect.forUpdate}`.execute(db);
  const values = { read_before: await change(rows[0]?.read_before ?? 0) };
  // Of two that insert at once, one breaks the primary key, and its transaction starts again.
  const query = rows[0]
    ? db.updateTable('spillway_subscriptions').set(values).where('name', '=', name)
    : db.insertInto('spillway_subscriptions').values({ name, ...values });
  await query.execute();
}
