import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { StartError } from '../../errors.ts';
import type { Database } from '../database.ts';
import type { Db, Dialect } from '../dialect.ts';
import { FIRST_SCHEMA } from './001-first-schema.ts';
import { cursors } from './002-cursors.ts';

export type Ddl = Pick<Dialect, 'createTable'>;

const MIGRATIONS: readonly ((ddl: Ddl) => string[])[] = [
  (ddl) => FIRST_SCHEMA.flatMap((table) => ddl.createTable(table)),
  cursors,
];

/** What every instance of one deployment shares. Made at the first start, and kept in the ledger. */
export interface Deployment {
  /** Prefixes the Redis keys, so that two ledgers can never read each other's gate or queue. */
  id: string;
  tokenKey: Buffer;
}

/** The statements that take a schema from version `from` to the newest. */
export function migrationSql(ddl: Ddl, from: number): string[] {
  return MIGRATIONS.slice(from).flatMap((migration, index) => [
    ...migration(ddl),
    "delete from spillway_meta where name = 'schema'",
    `insert into spillway_meta (name, value) values ('schema', '${from + index + 1}')`,
  ]);
}

export async function schemaVersion(db: Db, dialect: Dialect): Promise<number> {
  const version = (await dialect.hasTable(db, 'spillway_meta')) ? Number((await readMeta(db, 'schema')) ?? 0) : 0;
  if (version <= MIGRATIONS.length) return version;
  throw new StartError(
    `The database has schema version ${version}, and this Spillway knows only up to ${MIGRATIONS.length}. Run the newer Spillway.`,
  );
}

/** What `migrate` would run. */
export async function pendingSql(database: Database): Promise<string[]> {
  const { dialect } = database;
  return migrationSql(dialect, await database.read((db) => schemaVersion(db, dialect)));
}

/** Brings the schema up to date. Safe when several processes start at once. */
export async function migrate(database: Database): Promise<Deployment> {
  const { dialect } = database;
  await database.write((db) =>
    dialect.whileMigrating(db, async () => {
      for (const statement of migrationSql(dialect, await schemaVersion(db, dialect))) {
        await sql.raw(statement).execute(db);
      }
    }),
  );
  return database.write(async (db) => ({
    id: await ensureRandom(db, 'deployment', 6),
    tokenKey: Buffer.from(await ensureRandom(db, 'token_key', 32), 'hex'),
  }));
}

async function readMeta(db: Db, name: string): Promise<string | undefined> {
  const row = await db.selectFrom('spillway_meta').select('value').where('name', '=', name).executeTakeFirst();
  return row?.value;
}

async function ensureRandom(db: Db, name: string, bytes: number): Promise<string> {
  const known = await readMeta(db, name);
  if (known !== undefined) return known;
  const value = randomBytes(bytes).toString('hex');
  await db.insertInto('spillway_meta').values({ name, value }).execute();
  return value;
}
