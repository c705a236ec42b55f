import type { Gate } from '../gate/gate.ts';
import type { Database } from '../ledger/database.ts';
import { follow } from '../ledger/journal.ts';
import { readHeads } from '../ledger/sales.ts';
import { type Cursor, type Entry, START } from '../sale/entry.ts';
import { Batcher } from '../support/batcher.ts';

/** How long after its end a sale is given a gate if it has none. */
const RETENTION_MS = 24 * 3_600_000;

/** Keeps each gate in step with its journal. Warm-up, results, returned stock and recovery are all this one thing. */
export class GateSync {
  readonly #gate: Gate;
  readonly #database: Database;
  // Callers who arrive during a sync share the next one.
  readonly #syncs = new Batcher<void, void>({
    maxBatch: Number.POSITIVE_INFINITY,
    maxRunning: 8,
    maxWaiting: 10_000,
    run: (saleId) => this.#catchUp(saleId).then(() => []),
  });

  constructor(gate: Gate, database: Database) {
    this.#gate = gate;
    this.#database = database;
  }

  /** Hands the gate an entry that was just committed, and whatever it lacks before that. */
  async publish(entry: Entry): Promise<void> {
    const at = await this.#gate.apply(entry.saleId, [entry], entry.id);
    if (!at.ready || (at.number <= entry.number && at.id !== entry.id)) await this.sync(entry.saleId);
  }

  /** Resolves once the gate has all that was committed before the call. */
  sync(saleId: string): Promise<void> {
    return this.#syncs.submit(saleId, undefined);
  }

  /** The sales whose gate is missing or is not at the journal's head. */
  async outOfStep(now: number): Promise<string[]> {
    const present = await this.#gate.sales();
    const heads = await readHeads(this.#database, now - RETENTION_MS, present);
    const positions = await Promise.all(heads.map((head) => this.#gate.position(head.saleId)));
    const known = new Set(heads.map((head) => head.saleId));
    return [
      ...heads
        .filter((head, i) => !positions[i]?.ready || positions[i].id !== head.cursor.id)
        .map((head) => head.saleId),
      ...present.filter((saleId) => !known.has(saleId)),
    ];
  }

  // The gate is read before the ledger. So a position that the ledger lacks is another history, never a newer commit.
  async #catchUp(saleId: string): Promise<void> {
    let at: Cursor = await this.#gate.position(saleId);
    await follow(this.#database, saleId, at, async (page) => {
      if (page.cursor.number === 0) {
        await this.#gate.wipe(saleId, at, 'forget');
        return START;
      }
      if (page.diverged) await this.#gate.wipe(saleId, at, 'rebuild');
      const position = await this.#gate.apply(saleId, page.entries, page.atHead ? page.cursor.id : '');
      at = position;
      // Under traffic the committers carry the gate on from here.
      return page.atHead && position.ready && position.number > page.cursor.number ? undefined : position;
    });
  }
}
