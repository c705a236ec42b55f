import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { open, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Kysely, type RawBuilder, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from 'kysely';
import Database from 'libsql';
import { StartError } from '../../errors.ts';
import type { Db, Dialect, Rows } from '../dialect.ts';
import { TIMEOUTS } from '../timeouts.ts';
import { transaction } from '../transaction.ts';
import { threadDriver } from './sqlite-driver.ts';
import { tuplesOf, updateFrom } from './standard.ts';

/** Enough that an audit and an export leave one for buyers. */
const READERS = 3;
const SHARED = `pragma busy_timeout = ${TIMEOUTS.lockWaitMs};`;
const WRITER = `${SHARED} pragma journal_mode = wal; pragma synchronous = full; pragma cache_size = -32000;`;
const READER = `${SHARED} pragma query_only = on;`;

export function openSqlite(dataDir: string): Dialect {
  const unlock = lockFolder(dataDir);
  const file = join(dataDir, 'spillway.db');
  const writer = connect(file, WRITER, 1);
  const reader = connect(file, READER, READERS);
  return {
    name: 'sqlite',
    writer,
    reader,
    file: {
      bytes: async () => (await stat(file)).size,
      rewrite: () => rewrite(writer),
      copies: async () => (await readdir(dataDir)).filter((name) => name.startsWith('spillway.schema-')).sort(),
    },
    poolSizes: { reader: READERS, writer: 1 },
    pipelines: true,
    maxWriters: 1,
    begin: { write: ['begin immediate'], snapshot: ['begin'], read: [] },
    now: sql<number>`cast(round(unixepoch('subsec') * 1000) as integer)`,
    // `begin immediate` has locked the whole file.
    forUpdate: sql``,
    forUpdateOrSkip: sql``,
    isIn: (column, keys) => sql<boolean>`${sql.ref(column)} in (select value from json_each(${JSON.stringify(keys)}))`,
    insert: (table, rows) => {
      const names = sql.raw(Object.keys(rows.columns).join(', '));
      return sql`insert into ${sql.raw(table)} (${names}) select ${names} from ${asTable(rows)}`;
    },
    update: updateFrom(asTable),
    hasTable: async (db, table) => {
      const { rows } = await sql`select 1 from sqlite_schema where name = ${table}`.execute(db);
      return rows.length > 0;
    },
    // The folder's lock keeps other processes out, and the writer has no time limit.
    openMigrator: () => ({
      exclusively: (work) => transaction(writer, ['begin immediate'], { pipelined: false }, work),
      copy: (label) => copyTo(writer, join(dataDir, `spillway.${label}.db`)),
      close: async () => {},
    }),
    close: async () => {
      await reader.destroy();
      await writer.destroy();
      unlock();
    },
  };
}

function asTable(rows: Rows): RawBuilder<unknown> {
  const fields = Object.keys(rows.columns).map((name, index) => `value ->> ${index} as ${name}`);
  const json = JSON.stringify(tuplesOf(rows));
  // Each row is parsed once rather than once a column. The offset keeps SQLite from undoing that.
  const parsed = sql`select jsonb(value) as value from json_each(${json}) limit -1 offset 0`;
  return sql`(select ${sql.raw(fields.join(', '))} from (${parsed})) as v`;
}

/** `secure_delete` would not do: it misses what was deleted before it was set, and every commit would pay for it. */
function rewrite(writer: Db): Promise<boolean> {
  return writer.connection().execute(async (db) => {
    // The new file is built on disk, as it may not fit in memory.
    await sql`pragma temp_store = file`.execute(db);
    await sql`vacuum`.execute(db).finally(() => sql`pragma temp_store = default`.execute(db));
    const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
    return rows[0]?.busy === 0;
  });
}

/** The copy gets its name only when it is whole and on disk. */
async function copyTo(db: Db, file: string): Promise<string> {
  const unfinished = `${file}.unfinished`;
  await rm(unfinished, { force: true });
  const handle = await open(unfinished, 'w', 0o600);
  try {
    await sql`vacuum into ${unfinished}`.execute(db);
    await handle.sync();
    await rename(unfinished, file);
    return file;
  } finally {
    await handle.close();
    await rm(unfinished, { force: true });
  }
}

function connect(file: string, pragmas: string, size: number): Db {
  return new Kysely({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => threadDriver({ file, pragmas }, size),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
}

/** The lock is the operating system's, so it ends with the process however that ends. */
function lockFolder(dataDir: string): () => void {
  let lock: Database.Database | undefined;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    // SQLite would let everyone read a new file. Its logs get the mode of the file that they belong to.
    for (const path of ['spillway.lock', 'spillway.db'].map((name) => join(dataDir, name))) {
      if (!existsSync(path)) writeFileSync(path, '', { mode: 0o600, flag: 'a' });
    }
    lock = new Database(join(dataDir, 'spillway.lock'));
    lock.exec('begin exclusive');
  } catch (cause) {
    lock?.close();
    const { code, message } = cause as Error & { code?: string };
    throw new StartError(
      code === 'SQLITE_BUSY'
        ? `Another Spillway process is using ${dataDir}. Stop it, or set SPILLWAY_DATA_DIR to another folder. To run several processes, set SPILLWAY_DATABASE_URL.`
        : `SPILLWAY_DATA_DIR (${dataDir}) cannot be used: ${message}. Set it to a folder that this user can write to.`,
    );
  }
  const held = lock;
  return () => {
    held.exec('rollback');
    held.close();
  };
}
