import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, type RawBuilder, sql } from 'kysely';
import pg from 'pg';
import { writeTogether } from '../../corking.ts';
import { BusyError, DeniedError } from '../../errors.ts';
import {
  ConflictError,
  type Db,
  type Dialect,
  type Migrator,
  ReadOnlyError,
  type Rows,
  type Value,
} from '../dialect.ts';
import { TIMEOUTS } from '../timeouts.ts';
import { transaction } from '../transaction.ts';
import { checkPostgres } from './postgres-checks.ts';
import { postgresTarget } from './postgres-tls.ts';
import { Sockets } from './sockets.ts';
import { updateFrom } from './standard.ts';

const MAX_WRITERS = 6;
const MAX_READERS = 8;
const MIGRATION_LOCK = 0x5911_7a71;

/** Unique violation, serialization failure, deadlock. */
const CONFLICTS = /^(23505|40001|40P01)$/;
/** Connection, idle timeout, login, missing database, resources, lock timeout, shutdown, I/O. */
const OUTAGES = /^(08...|25P03|28...|3D000|53...|55...|57...|58...)$/;

// Every write finds its rows by key. Tables that were empty a second ago would otherwise be planned as scans.
const PLAN_BY_KEY = [
  'set local enable_seqscan = off',
  'set local enable_hashjoin = off',
  'set local enable_mergejoin = off',
  'set local jit = off',
];
/** A missing grant, column, table or schema. */
const DENIALS = /^(42501|42703|42P01|3F000)$/;
const READ_ONLY = '25006';

const IS_STALE = "select current_setting('transaction_read_only') = 'on' as stale";

// Set for each transaction rather than each session, so that a pooler in between changes nothing.
const BEGIN_WRITE = [
  'begin isolation level read committed',
  `set local lock_timeout = ${TIMEOUTS.lockWaitMs}`,
  `set local idle_in_transaction_session_timeout = ${TIMEOUTS.idleTransactionMs}`,
  `set local statement_timeout = ${TIMEOUTS.statementMs}`,
  // A buyer is told SUCCESS on the strength of this commit. A stricter server setting is left as it is.
  "select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'",
  ...PLAN_BY_KEY,
  IS_STALE,
].join('; ');

/** Not declared `read only`, because a proxy would take that as leave to use a replica. */
const beginRead = (isolation: string, statementMs: number): string =>
  [
    `begin isolation level ${isolation}`,
    `set local idle_in_transaction_session_timeout = ${TIMEOUTS.readMs}`,
    `set local statement_timeout = ${statementMs}`,
    IS_STALE,
  ].join('; ');

const BEGIN_MIGRATION = [
  'begin isolation level read committed',
  'set local lock_timeout = 0',
  `set local idle_in_transaction_session_timeout = ${TIMEOUTS.idleMigrationMs}`,
  'set local statement_timeout = 0',
  ...PLAN_BY_KEY,
].join('; ');

export function openPostgres(url: string): Dialect {
  const sockets = new Sockets();
  const writer = connect(url, MAX_WRITERS, sockets, TIMEOUTS.statementMs);
  const reader = connect(url, MAX_READERS, sockets, TIMEOUTS.readMs);
  const probe = connect(url, 1, sockets, TIMEOUTS.beginMs);
  return {
    name: 'postgres',
    writer,
    reader,
    remote: { probe, disconnect: () => sockets.destroyAll() },
    poolSizes: { reader: MAX_READERS, writer: MAX_WRITERS },
    pipelines: true,
    maxWriters: MAX_WRITERS - 2,
    begin: {
      write: [BEGIN_WRITE],
      snapshot: [beginRead('repeatable read', TIMEOUTS.readMs)],
      read: [beginRead('read committed', TIMEOUTS.statementMs)],
    },
    checkDeferred: 'set constraints all immediate',
    now: sql<number>`floor(extract(epoch from clock_timestamp()) * 1000)::bigint`,
    forUpdate: sql`for update`,
    forUpdateOrSkip: sql`for update skip locked`,
    isIn: (column, keys) => sql<boolean>`${sql.ref(column)} = any(${arrayOf(keys)}::text[])`,
    insert,
    update: updateFrom((rows) => asTable(columnsOf(rows))),
    hasTable: async (db, table) => {
      // `to_regclass` reads a cache, which can miss a table that was made since this transaction began.
      const query = sql`select 1 from pg_class where relname = ${table} and pg_table_is_visible(oid)`;
      return (await query.execute(db)).rows.length > 0;
    },
    openMigrator: () => openMigrator(url),
    checkServer: checkPostgres,
    close: () => sockets.close([writer, reader, probe]),
  };
}

/** The lock ends with each transaction, because behind a pooler the next one may run on another connection. */
function openMigrator(url: string): Migrator {
  const pool = connect(url, 1, new Sockets());
  const lock = sql<{ held: boolean }>`select pg_try_advisory_xact_lock(${MIGRATION_LOCK}) as held`;
  return {
    exclusively: (work) =>
      transaction(pool, [BEGIN_MIGRATION], { pipelined: false }, async (db) =>
        (await lock.execute(db)).rows[0]?.held ? work(db) : 'locked',
      ),
    close: () => pool.destroy(),
  };
}

interface Column {
  name: string;
  sqlType: 'bigint' | 'text';
  values: Value[];
}

function columnsOf({ columns, records }: Rows): Column[] {
  return Object.entries(columns).map(([name, type]) => ({
    name,
    sqlType: type === 'integer' ? 'bigint' : 'text',
    values: records.map((record) => record[name] ?? null),
  }));
}

function asTable(columns: Column[]): RawBuilder<unknown> {
  const arrays = columns.map(({ sqlType, values }) => sql`${arrayOf(values)}::${sql.raw(sqlType)}[]`);
  return sql`unnest(${sql.join(arrays)}) as v(${sql.raw(columns.map(({ name }) => name).join(', '))})`;
}

/** A value that all rows share is sent once. For orders, that saves a sixth of the server's CPU time. */
function insert(table: string, rows: Rows): RawBuilder<unknown> {
  const columns = columnsOf(rows);
  const varying = columns.filter(({ values }, index) => index === 0 || values.some((value) => value !== values[0]));
  const selected = columns.map((column) =>
    varying.includes(column) ? sql.raw(column.name) : sql`${column.values[0]}::${sql.raw(column.sqlType)}`,
  );
  const names = sql.raw(Object.keys(rows.columns).join(', '));
  return sql`insert into ${sql.raw(table)} (${names}) select ${sql.join(selected)} from ${asTable(varying)}`;
}

/**
 * pg escapes an array's elements one by one, which took a twentieth of the time of an order. A JSON array is a
 * PostgreSQL one but for its brackets, as long as it has no escapes but those of quotes and backslashes.
 */
function arrayOf(values: readonly Value[]): string | readonly Value[] {
  const json = JSON.stringify(values);
  return /\\[^"\\]/.test(json) ? values : `{${json.slice(1, -1)}}`;
}

function connect(url: string, max: number, sockets: Sockets, replyMs?: number): Db {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    max,
    types,
    keepAlive: true,
    pipeline: true,
    idleTimeoutMillis: 60_000,
    connectionTimeoutMillis: TIMEOUTS.connectMs,
    query_timeout: replyMs && replyMs + 1_000,
    ...postgresTarget(url),
  });
  // A broken connection also fails the statement that uses it, which is where it is handled.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  pool.on('connect', (client) => sockets.add(socketOf(client)));
  const guarded: PostgresPool = {
    connect: () => pool.connect().then(guard, (error) => Promise.reject(translate(error))),
    end: () => pool.end(),
  };
  return new Kysely({ dialect: new PostgresDialect({ pool: guarded }) });
}

function socketOf(client: pg.PoolClient): pg.Connection['stream'] {
  return (client as pg.PoolClient & pg.Client).connection.stream;
}

/** After an outage the connection's state is unknown: it takes no further statement, and is not used again. */
function guard(client: pg.PoolClient): PostgresPoolClient {
  let outage: BusyError | undefined;
  const query = async (text: string, values: unknown[]): Promise<pg.QueryResult> => {
    if (outage) throw outage;
    writeTogether(socketOf(client));
    try {
      const result = await client.query(text, values);
      // Several statements in one text give a list of results.
      return Array.isArray(result) ? result.at(-1) : result;
    } catch (cause) {
      const error = translate(cause);
      if (error instanceof BusyError) outage = error;
      throw error;
    }
  };
  return { query, release: () => client.release(outage) } as unknown as PostgresPoolClient;
}

function translate(cause: unknown): unknown {
  if (cause instanceof pg.DatabaseError) {
    if (CONFLICTS.test(cause.code ?? '')) return new ConflictError(cause.message);
    if (DENIALS.test(cause.code ?? '')) return new DeniedError(cause.message, { cause });
    if (cause.code === READ_ONLY) return new ReadOnlyError();
    if (!OUTAGES.test(cause.code ?? '')) return cause;
  }
  return new BusyError('the database is unavailable', { cause });
}
