import { ExponentialBackoff, handleType, retry } from 'cockatiel';
import { Breaker } from '../breaker.ts';
import { ConflictError, type Db, type Dialect } from './dialect.ts';
import { type TransactionOptions, transaction } from './transaction.ts';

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
    const { reader, begin } = this.dialect;
    return this.#use('snapshot', () => transaction(reader, begin.snapshot, { pipelined: false }, work));
  }

  /** One transaction. `work` runs again if it loses a race, and must not catch the errors of its statements. */
  write<T>(work: (db: Db) => Promise<T>, hints: Pick<TransactionOptions, 'readsFirst'> = {}): Promise<T> {
    const { writer, begin, pipelines } = this.dialect;
    const options = { pipelined: pipelines, ...hints };
    return this.#use('write', () => retryConflicts.execute(() => transaction(writer, begin.write, options, work)));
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

/** The database server's time, in milliseconds. */
export async function readClock(db: Db, dialect: Dialect): Promise<number> {
  return (await db.selectNoFrom(dialect.now.as('now')).executeTakeFirstOrThrow()).now;
}
