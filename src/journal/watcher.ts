import { TimeoutStrategy, timeout } from 'cockatiel';
import type { Quarantine } from '../ledger/quarantine/quarantine.ts';
import { headEntry, readRecentChanges } from '../ledger/sales.ts';
import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Hub } from './hub.ts';

export const WATCH_EVERY_MS = 250;
/** A ledger that has not answered for this long is taken to be away. */
export const MAX_SILENCE_MS = 5_000;
/** A sale's change is stamped before it commits. This is longer than any transaction may last. */
const COMMIT_SLACK_MS = 120_000;

/** Reads in general may take a minute. A tick that is stuck on a dead connection gives way to the next much sooner. */
const withTimeout = timeout(5_000, TimeoutStrategy.Aggressive);

/** The live settings, which read themselves again when the ledger has another version of them. */
interface Versioned {
  catchUp(version: number): Promise<void>;
}

/** Learns what other instances have changed, with one statement a tick, and tells the hub. */
export class Watcher {
  /** A deleted sale has no head to announce, so this says only that there may be one. */
  onDeletion: () => Promise<void> = async () => {};
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #settings: Versioned;
  readonly #hub: Hub;
  readonly #quarantine: Quarantine;
  #heads = new Map<string, string>();
  #deletions = 0;
  /** By the database's clock, and by this process's, which never jumps. */
  #lastSeenAt: number | undefined;
  #answeredAt = performance.now();

  constructor(database: Database, clock: Clock, settings: Versioned, hub: Hub, quarantine: Quarantine) {
    this.#quarantine = quarantine;
    this.#hub = hub;
    this.#database = database;
    this.#clock = clock;
    this.#settings = settings;
  }

  /** How long ago the ledger last answered. */
  get silenceMs(): number {
    return performance.now() - this.#answeredAt;
  }

  async tick(): Promise<void> {
    const sentAt = performance.now();
    const since = (this.#lastSeenAt ?? this.#clock.now()) - COMMIT_SLACK_MS;
    const check = this.#quarantine.startCheck();
    const recent = await withTimeout.execute(() => readRecentChanges(this.#database, since, check.entries));
    this.#clock.observe(recent.now, sentAt, performance.now());
    this.#lastSeenAt = recent.now;
    this.#answeredAt = performance.now();
    const known = this.#heads;
    this.#heads = new Map(recent.heads.map((head) => [head.saleId, head.cursor.id]));
    for (const { saleId, cursor, revision } of recent.heads) {
      if (known.get(saleId) !== cursor.id) this.#hub.announce({ saleId, headId: cursor.id, revision });
    }
    await this.#settings.catchUp(recent.settingsVersion);
    await withTimeout.execute(() => check.finish(recent.quarantine, recent.seenKept));
    // Only now, because a new head replaces the entry that had to be checked.
    for (const head of recent.heads) this.#quarantine.note(headEntry(head));
    if (recent.deletions !== this.#deletions) await withTimeout.execute(this.onDeletion);
    this.#deletions = recent.deletions;
  }
}
