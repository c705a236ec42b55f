import { ExponentialBackoff, handleType, retry } from 'cockatiel';
import { Breaker, type BreakerSettings } from '../breaker.ts';
import { BusyError, NotSentError } from '../errors.ts';
import { ConflictError, type Db, type Dialect, type ServerFindings } from './dialect.ts';
import { Link } from './link.ts';
import { TIMEOUTS } from './timeouts.ts';
import type { TransactionOptions } from './transaction.ts';

const retryConflicts = retry(handleType(ConflictError), {
  maxAttempts: 5,
  backoff: new ExponentialBackoff({ initialDelay: 4, maxDelay: 100 }),
});

export const DATABASE_STATES = ['up', 'no writes', 'down'] as const;
export type DatabaseState = (typeof DATABASE_STATES)[number];

type Use = 'read' | 'snapshot' | 'write';

/** The three ways into the database. Every statement passes through one of them. */
export class Database {
  readonly dialect: Dialect;
  readonly link: Link;
  /** One for each pool, so that reads go on while the disk is full. */
  readonly #breakers = { reader: new Breaker('reads of the database'), writer: new Breaker('writes to the database') };
  #rejection: Error | undefined;
  #unsafe: Error | undefined;
  #reported: DatabaseState = 'up';
  onChange: (state: DatabaseState, cause: unknown) => void = () => {};
  /** Callers that hold a connection or wait for one. */
  readonly demand = { reader: 0, writer: 0 };
  onDone: (kind: Use, ms: number) => void = () => {};

  constructor(dialect: Dialect) {
    this.dialect = dialect;
    this.link = new Link(dialect);
    this.link.onChange = () => this.#report();
    this.link.onFreshStart = () => {
      for (const breaker of Object.values(this.#breakers)) breaker.reset();
    };
    for (const breaker of Object.values(this.#breakers)) breaker.onChange = () => this.#report();
  }

  /** What this process can do with the database now. */
  get state(): DatabaseState {
    if (this.link.failure || this.#breakers.reader.failing) return 'down';
    return this.#rejection || this.#unsafe || this.#breakers.writer.failing ? 'no writes' : 'up';
  }

  /** The error with which the database rejects every order or every payment. The committer finds that out. */
  get rejection(): Error | undefined {
    return this.#rejection;
  }

  set rejection(error: Error | undefined) {
    this.#rejection = error;
    this.#report();
  }

  /** Why the server's settings cannot be trusted with a commit. While this is set, nothing is written. */
  set unsafe(error: Error | undefined) {
    this.#unsafe = error;
    this.#report();
  }

  /** Asks in a transaction, so that a proxy does not answer with a replica's settings. */
  async checkServer(): Promise<ServerFindings> {
    const { checkServer } = this.dialect;
    return checkServer ? this.read(checkServer) : { risks: [], warnings: [] };
  }

  configureBreakers(settings: BreakerSettings): void {
    for (const breaker of Object.values(this.#breakers)) breaker.configure(settings);
  }

  /** Short statements that see every commit made before the call. */
  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const { reader, begin, pipelines } = this.dialect;
    const options = { pipelined: pipelines, readsFirst: true };
    return this.#use('read', () =>
      withDeadline(begin.read.length === 0 ? work(reader) : this.link.transaction(reader, begin.read, options, work)),
    );
  }

  /** Statements that all see one moment, and lock nothing. They may take long. */
  snapshot<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const { reader, begin } = this.dialect;
    return this.#use('snapshot', () => this.link.transaction(reader, begin.snapshot, { pipelined: false }, work));
  }

  /** One transaction. `work` runs again if it loses a race, and must not catch the errors of its statements. */
  write<T>(work: (db: Db) => Promise<T>, hints: Pick<TransactionOptions, 'readsFirst'> = {}): Promise<T> {
    if (this.#unsafe)
      return Promise.reject(new NotSentError('the database is not safe to write to', { cause: this.#unsafe }));
    const { writer, begin, pipelines } = this.dialect;
    const options = { pipelined: pipelines, ...hints };
    return this.#use('write', () =>
      retryConflicts.execute(() => this.link.transaction(writer, begin.write, options, work)),
    );
  }

  async #use<T>(kind: Use, call: () => Promise<T>): Promise<T> {
    const pool = kind === 'write' ? 'writer' : 'reader';
    const startedAt = performance.now();
    this.demand[pool]++;
    try {
      return await this.#breakers[pool].run(call);
    } finally {
      this.demand[pool]--;
      this.onDone(kind, performance.now() - startedAt);
    }
  }

  #report(): void {
    if (this.state === this.#reported) return;
    this.#reported = this.state;
    this.onChange(this.state, this.link.failure ?? this.#unsafe ?? this.#rejection);
  }
}

/** The reader's connections wait long enough for an audit, which is too long for a buyer or a payment. */
function withDeadline<T>(read: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new BusyError('a read of the database took too long')), TIMEOUTS.statementMs);
    read.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** The database server's time, in milliseconds. */
export async function readClock(db: Db, dialect: Dialect): Promise<number> {
  return (await db.selectNoFrom(dialect.now.as('now')).executeTakeFirstOrThrow()).now;
}
