import { LRUCache } from 'lru-cache';
import type { Database } from '../ledger/database.ts';
import { readSale } from '../ledger/sales.ts';
import type { Sale } from '../sale/model.ts';

const MAX_SALES = 10_000;
const LIFETIME_MS = 60_000;

/** Sales' terms, kept in memory so that a purchase or a poll reads no SQL. */
export class Catalog {
  readonly #sales: LRUCache<string, Sale>;

  constructor(database: Database) {
    this.#sales = new LRUCache({
      max: MAX_SALES,
      ttl: LIFETIME_MS,
      // Edits are heard of at once. So an old value is served while it is read again, and for as long as SQL is away.
      allowStale: true,
      noDeleteOnFetchRejection: true,
      ignoreFetchAbort: true,
      fetchMethod: (saleId) => readSale(database, saleId),
    });
  }

  /** The sale, unless it is unknown or a draft. */
  async visible(saleId: string): Promise<Sale | undefined> {
    const sale = await this.#sales.fetch(saleId);
    return sale?.terms.visibility === 'draft' ? undefined : sale;
  }

  /** Drafts too. */
  get(saleId: string): Promise<Sale | undefined> {
    return this.#sales.fetch(saleId);
  }

  noteRevision(saleId: string, revision: number): void {
    if (this.#sales.peek(saleId)?.revision !== revision) this.#sales.delete(saleId);
  }
}
