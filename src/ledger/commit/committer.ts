import type { GateSync } from '../../gate/sync.ts';
import { Batcher } from '../../platform/batcher.ts';
import { BusyError } from '../../platform/errors.ts';
import { waitAtMost } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Command, Outcome } from '../../sale/commands.ts';
import { decide } from '../../sale/decide.ts';
import type { Entry } from '../../sale/entry.ts';
import { transact } from './commit-batch.ts';

export const LEDGER_BATCH = 1_000;
const MAX_WAITING = 20_000;
/** A caller usually hears of its commit after the gate has, but does not wait out a rebuild or an outage for that. */
const WAIT_FOR_GATE_MS = 250;

/** An operator's commands go ahead of the crowd. So does `serve`, which works only at the front of a batch. */
const URGENT: ReadonlySet<Command['type']> = new Set(['define', 'switch', 'end', 'serve']);

type Outcomes = (Outcome | Promise<Outcome>)[];

/** The way into the ledger. Gathers each sale's commands into batches, commits them, and tells the gate. */
export class Committer {
  onBatch: (size: number) => void = () => {};
  readonly #database: Database;
  readonly #sync: GateSync | undefined;
  readonly #batcher: Batcher<Command, Outcome>;
  readonly #listeners = new Set<(entry: Entry) => void>();

  constructor(database: Database, sync: GateSync | undefined) {
    this.#database = database;
    this.#sync = sync;
    this.#batcher = new Batcher({
      maxBatch: LEDGER_BATCH,
      maxRunning: database.dialect.maxWriters,
      maxWaiting: MAX_WAITING,
      run: (saleId, commands, handOver) => this.#run(saleId, commands, handOver),
    });
  }

  /** After a BusyError the command may or may not have committed. */
  submit<C extends Command>(saleId: string, command: C): Promise<Outcome<C>> {
    return this.#batcher.submit(saleId, command, URGENT.has(command.type)) as Promise<Outcome<C>>;
  }

  /** Calls `listener` with each entry that this process commits. Returns the way to stop. */
  onEntry(listener: (entry: Entry) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async #run(saleId: string, commands: Command[], handOver: () => Promise<void>): Promise<Outcomes> {
    this.onBatch(commands.length);
    const entries: Entry[] = [];
    const outcomes = await this.#commit(saleId, commands, entries);
    // The database reads for the next batch while this one's results are told.
    await handOver();
    for (const entry of entries) for (const listener of this.#listeners) listener(entry);
    const sync = this.#sync;
    // If this fails, the scheduler's next check brings the gate up.
    if (sync) await waitAtMost(WAIT_FOR_GATE_MS, Promise.all(entries.map((entry) => sync.publish(entry))));
    return outcomes;
  }

  /** Adds what it commits to `entries`. */
  async #commit(saleId: string, commands: Command[], entries: Entry[]): Promise<Outcomes> {
    const commit = await transact(this.#database, decide, saleId, commands).catch((error: unknown) => {
      if (error instanceof BusyError || commands.length === 1) throw error;
    });
    if (commit === undefined) return this.#isolate(saleId, commands, entries);
    if (commit.entry) entries.push(commit.entry);
    return commit.outcomes;
  }

  /** Halves a batch that the database rejects, until the command at fault fails alone. */
  async #isolate(saleId: string, commands: Command[], entries: Entry[]): Promise<Outcomes> {
    const middle = Math.ceil(commands.length / 2);
    const outcomes: Outcomes = [];
    for (const half of [commands.slice(0, middle), commands.slice(middle)]) {
      const attempt = this.#commit(saleId, half, entries);
      const failure = attempt as Promise<never>;
      outcomes.push(...(await attempt.catch(() => half.map(() => failure))));
    }
    return outcomes;
  }
}
