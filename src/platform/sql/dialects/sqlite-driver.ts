import { Worker } from 'node:worker_threads';
import { CompiledQuery, type DatabaseConnection, type Driver, type QueryResult } from 'kysely';
import { BusyError, DeniedError } from '../../errors.ts';
import { ConflictError } from '../dialect.ts';
import type { Reply, Statement, ThreadSetup } from './sqlite-thread.ts';

// A thread can only load compiled code. This path leads to it from both src/ and dist/.
const THREAD = new URL('../../../../dist/platform/sql/dialects/sqlite-thread.js', import.meta.url);
const MAX_WAITING = 10_000;
const CONFLICTS = /^SQLITE_CONSTRAINT_(PRIMARYKEY|UNIQUE)/;
const OUTAGES = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|NOMEM|CANTOPEN|READONLY|CORRUPT|NOTADB)/;
/** SQLite has no code of its own for these. */
const DENIALS = /no such (table|column)|has no column named/;

class ThreadConnection implements DatabaseConnection {
  readonly #worker: Worker;
  /** Set once the thread has died, or is being stopped. */
  failure: BusyError | undefined;
  readonly #waiting: { resolve(reply: Reply): void; reject(error: Error): void }[] = [];

  constructor(setup: ThreadSetup) {
    this.#worker = new Worker(THREAD, { workerData: setup });
    this.#worker.on('message', (reply: Reply) => this.#waiting.shift()?.resolve(reply));
    this.#worker.on('error', (cause) => this.#fail(cause));
    this.#worker.on('exit', () => this.#fail(new Error('its thread has ended')));
  }

  #fail(cause: unknown): void {
    this.failure ??= new BusyError('the database is unavailable', { cause });
    for (const { reject } of this.#waiting.splice(0)) reject(this.failure);
  }

  async executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    if (this.failure) throw this.failure;
    this.#worker.postMessage({ text: sql, parameters } satisfies Statement);
    const reply = await new Promise<Reply>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    if ('rows' in reply) return { rows: reply.rows as R[], numAffectedRows: BigInt(reply.changes ?? 0) };
    const cause = new Error(reply.error.message);
    if (CONFLICTS.test(reply.error.code)) throw new ConflictError(cause.message);
    if (DENIALS.test(cause.message)) throw new DeniedError(cause.message, { cause });
    throw OUTAGES.test(reply.error.code) ? new BusyError('the database is unavailable', { cause }) : cause;
  }

  /** libsql aborts the whole process if its thread is ended in mid-call. So this waits until the thread is idle. */
  async stop(): Promise<void> {
    const last = this.executeQuery(CompiledQuery.raw('select 1'));
    this.failure ??= new BusyError('the database is closed');
    await last.catch(() => {});
    await this.#worker.terminate();
  }

  streamQuery(): never {
    throw new Error('the ledger pages by key and does not stream');
  }
}

/** A kysely driver over a few connections, each in a thread that starts when it is first needed. */
export function threadDriver(setup: ThreadSetup, size: number): Driver {
  const threads = new Set<ThreadConnection>();
  const idle: ThreadConnection[] = [];
  const waiting: ((thread: ThreadConnection) => void)[] = [];
  const start = (): ThreadConnection => {
    const thread = new ThreadConnection(setup);
    threads.add(thread);
    return thread;
  };
  const notUsed = (): never => {
    throw new Error('transactions are opened by Database');
  };
  return {
    init: async () => {},
    acquireConnection: async () => {
      const thread = idle.pop() ?? (threads.size < size ? start() : undefined);
      if (thread) return thread;
      if (waiting.length >= MAX_WAITING) throw new BusyError('the database is overloaded');
      return new Promise((resolve) => waiting.push(resolve));
    },
    releaseConnection: async (connection) => {
      const thread = connection as ThreadConnection;
      if (thread.failure) threads.delete(thread);
      const next = waiting.shift();
      if (next) next(thread.failure ? start() : thread);
      else if (!thread.failure) idle.push(thread);
    },
    beginTransaction: notUsed,
    commitTransaction: notUsed,
    rollbackTransaction: notUsed,
    destroy: async () => {
      await Promise.all([...threads].map((thread) => thread.stop()));
    },
  };
}
