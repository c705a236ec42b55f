import { saleRow } from '../ledger/sales.ts';
import { pause } from '../platform/loop.ts';
import type { Database } from '../platform/sql/database.ts';
import { type Cursor, type Entry, START } from '../sale/entry.ts';
import type { Result } from '../sale/model.ts';
import { follow } from './read.ts';

const RETRY_MS = 500;
/** Sockets and waiting purchases of one buyer on one sale, in one process. */
const MAX_LISTENERS_PER_BUYER = 20;
/** News of an entry can come after the entry itself. This many are recognised, and so cause no read. */
const RECENT_ENTRIES = 32;

export interface Listener {
  result(result: Result): void;
  /** The ledger was restored, or entries were removed unread. What this listener was told may no longer hold. */
  lost(): void;
}

export interface Listening {
  /** The listener hears all that commits after this. */
  ready: Promise<void>;
  /** Whether the feed was ready before the listener came. */
  wasReady: boolean;
  /** If this was the sale's last listener, its feed stays open for `lingerMs`, for the next one. */
  leave(lingerMs?: number): void;
}

/** The journal of one sale, from the moment that somebody first listened. */
class Feed {
  readonly buyers = new Map<string, Listener[]>();
  readonly opened: Promise<void>;
  state: 'opening' | 'open' | 'closed' = 'opening';
  closing: NodeJS.Timeout | undefined;
  readonly #database: Database;
  readonly #saleId: string;
  #recentIds: string[] = [];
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
        if (this.state === 'opening') this.state = 'open';
        void this.#read();
      });
  }

  /** `entry` is given when this process committed it, which saves reading it back. */
  wake(headId: string, entry?: Entry): void {
    if (headId === this.#cursor.id || this.#recentIds.includes(headId)) return;
    if (this.state === 'open' && entry?.parent === this.#cursor.id) {
      this.#deliver(entry);
      return;
    }
    this.#behind = true;
    if (!this.#reading) void this.#read();
  }

  async #read(): Promise<void> {
    this.#reading = true;
    while (this.#behind && this.state === 'open') {
      this.#behind = false;
      await follow(this.#database, this.#saleId, this.#cursor, async ({ diverged, archived, entries, cursor }) => {
        if (diverged || archived) {
          [this.#cursor, this.#recentIds] = [cursor, []];
          for (const listener of [...this.buyers.values()].flat()) listener.lost();
        }
        // This process may have committed and delivered some of them during the read.
        for (const entry of entries) if (entry.parent === this.#cursor.id) this.#deliver(entry);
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
    if (this.#recentIds.push(entry.id) > RECENT_ENTRIES) this.#recentIds.shift();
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

  /** Undefined if the buyer has too many listeners. */
  listen(saleId: string, buyerId: string, listener: Listener): Listening | undefined {
    const feed = this.#feeds.get(saleId) ?? this.#open(saleId);
    const others = feed.buyers.get(buyerId) ?? [];
    if (others.length >= MAX_LISTENERS_PER_BUYER) return undefined;
    clearTimeout(feed.closing);
    feed.buyers.set(buyerId, [...others, listener]);
    const leave = (lingerMs = 0): void => {
      const left = feed.buyers.get(buyerId)?.filter((each) => each !== listener) ?? [];
      if (left.length > 0) feed.buyers.set(buyerId, left);
      else if (feed.buyers.delete(buyerId) && feed.buyers.size === 0) {
        if (lingerMs === 0) this.#close(saleId, feed);
        else feed.closing = setTimeout(() => this.#close(saleId, feed), lingerMs).unref();
      }
    };
    return { ready: feed.opened, wasReady: feed.state === 'open', leave };
  }

  /** For a process that stops. A feed that lingers would go on trying to read. */
  closeAll(): void {
    for (const [saleId, feed] of this.#feeds) this.#close(saleId, feed);
  }

  #open(saleId: string): Feed {
    const feed = new Feed(this.#database, saleId);
    this.#feeds.set(saleId, feed);
    // Its listeners hear of the failure through `ready`. The next one starts afresh.
    feed.opened.catch(() => this.#close(saleId, feed));
    return feed;
  }

  #close(saleId: string, feed: Feed): void {
    feed.state = 'closed';
    if (this.#feeds.get(saleId) === feed) this.#feeds.delete(saleId);
  }
}
