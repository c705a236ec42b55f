import { sql } from 'kysely';
import type { Database } from '../../platform/sql/database.ts';
import { type Cursor, START } from '../../sale/entry.ts';
import type { TopicCursorRow } from './tables.ts';

/** The first time that a broker is configured, what is already in the journals is taken as published. */
export function startTopicsOnce(database: Database): Promise<void> {
  return database.write(async (db) => {
    if (await db.selectFrom('spillway_meta').select('name').where('name', '=', 'topics').executeTakeFirst()) return;
    await db.insertInto('spillway_meta').values({ name: 'topics', value: 'started' }).execute();
    await sql`insert into spillway_topic_cursors (sale_id, number, entry_id, owner, leased_until)
      select id, head_number, head_id, '', 0 from spillway_sales`.execute(db);
  });
}

/** The sales with entries to publish that no other scheduler is at. */
export async function salesToPublish(database: Database, owner: string, now: number): Promise<string[]> {
  const { rows } = await database.read((db) =>
    sql<{ id: string }>`select s.id from spillway_sales as s left join spillway_topic_cursors as c on c.sale_id = s.id
      where c.sale_id is null or (c.entry_id <> s.head_id and (c.owner = ${owner} or c.leased_until < ${now}))`.execute(
      db,
    ),
  );
  return rows.map((row) => row.id);
}

export interface Lease {
  owner: string;
  now: number;
  until: number;
}

/** Takes or renews a sale's lease, moving its cursor if `to` is given. Returns the cursor, or nothing if another has it. */
export function leaseCursor(
  database: Database,
  saleId: string,
  { owner, now, until }: Lease,
  to?: Cursor,
): Promise<Cursor | undefined> {
  return database.write(async (db) => {
    const { rows } = await sql<TopicCursorRow>`select * from spillway_topic_cursors
      where sale_id = ${saleId} ${database.dialect.forUpdate}`.execute(db);
    const [row] = rows;
    if (row && row.owner !== owner && row.leased_until >= now) return undefined;
    const cursor = to ?? (row ? { number: row.number, id: row.entry_id } : START);
    const values = { number: cursor.number, entry_id: cursor.id, owner, leased_until: until };
    if (row) await db.updateTable('spillway_topic_cursors').set(values).where('sale_id', '=', saleId).execute();
    else
      await db
        .insertInto('spillway_topic_cursors')
        .values({ sale_id: saleId, ...values })
        .execute();
    return cursor;
  });
}
