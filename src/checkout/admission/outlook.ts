import { crc32 } from 'node:zlib';
import type { Gate } from '../../gate/gate.ts';
import { follow } from '../../journal/read.ts';
import { type ResultHolders, readResultHolders } from '../../ledger/orders.ts';
import { saleRow, withItems } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import { judgePurchase } from '../../sale/buy.ts';
import type { CheckedRequest, Refusal } from '../../sale/commands.ts';
import { counterNames, isItem, nameOf } from '../../sale/counters.ts';
import { type Cursor, type Entry, START } from '../../sale/entry.ts';
import { type Counter, NO_CLAIMS, onSale, type Sale } from '../../sale/model.ts';
import { WorkingState } from '../../sale/working-state.ts';

/** An outlook that was last checked this long ago refuses nobody. */
export const MAX_AGE_MS = 1_000;
/** Another gateway's clock may differ by this much, and its call may take a while to reach the gate or the ledger. */
const TIME_SLACK_MS = 500;
const HOLDERS_PER_READ = 5_000;
/** A counter takes about as much memory as this many holders. */
const COUNTER_SIZE = 20;
const NOBODY: ReadonlyMap<string, never> = new Map<string, never>();

/** A small integer, which a Set stores in place. Two names with the same one only send a buyer to the stores. */
const fingerprint = (name: string): number => crc32(name) >> 2;

export interface OutlookStores {
  database: Database;
  gate: Pick<Gate, 'position' | 'reserved'> | undefined;
}

/** What one check found. It is about the gate at some moment after `at`, and the ledger at a later one. */
interface Check {
  at: number;
  /** How many openings had been heard of when it began. */
  openings: number;
  /** The last entry that the gate had applied. */
  gateNumber: number;
  /** The SKUs for which the gate then had no reservation. */
  settled: ReadonlySet<string>;
}

/**
 * One gateway's copy of a sale: its terms, its units on sale, and who has a result in it. It refuses a purchase only if
 * the stores would too, and only if no earlier attempt at it can have won or be pending. That holds because:
 *
 * 1. The gate had applied the entry that closed the way, so it admitted nothing more.
 * 2. After that it had no reservation for the item, so all that it had admitted was committed.
 * 3. After that the journal was read to its head, so every such buyer is known here.
 * 4. No entry that opens the way again has been heard of since.
 */
export class Outlook {
  readonly #stores: OutlookStores;
  readonly #saleId: string;
  /** Undefined after an edit, until the sale is read again. */
  #sale: Sale | undefined;
  readonly #counters = new Map<string, Counter>();
  /** For each counter with nothing on sale, the entry since which that has been so. */
  readonly #emptySince = new Map<string, number>();
  /** The entry at which the sale was read. It has had no edit since. */
  #readAt = 0;
  #cursor: Cursor = START;
  /** The fingerprints of all buyers and persons who have a result, and how many of the sale's results that covers. */
  readonly #holders = new Set<number>();
  #results = 0;
  /** The SKUs that buyers wanted. A check asks the gate about no others. */
  readonly #wanted = new Set<string>();
  #openings = 0;
  #check: Check | undefined;

  constructor(stores: OutlookStores, saleId: string) {
    this.#stores = stores;
    this.#saleId = saleId;
  }

  /** Its memory, counted in holders. */
  get size(): number {
    return this.#holders.size + COUNTER_SIZE * this.#counters.size;
  }

  /** An entry was committed that may let a purchase win. Nobody is refused until it has been read. */
  noteOpening(): void {
    this.#openings++;
  }

  /** From now on the stores answer this buyer, and these persons. */
  noteHolders({ id, buyerId, persons }: ResultHolders): void {
    // A result that was stored without its buyer is known by its id.
    this.#holders.add(fingerprint(buyerId || id));
    for (const person of persons ?? []) this.#holders.add(fingerprint(person));
  }

  /** Undefined if only the stores can answer. `revision` is the sale's as the caller knows it. */
  refusal(checked: CheckedRequest, revision: number, now: number): Refusal | undefined {
    const { id, buyerId, persons, lines } = checked.request;
    for (const { sku } of lines) if (this.#counters.has(sku)) this.#wanted.add(sku);
    const check = this.#check;
    if (check?.openings !== this.#openings || Math.abs(now - check.at) >= MAX_AGE_MS) return undefined;
    if (checked.veto !== undefined || this.#sale?.revision !== revision || check.gateNumber < this.#readAt) {
      return undefined;
    }
    if (!lines.some(({ sku }) => check.settled.has(sku))) return undefined;
    if (this.#knows(buyerId) || this.#knows(id) || persons?.some((person) => this.#knows(person))) return undefined;

    const refusal = this.#judge(checked, now);
    switch (refusal?.refused) {
      case 'sold_out':
        // Only the gate knows how many units are left of a counter that is not empty.
        return this.#isEmpty(refusal.sku ?? lines[0]?.sku ?? '', check) ? refusal : undefined;
      // Time opens and ends a sale without an entry, so the stores answer around those moments.
      case 'not_started':
        return this.#judge(checked, now + TIME_SLACK_MS)?.refused === 'not_started' ? refusal : undefined;
      case 'ended':
        return this.#judge(checked, check.at - TIME_SLACK_MS)?.refused === 'ended' ? refusal : undefined;
      case 'paused':
      case 'draw_only':
        return refusal;
      default:
        return undefined;
    }
  }

  /**
   * Catches up with the stores. Only one call may run at a time. Resolves to false if the outlook is of no more use: the
   * sale is gone or archived, its journal has another history, or it would be larger than `maxSize`.
   */
  async check(now: number, maxSize: number): Promise<boolean> {
    const openings = this.#openings;
    const atGate = await this.#readGate();
    const { database } = this.#stores;
    const row = await database.read((db) => saleRow(db, this.#saleId));
    if (row === undefined || row.results > maxSize) return false;
    if (this.#sale && row.head_id !== this.#cursor.id && !(await this.#readEntries())) return false;
    if (this.#sale === undefined && !(await this.#readSale(maxSize))) return false;
    this.#check = { at: now, openings, ...atGate };
    return this.size <= maxSize;
  }

  async #readGate(): Promise<Pick<Check, 'gateNumber' | 'settled'>> {
    const { gate } = this.#stores;
    if (gate === undefined) return { gateNumber: Number.POSITIVE_INFINITY, settled: this.#wanted };
    const skus = [...this.#wanted];
    const { ready, number } = await gate.position(this.#saleId);
    const reserved = ready && skus.length > 0 ? await gate.reserved(this.#saleId, skus) : undefined;
    return { gateNumber: number, settled: new Set(skus.filter((sku) => reserved?.get(sku) === 0)) };
  }

  async #readEntries(): Promise<boolean> {
    let sameHistory = true;
    await follow(this.#stores.database, this.#saleId, this.#cursor, async ({ diverged, archived, entries }) => {
      sameHistory &&= !diverged && !archived;
      if (sameHistory) for (const entry of entries) this.#apply(entry);
      else this.#sale = undefined;
      return undefined;
    });
    return sameHistory;
  }

  #apply({ number, id, sale, items, removedSkus, events, totals }: Entry): void {
    this.#cursor = { number, id };
    // An entry has only a part of an item's terms.
    if (sale || removedSkus.length > 0) this.#sale = undefined;
    for (const { sku, available } of items) {
      const counter = this.#counters.get(sku);
      if (counter) this.#setCounter(counter, available);
      else this.#sale = undefined;
    }
    for (const { result } of events) this.noteHolders(result);
    this.#results = totals.results;
  }

  /** Starts from the sale as it is now, because a whole journal is many times longer than the list of its buyers. */
  async #readSale(maxSize: number): Promise<boolean> {
    const { database } = this.#stores;
    const found = await database.snapshot(async (db) => {
      const row = await saleRow(db, this.#saleId);
      return row && { row, sale: await withItems(database, db, row) };
    });
    if (found === undefined) return false;
    const { row, sale } = found;
    while (this.#results < row.results) {
      const to = Math.min(this.#results + HOLDERS_PER_READ, row.results);
      for (const holders of await readResultHolders(database, this.#saleId, this.#results, to))
        this.noteHolders(holders);
      this.#results = to;
      if (this.size > maxSize) return false;
    }
    this.#cursor = { number: row.head_number, id: row.head_id };
    this.#readAt = row.head_number;
    this.#counters.clear();
    this.#emptySince.clear();
    for (const counter of [...sale.items, ...sale.pools]) this.#setCounter(counter, onSale(counter));
    for (const sku of this.#wanted) if (!this.#counters.has(sku)) this.#wanted.delete(sku);
    this.#sale = sale;
    return true;
  }

  #setCounter(counter: Counter, unitsOnSale: number): void {
    const name = nameOf(counter);
    this.#counters.set(name, { ...counter, ...NO_CLAIMS, available: unitsOnSale });
    if (unitsOnSale > 0) this.#emptySince.delete(name);
    else if (!this.#emptySince.has(name)) this.#emptySince.set(name, this.#cursor.number);
  }

  #knows(name: string): boolean {
    return this.#holders.has(fingerprint(name));
  }

  /** Whether one of an item's counters is empty, here and at the gate. */
  #isEmpty(sku: string, { gateNumber }: Check): boolean {
    const item = this.#counters.get(sku);
    if (item === undefined || !isItem(item)) return false;
    return counterNames(item.terms).some((name) => {
      const since = this.#emptySince.get(name);
      return since !== undefined && since <= gateNumber;
    });
  }

  /** The ledger's own rules, for a buyer who holds nothing. */
  #judge(checked: CheckedRequest, now: number): Refusal | undefined {
    const sale = this.#sale;
    const working = new WorkingState({ sale, counters: this.#counters, holdings: NOBODY, results: NOBODY }, now);
    return sale && judgePurchase(working, sale, { type: 'buy', admitted: false, ...checked });
  }
}
