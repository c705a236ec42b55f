import type { GatePosition } from '../formats/gate.ts';
import { follow, type JournalPage } from '../journal/read.ts';
import { keepLostOrders } from '../ledger/quarantine/lost-orders.ts';
import { Quarantine } from '../ledger/quarantine/quarantine.ts';
import type { Fate } from '../ledger/quarantine/store.ts';
import { type Head, ONLY_NAMED_SALES, readHeads } from '../ledger/sales.ts';
import { Batcher } from '../platform/batcher.ts';
import { BusyError } from '../platform/errors.ts';
import type { Database } from '../platform/sql/database.ts';
import { type Entry, START } from '../sale/entry.ts';
import type { Gate } from './gate.ts';

/** Values in one call to the gate, unless one entry has more. This keeps each script to a few milliseconds. */
const STEP = 1_000;
/** A committer fills a gap of up to this many entries. The scheduler fills longer gaps, so few instances replay them. */
const SMALL_GAP = 50;

const isOver = ({ archived, endsAt }: Head, retiredBefore: number): boolean => archived || endsAt <= retiredBefore;

/** Keeps each gate in step with its journal. This covers warm-up, results, returned stock and recovery. */
export class GateSync {
  readonly #gate: Gate;
  readonly #database: Database;
  readonly #retiredBefore: () => number;
  readonly #quarantine: Quarantine;
  // Callers who arrive during a sync share the next one.
  readonly #syncs = new Batcher<void, void>({
    maxBatch: Number.POSITIVE_INFINITY,
    maxRunning: 8,
    maxWaiting: 10_000,
    run: (saleId) => this.#catchUp(saleId).then(() => []),
  });

  /** A sale that ended before `retiredBefore` has no gate. */
  constructor(gate: Gate, database: Database, retiredBefore: () => number, quarantine = new Quarantine(database)) {
    this.#quarantine = quarantine;
    this.#gate = gate;
    this.#database = database;
    this.#retiredBefore = retiredBefore;
  }

  /** Hands the gate an entry that was just committed, and whatever it lacks before that. */
  async publish(entry: Entry): Promise<void> {
    const at = await this.#gate.apply(entry.saleId, [entry], entry.id);
    const lacking = !at.ready || (at.number <= entry.number && at.id !== entry.id);
    if (lacking && entry.number - at.number <= SMALL_GAP) await this.sync(entry.saleId);
  }

  /** Resolves once the gate has all that was committed before the call. */
  sync(saleId: string): Promise<void> {
    return this.#syncs.submit(saleId, undefined);
  }

  /** For a gate that is at the right position with the wrong values. */
  async rebuild(saleId: string): Promise<void> {
    await this.#rescue(saleId, await this.#gate.position(saleId));
    await this.#gate.wipe(saleId, 'anywhere', 'rebuild');
    await this.sync(saleId);
  }

  /** Takes the gate of an archived or deleted sale out of Redis. Resolves to false if it must be tried again. */
  async drop(saleId: string): Promise<boolean> {
    const at = await this.#gate.position(saleId);
    const [head] = await readHeads(this.#database, ONLY_NAMED_SALES, [saleId]);
    // The id belongs to a new sale by now, and so may the gate.
    if (head && !head.archived) return true;
    await this.#rescue(saleId, at);
    if (await this.#gate.wipe(saleId, at, head ? 'retire' : 'forget')) return true;
    // Another instance may have dropped it just now, or a sync may have moved it.
    return (await this.#gate.position(saleId)).id !== at.id && this.drop(saleId);
  }

  /** Retires the gates whose time is up. Returns the sales whose gate is missing or is not at the journal's head. */
  async survey(): Promise<string[]> {
    const cutoff = this.#retiredBefore();
    const present = await this.#gate.sales();
    const read = await readHeads(this.#database, cutoff, present);
    const heads = read.filter(({ saleId, archived }) => !archived || present.includes(saleId));
    const checks = await Promise.allSettled(
      heads.map(async (head) => {
        const { saleId, cursor } = head;
        const at = await this.#gate.position(saleId);
        const atHead = at.id === cursor.id && at.number === cursor.number;
        // A gate that is elsewhere may know of lost commits, so it is synced before it is retired.
        if (isOver(head, cutoff) && atHead && (await this.#gate.wipe(saleId, at, 'retire'))) return [];
        return at.ready && atHead ? [] : [saleId];
      }),
    );
    // A gate that does not answer counts as behind: one dead Cluster node must not end the survey of the rest.
    const behind = checks.flatMap((check, at) =>
      check.status === 'fulfilled' ? check.value : (heads[at]?.saleId ?? []),
    );
    const known = new Set(heads.map((head) => head.saleId));
    return [...behind, ...present.filter((saleId) => !known.has(saleId))];
  }

  /**
   * Compares every gate with the journal, and deals with those that know of lost commits. Returns the sales whose gate
   * is exactly at the head, or nothing if any gate is elsewhere or does not answer.
   */
  async checkGates(): Promise<string[]> {
    const saleIds = await this.#gate.sales().catch(() => []);
    const positions = await Promise.all(saleIds.map((saleId) => this.#gate.position(saleId).catch(() => undefined)));
    const heads = await readHeads(this.#database, ONLY_NAMED_SALES, saleIds);
    const headIds = new Map(heads.map(({ saleId, cursor }) => [saleId, cursor.id]));
    let allAtHead = true;
    for (const [index, saleId] of saleIds.entries()) {
      const at = positions[index];
      if (at && at.id === headIds.get(saleId)) continue;
      allAtHead = false;
      if (!at || at.number === 0) continue;
      const seen = { saleId, ...at };
      if ((await this.#quarantine.judge([seen])).fates.get(seen) !== 'kept') await this.sync(saleId);
    }
    return allAtHead ? saleIds : [];
  }

  // The gate is read before the ledger. So a position that the ledger lacks is another history, never a newer commit.
  async #catchUp(saleId: string): Promise<void> {
    let at = await this.#gate.position(saleId);
    if (at.number === 0 && (await this.#retired(saleId))) return;
    let forgotten = false;
    await follow(this.#database, saleId, at, async (page) => {
      if (forgotten) return undefined;
      if (page.diverged && (await this.#rescue(saleId, at)) === 'kept') {
        throw new BusyError('the journal was read from a server that is behind the primary');
      }
      // A gate can be built only from a journal that still has its first entry.
      const restarted = page.diverged && page.entries[0]?.number !== 1;
      forgotten = page.cursor.number === 0 || page.archived || restarted;
      if (forgotten) {
        await this.#gate.wipe(saleId, at, 'forget');
        return undefined;
      }
      if (page.diverged) await this.#gate.wipe(saleId, at, 'rebuild');
      const position = await this.#apply(saleId, page);
      at = position;
      // The gate is already past this page, so the committers are keeping it up to date.
      return page.atHead && position.ready && position.number > page.cursor.number ? undefined : position;
    });
  }

  /** Runs before a gate is wiped. If the ledger has lost its entry, stores the quarantine and the gate's lost orders. */
  async #rescue(saleId: string, at: GatePosition): Promise<Fate | undefined> {
    if (at.number === 0) return undefined;
    const seen = { saleId, ...at };
    const fate = (await this.#quarantine.judge([seen])).fates.get(seen);
    if (fate !== 'lost' && fate !== 'accepted') return fate;
    let cursor = '0';
    do {
      const { next, found } = await this.#gate.results(saleId, cursor);
      await keepLostOrders(this.#database, saleId, found);
      cursor = next;
    } while (cursor !== '0');
    return fate;
  }

  /** A late payment must not bring a whole sale back into Redis, and nor must the journal of a deleted sale. */
  async #retired(saleId: string): Promise<boolean> {
    const [head] = await readHeads(this.#database, ONLY_NAMED_SALES, [saleId]);
    if (head === undefined) return this.#gate.wipe(saleId, START, 'forget');
    return isOver(head, this.#retiredBefore()) && this.#gate.wipe(saleId, START, 'retire');
  }

  async #apply(saleId: string, { entries, atHead, cursor }: JournalPage): Promise<GatePosition> {
    let run: Entry[] = [];
    let size = 0;
    for (const entry of entries) {
      size += entry.events.length + entry.items.length;
      if (size > STEP && run.length > 0) {
        await this.#gate.apply(saleId, run);
        [run, size] = [[], entry.events.length + entry.items.length];
      }
      run.push(entry);
    }
    return this.#gate.apply(saleId, run, atHead ? cursor.id : undefined);
  }
}
