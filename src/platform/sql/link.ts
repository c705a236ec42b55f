import { setImmediate } from 'node:timers/promises';
import { NotSentError } from '../errors.ts';
import type { Running } from '../loop.ts';
import { type Db, type Dialect, ReadOnlyError } from './dialect.ts';
import { TIMEOUTS } from './timeouts.ts';
import { type TransactionOptions, transaction } from './transaction.ts';

// Time is counted in ticks here. If this process stalls, that is one tick, so the server is not blamed for it.
const TICK_MS = 250;
/** A healthy instance reads the ledger more often than this, and so never needs the probe. */
const PROBE_AFTER_MS = 500;
const SILENT_AFTER_MS = 1_000;

/**
 * This process's connections to the primary, taken as a whole. What has happened to one of them has usually happened
 * to all, so if one is dead or leads to a read-only server, all are replaced.
 */
export class Link {
  /** Why the primary cannot be reached. While this is set, calls fail at once, and only the probe tries. */
  failure: unknown;
  onChange: () => void = () => {};
  /** The calls that failed until now did so on connections that are gone. */
  onFreshStart: () => void = () => {};
  readonly #dialect: Dialect;
  #quietMs = 0;
  #disconnects = 0;
  #probeFailed = false;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  /** The primary has not answered for a moment. It may be too early to call that a failure. */
  get silent(): boolean {
    return this.#quietMs >= SILENT_AFTER_MS;
  }

  async transaction<T>(
    pool: Db,
    begin: readonly string[],
    options: TransactionOptions,
    work: (db: Db) => Promise<T>,
  ): Promise<T> {
    if (this.#dialect.remote === undefined) return transaction(pool, begin, options, work);
    if (this.failure) throw new NotSentError('the database cannot be reached', { cause: this.failure });
    return this.#onPrimary(pool, begin, options, work);
  }

  /** Probes the primary whenever it is quiet. This finds a dead link long before the statements on it time out. */
  watch(): Running {
    const { remote } = this.#dialect;
    let probing = false;
    const timer = setInterval(async () => {
      if (remote === undefined) return;
      this.#quietMs += TICK_MS;
      if (probing || this.#quietMs < PROBE_AFTER_MS) return;
      probing = true;
      await this.#probe(remote.probe);
      probing = false;
    }, TICK_MS);
    return { stop: async () => clearInterval(timer) };
  }

  async #probe(pool: Db): Promise<void> {
    // A busy server is slow to accept the probe's connection. That is no fault while it answers on the others.
    const cancel = this.#disconnectSoon(() => this.silent);
    try {
      await this.#onPrimary(pool, this.#dialect.begin.read, { pipelined: false }, async () => {});
    } catch (error) {
      this.#probeFailed = true;
      if (!this.silent || this.failure) return;
      this.failure = error;
      this.#disconnect(this.#disconnects);
      this.onChange();
    } finally {
      cancel();
    }
  }

  /** After a switchover, a new connection to the same address leads to the new primary. So one more try is made. */
  async #onPrimary<T>(
    pool: Db,
    begin: readonly string[],
    options: TransactionOptions,
    work: (db: Db) => Promise<T>,
  ): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const disconnects = this.#disconnects;
      let cancel = (): void => {};
      const onConnected = (): void => {
        cancel = this.#disconnectSoon();
      };
      const onBegun = (): void => {
        cancel();
        this.#noteAnswer();
      };
      try {
        return await transaction(pool, begin, { ...options, onConnected, onBegun }, work);
      } catch (error) {
        if (!(error instanceof ReadOnlyError)) throw error;
        this.#disconnect(disconnects);
        if (attempt === 2) throw error;
      } finally {
        cancel();
      }
      // The pools forget their broken connections in this turn of the event loop.
      await setImmediate();
    }
  }

  #noteAnswer(): void {
    this.#quietMs = 0;
    if (!this.#probeFailed) return;
    this.#probeFailed = false;
    this.onFreshStart();
    if (!this.failure) return;
    this.failure = undefined;
    this.onChange();
  }

  /** Returns a function that calls it off. */
  #disconnectSoon(stillNeeded = (): boolean => true): () => void {
    const disconnects = this.#disconnects;
    let leftMs: number = TIMEOUTS.beginMs;
    const timer = setInterval(() => {
      leftMs -= TICK_MS;
      if (leftMs > 0) return;
      clearInterval(timer);
      if (stillNeeded()) this.#disconnect(disconnects);
    }, TICK_MS).unref();
    return () => clearInterval(timer);
  }

  /** Many calls meet the same trouble. Only the first acts, or the others would break the new connections. */
  #disconnect(disconnectsSeen: number): void {
    if (disconnectsSeen !== this.#disconnects) return;
    this.#disconnects++;
    this.onFreshStart();
    this.#dialect.remote?.disconnect();
  }
}
