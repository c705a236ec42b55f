import { follow } from '../../journal/read.ts';
import { saleRow } from '../../ledger/sales.ts';
import { pause } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import { type Cursor, type Entry, START } from '../../sale/entry.ts';
import type { Result } from '../../sale/model.ts';

const RETRY_MS = 500;
/** Tabs and devices of one buyer on one sale, in one process. */
export const MAX_LISTENERS_PER_BUYER = 20;

export interface Listener {
  result(result: Result): void;
  /** The ledger was restored, or entries were removed unread. What this listener was told may no longer hold. */
  lost(): void;
}

/** The journal of one sale, from the moment that somebody first listened. */
class Feed {
  readonly buyers = new Map<string, Listener[]>();
  readonly opened: Promise<void>;
  readonly #database: Database;
  readonly #saleId: string;
  #cursor: Cursor = START;
  #reading = true;
  #behind = false;

  constructor(database: Database, saleId: string) {
    this.#database = database;
    this.#saleId = saleId;
    this.opened = database
      .read((db) => saleRow(db, saleId))
      .then((row) => {
        if (row) this.#cursor = { number: row.head_number, id: row.head_id };
        void this.#read();
      });
  }

  /** `entry` is given when this process committed it, which saves reading it back. */
  wake(headId: string, entry?: Entry): void {
    if (headId === this.#cursor.id) return;
    if (!this.#reading && entry?.parent === this.#cursor.id) {
      this.#deliver(entry);
      return;
    }
    this.#behind = true;
    if (!this.#reading) void this.#read();
  }

  async #read(): Promise<void> {
    this.#reading = true;
    while (this.#behind && this.buyers.size > 0) {
      this.#behind = false;
      await follow(this.#database, this.#saleId, this.#cursor, async ({ diverged, archived, entries, cursor }) => {
        if (diverged || archived) for (const listener of [...this.buyers.values()].flat()) listener.lost();
        else for (const entry of entries) this.#deliver(entry);
        this.#cursor = cursor;
        return undefined;
      }).catch(() => {
        this.#behind = true;
        return pause(RETRY_MS);
      });
    }
    this.#reading = false;
  }

  #deliver(entry: Entry): void {
    this.#cursor = { number: entry.number, id: entry.id };
    for (const { result } of entry.events) {
      for (const listener of this.buyers.get(result.buyerId) ?? []) listener.result(result);
    }
  }
}

/** Tells buyers of their results as these are committed, by whichever instance. A sale costs one reader, not one a buyer. */
export class Feeds {
  readonly #database: Database;
  readonly #feeds = new Map<string, Feed>();

  constructor(database: Database) {
    this.#database = database;
  }

  wake(saleId: string, headId: string, entry?: Entry): void {
    this.#feeds.get(saleId)?.wake(headId, entry);
  }

  /** The listener hears all that commits after `ready`. Undefined if the buyer has too many listeners. */
  listen(saleId: string, buyerId: string, listener: Listener): { ready: Promise<void>; leave(): void } | undefined {
    const feed = this.#feeds.get(saleId) ?? new Feed(this.#database, saleId);
    const others = feed.buyers.get(buyerId) ?? [];
    if (others.length >= MAX_LISTENERS_PER_BUYER) return undefined;
    this.#feeds.set(saleId, feed);
    feed.buyers.set(buyerId, [...others, listener]);
    const leave = (): void => {
      const left = feed.buyers.get(buyerId)?.filter((each) => each !== listener) ?? [];
      if (left.length > 0) feed.buyers.set(buyerId, left);
      else feed.buyers.delete(buyerId);
      if (feed.buyers.size === 0 && this.#feeds.get(saleId) === feed) this.#feeds.delete(saleId);
    };
    return { ready: feed.opened, leave };
  }
}
