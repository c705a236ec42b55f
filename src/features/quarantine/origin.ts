// A database's origin is a value that its replicas share, and that a restored dump does not.
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { DatabaseConfig } from '../../platform/sql/open.ts';
import { Marker } from './marker.ts';

/** The row of `spillway_meta` with the origin that the ledger had when it was last known to be whole. */
export const STORED_ORIGIN = 'origin';

export interface Origin {
  read(db: Db): Promise<string>;
  /** On SQLite. */
  marker?: Marker;
}

export async function openOrigin(config: DatabaseConfig, database: Database): Promise<Origin> {
  if (config.kind === 'sqlite') {
    const marker = await Marker.open(config.dataDir);
    return { read: async () => marker.id, marker };
  }
  if (config.kind === 'postgres') return { read: await postgresOrigin(database) };
  await database.write(async (db) => {
    const row = await db.selectFrom('spillway_origin').select('id').executeTakeFirst();
    if (row === undefined) await db.insertInto('spillway_origin').values({ id: 1 }).execute();
  });
  return { read: mysqlOrigin };
}

async function postgresOrigin(database: Database): Promise<Origin['read']> {
  // Some hosted servers keep this function to themselves. The two oids alone still differ in nearly every dump.
  const mayRead = sql`select has_function_privilege('pg_control_system()', 'execute') as value`;
  const system = (await database.read((db) => valueOfQuery<boolean>(db, mayRead)))
    ? sql`(select system_identifier from pg_control_system())`
    : sql`0`;
  const query = sql`select concat_ws(' ', ${system}, oid, 'spillway_origin'::regclass::oid) as value
    from pg_database where datname = current_database()`;
  return (db) => valueOfQuery(db, query);
}

/**
 * A replica runs each statement at the primary's time, and a restore runs it at its own. MySQL keeps that time for a
 * table. MariaDB gives the time of the table's file instead, so there the table is versioned and the row's time is used.
 */
async function mysqlOrigin(db: Db): Promise<string> {
  type Row = { type: string; created: string };
  const { rows } = await sql<Row>`select table_type as type, concat(table_schema, ' ', create_time) as created
    from information_schema.tables where table_schema = database() and table_name = 'spillway_origin'`.execute(db);
  const [{ type, created }] = rows as [Row];
  if (type !== 'SYSTEM VERSIONED') return created;
  return valueOfQuery(db, sql`select concat_ws(' ', database(), max(row_start)) as value from spillway_origin`);
}

async function valueOfQuery<T = string>(db: Db, query: RawBuilder<unknown>): Promise<T> {
  const [{ value }] = (await query.execute(db)).rows as [{ value: T }];
  return value;
}

export async function readStoredOrigin(db: Db): Promise<string | undefined> {
  const query = db.selectFrom('spillway_meta').select('value').where('name', '=', STORED_ORIGIN);
  return (await query.executeTakeFirst())?.value;
}

export async function storeOrigin(db: Db, value: string): Promise<void> {
  await db.deleteFrom('spillway_meta').where('name', '=', STORED_ORIGIN).execute();
  await db.insertInto('spillway_meta').values({ name: STORED_ORIGIN, value }).execute();
}
