import { Batcher, type Shared } from '../../platform/batcher.ts';
import { BusyError, isOutage, NotSentError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Command, Outcome } from '../../sale/commands.ts';
import { decide } from '../../sale/decide.ts';
import type { Entry } from '../../sale/entry.ts';
import { Quarantine } from '../quarantine/quarantine.ts';
import { commitBatch } from './commit-batch.ts';
import { commitShared } from './commit-shared.ts';
import { runTrial } from './trial.ts';

export const LEDGER_BATCH = 1_000;
const MAX_WAITING = 20_000;
const REJECTING = 'the database rejects every order or every payment';

/** An operator's commands go ahead of the crowd. So does `serve`, which works only at the front of a batch. */
const URGENT: ReadonlySet<Command['type']> = new Set(['define', 'switch', 'end', 'cancelItems', 'remove', 'serve']);

/** The commands of a crowd, which each take little time. Small batches of them share a transaction with other sales. */
const SHARED: ReadonlySet<Command['type']> = new Set(['buy', 'pay', 'cancel', 'expire']);
const MAX_SHARING_SALES = 250;
const MAX_SHARED_BATCH = 250;

type Outcomes = (Outcome | Promise<Outcome>)[];

/** Runs before the callers of a batch hear of its commit. It must not reject, and must not take long. */
export type AfterCommit = (entry: Entry) => Promise<void>;

export type Submitter = Pick<Committer, 'submit'>;

/** The only way to change a sale. Gathers each sale's commands into batches, and commits them. */
export class Committer {
  onBatch: (size: number) => void = () => {};
  readonly #database: Database;
  readonly #afterCommit: AfterCommit;
  readonly #quarantine: Quarantine;
  readonly #batcher: Batcher<Command, Outcome>;
  #trial: Promise<void> | undefined;

  constructor(database: Database, afterCommit: AfterCommit, quarantine = new Quarantine(database)) {
    this.#quarantine = quarantine;
    this.#database = database;
    this.#afterCommit = afterCommit;
    this.#batcher = new Batcher({
      maxBatch: LEDGER_BATCH,
      maxRunning: database.dialect.maxWriters,
      maxWaiting: MAX_WAITING,
      run: (saleId, commands, handOver) => this.#run(saleId, commands, handOver),
      sharing: {
        maxKeys: MAX_SHARING_SALES,
        maxInputs: MAX_SHARED_BATCH,
        accepts: (command) => SHARED.has(command.type),
        run: (batches) => this.#runShared(batches),
      },
    });
  }

  /** After a BusyError the command may or may not have committed. */
  submit<C extends Command>(saleId: string, command: C): Promise<Outcome<C>> {
    const { rejection } = this.#database;
    // A crowd's purchases would fail the batches that hold an operator's commands, which may well commit.
    if (rejection && command.type === 'buy') return Promise.reject(new NotSentError(REJECTING, { cause: rejection }));
    return this.#batcher.submit(saleId, command, URGENT.has(command.type)) as Promise<Outcome<C>>;
  }

  /** Finds out whether the database rejects every order or payment, and notes the answer there. */
  runTrial(): Promise<void> {
    this.#trial ??= runTrial(this.#database)
      .then((rejection) => {
        this.#database.rejection = rejection;
      })
      .finally(() => {
        this.#trial = undefined;
      });
    return this.#trial;
  }

  async #run(saleId: string, commands: Command[], handOver: () => Promise<void>): Promise<Outcomes> {
    this.onBatch(commands.length);
    const entries: Entry[] = [];
    const outcomes = await this.#commit(saleId, commands, entries);
    // The next batch starts its reads while this batch's results are published.
    await handOver();
    await Promise.all(entries.map(this.#afterCommit));
    return outcomes;
  }

  /** If the database rejects the transaction, each sale runs alone, which finds the sale and the command at fault. */
  async #runShared(batches: Map<string, Command[]>): Promise<Map<string, Shared<Outcome>>> {
    const sales = new Map([...batches].map(([id, commands]) => [id, { commands, seen: this.#quarantine.seen(id) }]));
    const commits = await commitShared(this.#database, decide, sales).catch((error: unknown) => {
      if (isOutage(error)) throw error;
    });
    const results = new Map<string, Shared<Outcome>>();
    let skipped = 0;
    for (const [saleId, commands] of batches) {
      const commit = commits?.get(saleId);
      if (commit === undefined) {
        // One skipped sale waits for its lock. Another instance may hold all the others too, and free them together.
        results.set(saleId, commits && skipped++ > 0 ? 'again' : 'alone');
        continue;
      }
      const { entry, outcomes } = commit;
      this.onBatch(commands.length);
      if (entry) this.#quarantine.note(entry);
      results.set(saleId, entry ? this.#afterCommit(entry).then(() => outcomes) : Promise.resolve(outcomes));
    }
    return results;
  }

  /** Adds what it commits to `entries`. */
  async #commit(saleId: string, commands: Command[], entries: Entry[]): Promise<Outcomes> {
    const seen = this.#quarantine.seen(saleId);
    const commit = await commitBatch(this.#database, decide, saleId, commands, seen).catch(async (error: unknown) => {
      if (isOutage(error)) throw error;
      // A command is at fault only if others succeed.
      if (!this.#database.rejection) await this.runTrial();
      if (this.#database.rejection) throw new BusyError(REJECTING, { cause: error });
      if (commands.length === 1) throw error;
    });
    if (commit === undefined) return this.#isolate(saleId, commands, entries);
    if (commit.judgement) this.#quarantine.adopt(commit.judgement);
    if (commit.entry) {
      this.#quarantine.note(commit.entry);
      entries.push(commit.entry);
    }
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
