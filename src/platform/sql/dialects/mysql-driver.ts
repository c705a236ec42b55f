import type { Duplex } from 'node:stream';
import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from 'kysely';
import mysql, { type ConnectionOptions, type Pool, type PoolConnection } from 'mysql2';
import { BusyError, DeniedError } from '../../errors.ts';
import { ConflictError, ReadOnlyError } from '../dialect.ts';
import { TIMEOUTS } from '../timeouts.ts';
import { ALLOW_IDLING, type Purpose, STATEMENT_MS, sessionSql } from './mysql-session.ts';
import type { Sockets } from './sockets.ts';

const MAX_WAITING = 10_000;

// By number, because MySQL and MariaDB give some of them different names.
/** Row changed since it was read, duplicate key, deadlock. */
const CONFLICTS = new Set([1020, 1062, 1213]);
// biome-ignore format: one line for each kind of trouble
const OUTAGES = new Set([
  1021, 1030, 1037, 1038, 1041, 1114, 1135, 1180, 1206, 1598, // disk, memory, a failed commit
  1040, 1044, 1049, 1129, 1130, 1203, 1226, 3159, // no way in
  1205, 1317, 1927, 1969, 3024, 4031, // timed out or killed
]);
const READ_ONLY = new Set([1290, 1792, 1836]);
/** A missing column, grant or table. The connection is not used again, as only a new one sees a restored grant. */
const DENIALS = new Set([1054, 1142, 1143, 1146]);
/** No server sends these numbers. A proxy does: 2000 and up are a client's own errors, and 9000 and up ProxySQL's. */
const isFromProxy = (errno: number): boolean => (errno >= 2000 && errno < 3000) || (errno >= 9000 && errno < 10_000);
/** Connection and login. */
const OUTAGE_STATES = /^(08|28)/;

/** After an outage the connection's state is unknown: it takes no further statement, and is not used again. */
class Session implements DatabaseConnection {
  readonly #connection: PoolConnection;
  readonly #purpose: Purpose;
  #outage: BusyError | undefined;

  constructor(connection: PoolConnection, purpose: Purpose) {
    this.#connection = connection;
    this.#purpose = purpose;
  }

  async prepare(): Promise<void> {
    try {
      const { rows } = await this.#run<{ version: string }>('select version() as version');
      for (const statement of sessionSql(rows[0]?.version ?? '', this.#purpose)) await this.#run(statement);
    } catch (error) {
      this.#connection.destroy();
      throw error;
    }
  }

  executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    return this.#run(sql, parameters);
  }

  streamQuery(): never {
    throw new Error('the ledger pages by key and does not stream');
  }

  async release(): Promise<void> {
    try {
      if (this.#purpose === 'write') await this.#run(ALLOW_IDLING);
      this.#connection.release();
    } catch {
      this.#connection.destroy();
    }
  }

  #run<R>(sql: string, parameters: readonly unknown[] = []): Promise<QueryResult<R>> {
    if (this.#outage) return Promise.reject(this.#outage);
    const timeout = STATEMENT_MS[this.#purpose] && STATEMENT_MS[this.#purpose] + 1_000;
    return new Promise((resolve, reject) => {
      this.#connection.query({ sql, timeout }, [...parameters], (cause, result) => {
        if (cause) reject(this.#fail(cause));
        else if (Array.isArray(result)) resolve({ rows: (result as Row[]).map(decodeKeys) as R[] });
        else resolve({ rows: [], numAffectedRows: BigInt(result.affectedRows) });
      });
    });
  }

  #fail(cause: Error): Error {
    const error = translate(cause);
    if (error instanceof BusyError) {
      this.#outage = error;
      this.#connection.destroy();
    }
    return error;
  }
}

type Row = Record<string, unknown>;

/** The only binary columns are keys, which hold UTF-8. */
function decodeKeys(row: Row): Row {
  for (const name in row) {
    const value = row[name];
    if (Buffer.isBuffer(value)) row[name] = value.toString();
  }
  return row;
}

function translate(cause: Error & { errno?: number; sqlState?: string; sql?: string }): Error {
  // The statement has its values written into it, secrets among them, and errors are logged.
  delete cause.sql;
  const { errno = 0, sqlState } = cause;
  if (sqlState !== undefined) {
    if (CONFLICTS.has(errno)) return new ConflictError(cause.message);
    if (DENIALS.has(errno)) return new DeniedError(cause.message, { cause });
    if (READ_ONLY.has(errno)) return new ReadOnlyError();
    if (!OUTAGES.has(errno) && !isFromProxy(errno) && !OUTAGE_STATES.test(sqlState)) return cause;
  }
  return new BusyError('the database is unavailable', { cause });
}

/** The pool limits the time to connect, but not the wait for a connection that is in use. */
function take(pool: Pool): Promise<PoolConnection> {
  return new Promise((resolve, reject) => {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      reject(translate(new Error(`no connection within ${TIMEOUTS.connectMs} ms`)));
    }, TIMEOUTS.connectMs);
    pool.getConnection((cause, connection) => {
      clearTimeout(timer);
      if (cause) reject(translate(cause));
      else if (late) connection.release();
      else resolve(connection);
    });
  });
}

function createPool(target: ConnectionOptions, size: number): Pool {
  const pool = mysql.createPool({
    ...target,
    connectionLimit: size,
    // Unused connections are closed after a minute, but only when this is below the limit.
    maxIdle: size - 1,
    gracefulEnd: true,
    queueLimit: MAX_WAITING,
    connectTimeout: TIMEOUTS.connectMs,
    connectAttributes: { program_name: 'spillway' },
    // Without TLS, MySQL 8 needs this for the first login after each of its restarts.
    allowPublicKeyRetrieval: true,
    // The guards count the rows that an update matched, whether or not it changed them.
    flags: ['FOUND_ROWS', '-LOCAL_FILES'],
    decimalNumbers: true,
    trace: false,
  });
  // A broken connection also fails the statement that uses it, which is where it is handled.
  pool.on('connection', (connection) => connection.on('error', () => {}));
  return pool;
}

export function mysqlDriver(target: ConnectionOptions, purpose: Purpose, size: number, sockets: Sockets): Driver {
  // Made in `init`: the pool runs a timer, and kysely destroys only a driver that it has used.
  let pool: Pool;
  const sessions = new WeakMap<PoolConnection, Session>();
  const notUsed = (): never => {
    throw new Error('transactions are opened by Database');
  };
  return {
    init: async () => {
      pool = createPool(target, size);
    },
    acquireConnection: async () => {
      const connection = await take(pool);
      const known = sessions.get(connection);
      if (known) return known;
      sockets.add((connection as PoolConnection & { stream: Duplex }).stream);
      const session = new Session(connection, purpose);
      await session.prepare();
      sessions.set(connection, session);
      return session;
    },
    releaseConnection: (session) => (session as Session).release(),
    beginTransaction: notUsed,
    commitTransaction: notUsed,
    rollbackTransaction: notUsed,
    destroy: () => new Promise((resolve) => pool.end(() => resolve())),
  };
}
