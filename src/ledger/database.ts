import { ExponentialBackoff, handleType, retry } from 'cockatiel';
import { sql } from 'kysely';
import { Breaker } from '../support/breaker.ts';
import { ConflictError, type Db, type Dialect } from './dialect.ts';

const retryConflicts = retry(handleType(ConflictError), {
  maxAttempts: 5,
  backoff: new ExponentialBackoff({ initialDelay: 4, maxDelay: 100 }),
});

type Use = 'read' | 'snapshot' | 'write';

/** The three ways into the database. Every statement passes through one of them. */
export class Database {
  readonly dialect: Dialect;
  readonly breaker = new Breaker('the database');
  /** Callers that hold a connection or wait for one. */
  readonly demand = { reader: 0, writer: 0 };
  onDone: (kind: Use, ms: number) => void = () => {};

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  /** Statements that each see the latest commits. */
  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#use('read', () => work(this.dialect.reader));
  }

  /** Statements that all see one moment, and lock nothing. */
  snapshot<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#use('snapshot', () => transaction(this.dialect.reader, this.dialect.begin.snapshot, work));
  }

  /** One transaction. `work` runs again if it loses a race, and must not catch the errors of its statements. */
  write<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const { writer, begin } = this.dialect;
    return this.#use('write', () => retryConflicts.execute(() => transaction(writer, begin.write, work)));
  }

  async #use<T>(kind: Use, call: () => Promise<T>): Promise<T> {
    const pool = kind === 'write' ? 'writer' : 'reader';
    const startedAt = performance.now();
    this.demand[pool]++;
    try {
      return await this.breaker.run(call);
    } finally {
      this.demand[pool]--;
      this.onDone(kind, performance.now() - startedAt);
    }
  }
}

function transaction<T>(pool: Db, begin: readonly string[], work: (db: Db) => Promise<T>): Promise<T> {
  return pool.connection().execute(async (db) => {
    try {
      for (const statement of begin) await sql.raw(statement).execute(db);
      const value = await work(db);
      await sql`commit`.execute(db);
      return value;
    } catch (error) {
      // This fails only when the transaction is gone already, and the first error is the one that explains why.
      await sql`rollback`.execute(db).catch(() => {});
      throw error;
    }
  });
}
