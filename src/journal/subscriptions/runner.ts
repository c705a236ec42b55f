import { randomUUID } from 'node:crypto';
import { bulkhead } from 'cockatiel';
import { readQuarantines } from '../../ledger/quarantine/store.ts';
import { ONLY_NAMED_SALES, readHeads, readSale } from '../../ledger/sales.ts';
import { forEachSale } from '../../platform/each-sale.ts';
import { pause, type Running } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Entry } from '../../sale/entry.ts';
import type { SaleWithItems } from '../../sale/model.ts';
import type { Hub } from '../hub.ts';
import { readPage } from '../read.ts';
import { type CursorKey, changeCursor, type EventCursor, type Lease, readCursor, salesBehind } from './cursors.ts';

const LEASE_MS = 10_000;
/** A check stores how far the subscription has read. Without regular ones, a start would check all since the last. */
const CHECK_EVERY_MS = 3_600_000;
const PAUSE_AFTER_ERROR_MS = 500;

/** Entries of one sale that a subscription has not read. It has read the first `skipped` events of the first. */
export interface Unread {
  sale: SaleWithItems;
  entries: readonly Entry[];
  skipped: number;
}

/** Something that must hear of every event of every sale, across restarts. It never hears of a rehearsal. */
export interface Subscription {
  name: string;
  /** Commits that gather in this time are handled together. */
  everyMs: number;
  salesAtOnce: number;
  /** For work outside the database. One scheduler at a time then has a sale, so that the work is not done twice. */
  needsLease: boolean;
  /** While this gives false, nothing is read, and the events wait in the journals. It is asked often. */
  hasRoom?(): Promise<boolean>;
  /**
   * Does the work, and calls `moveCursor` in a transaction. Work in that same transaction happens exactly once, and work
   * before it at least once. `moveCursor` gives false if someone else has moved the cursor since the entries were read.
   * Resolves to whether the cursor was moved. If not, the sale is looked at again in the next round. `to` is for work that
   * stopped before the end of the entries.
   */
  handle(unread: Unread, moveCursor: (db: Db, to?: EventCursor) => Promise<boolean>): Promise<boolean>;
}

export interface RunnerNeeds {
  database: Database;
  hub: Hub;
  log: Log;
  now(): number;
  sale(saleId: string): SaleWithItems | undefined | Promise<SaleWithItems | undefined>;
}

/** Keeps one subscription up with the journals. It runs no statement until the hub tells it of a commit. */
export class SubscriptionRunner implements Running {
  readonly #subscription: Subscription;
  readonly #needs: RunnerNeeds;
  readonly #owner = randomUUID();
  readonly #behind = new Set<string>();
  readonly #stopListening: () => void;
  readonly #running: Running;
  #checkAll = true;
  #checkedAt = 0;

  constructor(subscription: Subscription, needs: RunnerNeeds) {
    this.#subscription = subscription;
    this.#needs = needs;
    const { name, everyMs, salesAtOnce } = subscription;
    const turns = bulkhead(salesAtOnce, Number.POSITIVE_INFINITY);
    const work = (saleId: string, signal: AbortSignal): Promise<void> =>
      turns
        .execute(() => this.#catchUp(saleId, signal))
        .catch(async (error: unknown) => {
          this.#behind.add(saleId);
          await pause(PAUSE_AFTER_ERROR_MS, signal);
          throw error;
        });
    this.#stopListening = needs.hub.listen(({ saleId }) => this.#behind.add(saleId));
    this.#running = forEachSale({ name, everyMs, find: () => this.#find(), work }, needs.log);
  }

  /** Asks the ledger again which sales are unread, as is needed after a cursor was moved back. */
  checkAll(): void {
    this.#checkAll = true;
  }

  stop(): Promise<void> {
    this.#stopListening();
    return this.#running.stop();
  }

  async #find(): Promise<string[]> {
    if (this.#checkAll || (this.#behind.size > 0 && performance.now() - this.#checkedAt > CHECK_EVERY_MS)) {
      this.#checkAll = false;
      this.#checkedAt = performance.now();
      const found = await salesBehind(this.#needs.database, this.#subscription.name).catch((error: unknown) => {
        this.checkAll();
        throw error;
      });
      for (const saleId of found) this.#behind.add(saleId);
    }
    return this.#behind.size > 0 && (await this.#hasRoom()) ? [...this.#behind] : [];
  }

  async #hasRoom(): Promise<boolean> {
    return (await this.#subscription.hasRoom?.()) ?? true;
  }

  async #catchUp(saleId: string, signal: AbortSignal): Promise<void> {
    this.#behind.delete(saleId);
    const sale = signal.aborted ? undefined : await this.#needs.sale(saleId);
    if (sale === undefined || sale.terms.rehearsal) return;
    let step: NextAction = 'more';
    while (step === 'more' && !signal.aborted) step = (await this.#hasRoom()) ? await this.#handlePage(sale) : 'later';
    if (step === 'later') this.#behind.add(saleId);
  }

  async #handlePage(sale: SaleWithItems): Promise<NextAction> {
    const { database, log, now } = this.#needs;
    const { name, needsLease, handle } = this.#subscription;
    const key = { subscription: name, saleId: sale.id };
    const from = await database.read((db) => readCursor(db, key));
    if (needsLease && !this.#mayTake(from.lease)) return 'later';
    const page = await database.read((db) => readPage(db, sale.id, from.after));
    if (page.entries.length === 0) return 'done';
    // Read after the page, so nothing that is committed during a quarantine is sent during it.
    if ((await database.read(readQuarantines)).active) return 'later';
    if (needsLease && from.lease.until - now() < LEASE_MS / 2 && !(await this.#takeLease(key))) return 'later';
    if (page.diverged) log.warn({ subscription: name, saleId: sale.id }, 'the journal diverged: sending it again');
    if (page.archived) log.warn({ subscription: name, saleId: sale.id }, 'the sale is archived: sending what is left');

    const skipped = page.diverged || page.archived ? 0 : from.skipped;
    const unread = { sale: await this.#latest(sale), entries: page.entries, skipped };
    let atHead = page.atHead;
    const moved = await handle(unread, (db, to) => {
      if (to) atHead = false;
      return changeCursor(db, database.dialect, key, (stored) =>
        stored.after.id === from.after.id && stored.skipped === from.skipped
          ? { ...stored, ...(to ?? { after: page.cursor, skipped: 0 }) }
          : undefined,
      );
    });
    return !moved ? 'later' : atHead ? 'done' : 'more';
  }

  /** The sale in memory can be older than the page, and an event must not lack the metadata of an item just added. */
  async #latest(sale: SaleWithItems): Promise<SaleWithItems> {
    const { database } = this.#needs;
    const [head] = await readHeads(database, ONLY_NAMED_SALES, [sale.id]);
    return head?.revision === sale.revision ? sale : ((await readSale(database, sale.id)) ?? sale);
  }

  #mayTake({ owner, until }: Lease): boolean {
    return owner === this.#owner || until < this.#needs.now();
  }

  #takeLease(key: CursorKey): Promise<boolean> {
    const { database, now } = this.#needs;
    const lease = { owner: this.#owner, until: now() + LEASE_MS };
    return database.write((db) =>
      changeCursor(db, database.dialect, key, (stored) =>
        this.#mayTake(stored.lease) ? { ...stored, lease } : undefined,
      ),
    );
  }
}

/** What is left to do for a sale after one page of its journal. */
type NextAction = 'done' | 'more' | 'later';
