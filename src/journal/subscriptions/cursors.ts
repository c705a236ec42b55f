import { sql } from 'kysely';
import type { Database } from '../../platform/sql/database.ts';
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
export function rewind(db: Db, dialect: Dialect, key: CursorKey, to: EventCursor): Promise<boolean> {
  return changeCursor(db, dialect, key, (from) => {
    const distance = from.after.number - to.after.number || from.skipped - to.skipped;
    return distance > 0 ? { ...from, ...to } : undefined;
  });
}

/** Starts a new subscription at the head of every sale, so that it hears nothing of the past. */
export async function subscribe(db: Db, subscription: string): Promise<void> {
  await db
    .insertInto('spillway_cursors')
    .columns(['subscription', 'sale_id', 'number', 'entry_id', 'skipped', 'owner', 'leased_until'])
    .expression(sql`select ${subscription}, id, head_number, head_id, 0, '', 0 from spillway_sales`)
    .execute();
}

export async function unsubscribe(db: Db, subscription: string): Promise<void> {
  await db.deleteFrom('spillway_cursors').where('subscription', '=', subscription).execute();
}

/** The sales whose journals hold something that the subscription has not read. */
export async function salesBehind(database: Database, subscription: string): Promise<string[]> {
  const { rows } = await database.read((db) =>
    sql<{ id: string }>`select s.id from spillway_sales as s
      left join spillway_cursors as c on c.subscription = ${subscription} and c.sale_id = s.id
      where c.entry_id is null or c.entry_id <> s.head_id`.execute(db),
  );
  return rows.map((row) => row.id);
}
