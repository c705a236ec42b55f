// MySQL and MariaDB.
import { Kysely, MysqlAdapter, MysqlIntrospector, type RawBuilder, sql } from 'kysely';
import type { ConnectionOptions } from 'mysql2';
import type { Db, Dialect, Migrator, Rows } from '../dialect.ts';
import { checkMysql } from './mysql-checks.ts';
import { IndexedDeletes } from './mysql-compiler.ts';
import { mysqlDriver } from './mysql-driver.ts';
import { LIMIT_IDLING, type Purpose } from './mysql-session.ts';
import { parseMysqlUrl } from './mysql-url.ts';
import { Sockets } from './sockets.ts';
import { tuplesOf } from './standard.ts';

const MAX_WRITERS = 6;
const MAX_READERS = 8;
/** Such locks are the whole server's, and their names are at most 64 characters. */
const MIGRATION_LOCK = sql`left(concat('spillway:', database()), 64)`;
/** The column, index or check that was to be added exists, or the one that was to be dropped does not. */
const REPEATED_DDL = new Set([1060, 1061, 1091, 1826, 3822, 3940]);

/**
 * A proxy that splits reads keeps a transaction on the primary, unless it is declared `read only`. The server is asked
 * what it is, because `read_only` closes no connection, fails no read, and does not stop a privileged user's writes.
 */
const BEGIN_ON_PRIMARY = [
  'start transaction',
  "select concat(@@read_only) not in ('0', 'OFF') or concat(@@innodb_read_only) not in ('0', 'OFF') as stale",
];

// JSON_TABLE cuts a value short without an error. These are wider than the columns, which then refuse it.
const JSON_TYPES = { key: 'varchar(321) charset utf8mb4', text: 'longtext charset utf8mb4', integer: 'bigint' };

export function openMysql(url: string): Dialect {
  const target = parseMysqlUrl(url);
  const sockets = new Sockets();
  const writer = connect(target, 'write', MAX_WRITERS, sockets);
  const reader = connect(target, 'read', MAX_READERS, sockets);
  const probe = connect(target, 'read', 1, sockets);
  return {
    name: 'mysql',
    writer,
    reader,
    remote: { probe, disconnect: () => sockets.destroyAll() },
    poolSizes: { reader: MAX_READERS, writer: MAX_WRITERS },
    // A deadlock ends the transaction, and what had been sent behind it would then commit alone.
    pipelines: false,
    maxWriters: MAX_WRITERS - 2,
    // A reader's session is REPEATABLE READ, so each of its transactions is a snapshot.
    begin: { write: [LIMIT_IDLING, ...BEGIN_ON_PRIMARY], snapshot: BEGIN_ON_PRIMARY, read: BEGIN_ON_PRIMARY },
    // now() would be the time at which the statement began.
    now: sql<number>`cast(unix_timestamp(sysdate(3)) * 1000 as signed)`,
    forUpdate: sql`for update`,
    forUpdateOrSkip: sql`for update skip locked`,
    // The driver writes an array as a list, and an array of arrays as a list of rows.
    isIn: (column, keys) => (keys.length === 0 ? sql<boolean>`false` : sql<boolean>`${sql.ref(column)} in (${keys})`),
    insert: (table, rows) =>
      sql`insert into ${sql.raw(`${table} (${Object.keys(rows.columns).join(', ')})`)} values ${tuplesOf(rows)}`,
    update: (table, rows, set, where) => {
      const [key] = Object.keys(rows.columns);
      const assignments = Object.entries(set).map(([column, value]) => `t.${column} = ${value}`);
      // Left to choose, the planner scans a small table, and then waits for rows that other sales have locked.
      const join = `straight_join ${table} as t force index (primary) on t.${key} = v.${key}`;
      return sql`update ${asTable(rows)} ${sql.raw(`${join} set ${assignments.join(', ')} where ${where}`)}`;
    },
    hasTable: async (db, table) => {
      const { rows } = await sql`select 1 from information_schema.tables
        where table_schema = database() and table_name = ${table}`.execute(db);
      return rows.length > 0;
    },
    openMigrator: () => openMigrator(target),
    checkServer: checkMysql,
    close: () => sockets.close([writer, reader, probe]),
  };
}

function connect(target: ConnectionOptions, purpose: Purpose, size: number, sockets: Sockets): Db {
  return new Kysely({
    dialect: {
      createAdapter: () => new MysqlAdapter(),
      createDriver: () => mysqlDriver(target, purpose, size, sockets),
      createIntrospector: (db) => new MysqlIntrospector(db),
      createQueryCompiler: () => new IndexedDeletes(),
    },
  });
}

function asTable(rows: Rows): RawBuilder<unknown> {
  const fields = Object.entries(rows.columns).map(
    ([name, type], index) => `${name} ${JSON_TYPES[type]} path '$[${index}]'`,
  );
  return sql`json_table(${JSON.stringify(tuplesOf(rows))}, '$[*]' columns (${sql.raw(fields.join(', '))})) as v`;
}

/** DDL ends the transaction and its locks, so this lock is the connection's, and goes when that does. */
function openMigrator(target: ConnectionOptions): Migrator {
  const pool = connect(target, 'migrate', 1, new Sockets());
  const lock = sql<{ held: number }>`select get_lock(${MIGRATION_LOCK}, 0) as held`;
  return {
    exclusively: (work) =>
      pool.connection().execute(async (db) => {
        if ((await lock.execute(db)).rows[0]?.held !== 1) return 'locked';
        try {
          await sql`start transaction`.execute(db);
          const value = await work(db);
          await sql`commit`.execute(db);
          return value;
        } finally {
          await sql`rollback`.execute(db);
          await sql`do release_lock(${MIGRATION_LOCK})`.execute(db);
        }
      }),
    isRepeatedDdl: (error) => REPEATED_DDL.has((error as { errno: number }).errno),
    close: () => pool.destroy(),
  };
}
