import { LRUCache } from 'lru-cache';
import type { Database } from '../../platform/sql/database.ts';
import {
  type ActiveQuarantine,
  begin,
  type Judgement,
  judge,
  lift,
  type QuarantineReason,
  readQuarantines,
  type SeenEntry,
} from './store.ts';

const MAX_SALES = 10_000;
/** A database loses its last commits first, so the entries that were seen last are enough to notice a loss. */
export const CHECKED_ENTRIES = 16;

/** One round of checking. The caller reads the quarantine and counts the kept `entries`, in a statement of its own. */
export interface Check {
  entries: readonly SeenEntry[];
  finish(active: ActiveQuarantine | undefined, kept: number): Promise<void>;
}

/** What one process knows: whether the ledger is in quarantine, and the last entry that it has seen of each sale. */
export class Quarantine {
  readonly #database: Database;
  readonly #seen = new LRUCache<string, SeenEntry>({ max: MAX_SALES });
  readonly #listeners = new Set<() => void>();
  #active: ActiveQuarantine | undefined;
  /** Kept until an operator has accepted its loss, because the database may lose the quarantine too. */
  #lost: SeenEntry | undefined;
  #changes = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Up to one tick of the watcher old. A commit does not rely on it, and asks the ledger itself. */
  get active(): ActiveQuarantine | undefined {
    return this.#active;
  }

  /** Calls `listener` whenever `active` changes. Returns the way to stop listening. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  seen(saleId: string): SeenEntry | undefined {
    return this.#seen.peek(saleId);
  }

  note({ saleId, number, id, at }: SeenEntry): void {
    const seen = this.seen(saleId);
    // A lower number with a later time is a new sale under the id of a deleted one.
    if (seen === undefined || number > seen.number || at > seen.at) this.#seen.set(saleId, { saleId, number, id, at });
  }

  /** The entries that were seen last, the latest first. */
  latest(): SeenEntry[] {
    const entries: SeenEntry[] = [];
    for (const entry of this.#seen.values()) if (entries.push(entry) === CHECKED_ENTRIES) break;
    return entries;
  }

  startCheck(): Check {
    const entries = this.latest();
    const changes = this.#changes;
    const finish: Check['finish'] = async (active, kept) => {
      // A slow read must not undo a change that overtook it.
      if (changes !== this.#changes) return;
      const doubted = [...(kept < entries.length ? entries : []), ...(this.#lost && !active ? [this.#lost] : [])];
      if (doubted.length > 0) await this.judge(doubted);
      else this.#set(active);
    };
    return { entries, finish };
  }

  /** Asks the primary about these entries, and starts a quarantine if one is lost. */
  async judge(entries: readonly SeenEntry[], reason?: QuarantineReason): Promise<Judgement> {
    const judgement = await this.#database.write((db) => judge(db, this.#database.dialect, entries, reason));
    this.adopt(judgement);
    return judgement;
  }

  /** Takes in a judgement whose transaction has committed. */
  adopt({ fates, active }: Judgement): void {
    for (const [entry, fate] of fates) {
      if (fate === 'lost') this.#lost = entry;
      else if (entry === this.#lost) this.#lost = undefined;
      if (fate !== 'kept' && this.seen(entry.saleId)?.id === entry.id) this.#seen.delete(entry.saleId);
    }
    this.#set(active);
  }

  async begin(reason: QuarantineReason): Promise<void> {
    const { dialect } = this.#database;
    this.#set(await this.#database.write(async (db) => begin(db, dialect, reason, (await readQuarantines(db)).active)));
  }

  /** Returns false if there was no quarantine to lift. */
  async lift(actor: string): Promise<boolean> {
    const lifted = await this.#database.write((db) => lift(db, this.#database.dialect, actor));
    this.#set(undefined);
    return lifted;
  }

  #set(active: ActiveQuarantine | undefined): void {
    if (active?.reason === this.#active?.reason && active?.since === this.#active?.since) return;
    this.#active = active;
    this.#changes++;
    for (const listener of this.#listeners) listener();
  }
}
