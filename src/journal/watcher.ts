import { TimeoutStrategy, timeout } from 'cockatiel';
import type { LiveSettings } from '../features/settings/live-settings.ts';
import { type Head, readPulse } from '../ledger/sales.ts';
import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/sql/database.ts';

export const WATCH_EVERY_MS = 250;
/** A ledger that has not answered for this long is taken to be away. */
export const MAX_SILENCE_MS = 5_000;
/** A sale's change is stamped before it commits. This is longer than any transaction may last. */
const COMMIT_SLACK_MS = 120_000;

/** Reads in general may take a minute. A tick that is stuck on a dead connection gives way to the next much sooner. */
const patience = timeout(5_000, TimeoutStrategy.Aggressive);

/** Learns, with one statement a tick, what other instances have changed, and tells whoever listens. */
export class Watcher {
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #settings: LiveSettings;
  readonly #listeners = new Set<(head: Head) => void>();
  #heads = new Map<string, string>();
  /** By the database's clock, and by this process's, which never jumps. */
  #lastSeenAt: number | undefined;
  #answeredAt = performance.now();

  constructor(database: Database, clock: Clock, settings: LiveSettings) {
    this.#database = database;
    this.#clock = clock;
    this.#settings = settings;
  }

  /** Calls `listener` when a sale's journal has a new head. Returns the way to stop. */
  onChange(listener: (head: Head) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** How long ago the ledger last answered. */
  get silenceMs(): number {
    return performance.now() - this.#answeredAt;
  }

  async tick(): Promise<void> {
    const sentAt = performance.now();
    const since = (this.#lastSeenAt ?? this.#clock.now()) - COMMIT_SLACK_MS;
    const pulse = await patience.execute(() => readPulse(this.#database, since));
    this.#clock.observe(pulse.now, sentAt, performance.now());
    this.#lastSeenAt = pulse.now;
    this.#answeredAt = performance.now();
    const known = this.#heads;
    this.#heads = new Map(pulse.heads.map((head) => [head.saleId, head.cursor.id]));
    for (const head of pulse.heads) {
      if (known.get(head.saleId) !== head.cursor.id) for (const listener of this.#listeners) listener(head);
    }
    await this.#settings.catchUp(pulse.settingsVersion);
  }
}
