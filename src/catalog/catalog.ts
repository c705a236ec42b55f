import { LRUCache } from 'lru-cache';
import {
  type Head,
  ONLY_NAMED_SALES,
  readEverySaleId,
  readHeads,
  readSale,
  type StockedSale,
} from '../ledger/sales.ts';
import { Refreshing } from '../platform/refreshing.ts';
import type { Database } from '../platform/sql/database.ts';
import { endOf } from '../sale/model.ts';
import { LISTED_AFTER_END_MS, Listing } from './listing.ts';

const MAX_SALES = 2_000;
/** Edits are heard of within a tick. The lifetime matters only after a restored backup, so old values serve for ever. */
const LIFETIME = { freshMs: 60_000, staleMs: Number.POSITIVE_INFINITY };
/** An unknown id may be an old sale, or one that was just made. It is looked up in SQL: a burst, then at a limited rate. */
const GUESSES = { most: 10, oneMoreEveryMs: 10_000 };

type Found = StockedSale | undefined;

/** Sales' details, in memory, so that pages, purchases and polls read no SQL. The counts in them are not kept fresh. */
export class Catalog {
  readonly #database: Database;
  readonly #now: () => number;
  /** Of the sales that were listed or still to come at the start, and of all that were changed or read since. */
  readonly #revisions = new Map<string, number>();
  readonly #sales = new LRUCache<string, Refreshing<Found>>({ max: MAX_SALES });
  readonly #listed: Refreshing<Listing>;
  /** Read once, when made-up ids have used up the guesses, so that they cannot hide an old sale. */
  #everyId: Promise<Set<string>> | undefined;
  #guessesSpentUntil = 0;

  constructor(database: Database, now: () => number) {
    this.#database = database;
    this.#now = now;
    this.#listed = new Refreshing(LIFETIME, () => Listing.read(database, now()));
  }

  /** Learns which sales are current, and loads those that have not ended ahead of their first buyer. */
  async warm(): Promise<void> {
    this.#everyId = undefined;
    const heads = await readHeads(this.#database, this.#now() - LISTED_AFTER_END_MS, [...this.#sales.keys()]);
    for (const head of heads) {
      // The watcher may have had it loaded already, and before an edit.
      if (this.#revisions.has(head.saleId)) this.noteRevision(head);
      else this.#revisions.set(head.saleId, head.revision);
    }
    const coming = heads.filter((head) => head.endsAt > this.#now()).sort((a, b) => a.endsAt - b.endsAt);
    for (const { saleId } of coming.slice(0, MAX_SALES / 2)) await this.get(saleId);
  }

  /** For an id that a buyer sent. Undefined if the sale is unknown or a draft. */
  visible(saleId: string): Found | Promise<Found> {
    const sale = this.#revisions.has(saleId) ? this.get(saleId) : this.#guess(saleId);
    return sale instanceof Promise ? sale.then(unlessDraft) : unlessDraft(sale);
  }

  /** For an id from the ledger or from an operator. Drafts too. */
  get(saleId: string): Found | Promise<Found> {
    let cached = this.#sales.get(saleId);
    if (cached === undefined) {
      cached = new Refreshing(LIFETIME, () => this.#load(saleId));
      this.#sales.set(saleId, cached);
    }
    return cached.get();
  }

  /** What is in memory, without waiting. */
  held(saleId: string): Found {
    return this.#sales.peek(saleId)?.held;
  }

  listed(): Listing | Promise<Listing> {
    return this.#listed.get();
  }

  noteRevision({ saleId, revision }: Pick<Head, 'saleId' | 'revision'>): void {
    if (this.#revisions.get(saleId) === revision) return;
    this.#revisions.set(saleId, revision);
    this.#listed.invalidate();
    this.#sales.peek(saleId)?.invalidate();
    // A failure here is met again, and reported, by the first request that needs the sale.
    Promise.resolve(this.get(saleId)).catch(() => {});
  }

  /** Some sale was deleted, perhaps by another instance. Those that the ledger lacks are read again when next asked for. */
  async noteDeletion(): Promise<void> {
    this.#listed.invalidate();
    const missing = new Set(this.#sales.keys());
    for (const { saleId } of await readHeads(this.#database, ONLY_NAMED_SALES, [...missing])) missing.delete(saleId);
    for (const saleId of missing) this.#sales.peek(saleId)?.invalidate();
  }

  /** For a sale that was deleted. The next reader waits for the ledger's answer. */
  forget(saleId: string): void {
    this.#listed.invalidate();
    this.#drop(saleId);
  }

  #drop(saleId: string): void {
    this.#revisions.delete(saleId);
    this.#sales.delete(saleId);
    // A failure is reported to those who wait for the ids.
    this.#everyId?.then((ids) => ids.delete(saleId)).catch(() => {});
  }

  async #load(saleId: string): Promise<Found> {
    const noted = this.#revisions.get(saleId);
    const sale = await readSale(this.#database, saleId);
    // A sale that was edited or deleted meanwhile has its new state noted already.
    if (this.#revisions.get(saleId) !== noted) return sale;
    if (sale) {
      const isListed = endOf(sale) > this.#now() - LISTED_AFTER_END_MS;
      if (sale.revision !== noted && (noted !== undefined || isListed)) this.#listed.invalidate();
      this.#revisions.set(saleId, sale.revision);
    } else this.#drop(saleId);
    return sale;
  }

  #guess(saleId: string): Found | Promise<Found> {
    if (this.#sales.has(saleId)) return this.get(saleId);
    const now = performance.now();
    const spentUntil = Math.max(this.#guessesSpentUntil, now) + GUESSES.oneMoreEveryMs;
    if (spentUntil > now + GUESSES.most * GUESSES.oneMoreEveryMs) return this.#findOld(saleId);
    this.#guessesSpentUntil = spentUntil;
    return Promise.resolve(this.get(saleId)).then((sale) => {
      if (sale) this.#guessesSpentUntil -= GUESSES.oneMoreEveryMs;
      return sale;
    });
  }

  async #findOld(saleId: string): Promise<Found> {
    this.#everyId ??= readEverySaleId(this.#database).catch((error: unknown) => {
      this.#everyId = undefined;
      throw error;
    });
    return (await this.#everyId).has(saleId) ? this.get(saleId) : undefined;
  }
}

function unlessDraft(sale: Found): Found {
  return sale?.terms.visibility === 'draft' ? undefined : sale;
}
