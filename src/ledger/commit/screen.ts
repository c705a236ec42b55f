import { sql } from 'kysely';
import { Batcher } from '../../platform/batcher.ts';
import type { Database } from '../../platform/sql/database.ts';
import { type Command, isRefusal, type Outcome } from '../../sale/commands.ts';
import { decide } from '../../sale/decide.ts';
import { changesNothing } from '../../sale/working-state.ts';
import { LEDGER_BATCH, type Submitter } from './committer.ts';
import { load } from './load.ts';

/** For this long after a command has passed, others may join its sale's commits without being screened. */
const OPEN_MS = 100;

interface Writing {
  commands: number;
  openUntil: number;
}

/**
 * Stands in front of the committer for buyers' commands. It runs the rules on a snapshot first, and passes on only a
 * command that would change something. So a refusal or a replay takes no lock, and holds up no order or payment.
 *
 * While a sale's buyers keep winning, its lock is taken anyway and the snapshot would only cost time. So it is
 * skipped, until the first refusal.
 */
export class Screen implements Submitter {
  readonly #committer: Submitter;
  readonly #trials: Batcher<Command, Outcome | undefined>;
  /** The sales that have commands of ours at the committer. */
  readonly #writing = new Map<string, Writing>();

  constructor(database: Database, committer: Submitter) {
    this.#committer = committer;
    this.#trials = new Batcher({
      maxBatch: LEDGER_BATCH,
      maxRunning: 2,
      maxWaiting: 20_000,
      run: (saleId, commands) => tryOut(database, saleId, commands),
    });
  }

  async submit<C extends Command>(saleId: string, command: C): Promise<Outcome<C>> {
    const screened = performance.now() >= (this.#writing.get(saleId)?.openUntil ?? 0);
    const answer = screened ? await this.#trials.submit(saleId, command) : undefined;
    if (answer !== undefined) return answer as Outcome<C>;

    const writing = this.#writing.get(saleId) ?? { commands: 0, openUntil: 0 };
    this.#writing.set(saleId, writing);
    if (screened) writing.openUntil = performance.now() + OPEN_MS;
    writing.commands++;
    try {
      const outcome = await this.#committer.submit(saleId, command);
      if (isRefusal(outcome)) writing.openUntil = 0;
      return outcome;
    } finally {
      if (--writing.commands === 0) this.#writing.delete(saleId);
    }
  }
}

/** The outcome of each command that would change nothing. Each is judged alone, as the others may never commit. */
async function tryOut(database: Database, saleId: string, commands: Command[]): Promise<(Outcome | undefined)[]> {
  const dialect = { ...database.dialect, forUpdate: sql`` };
  const { state, now } = await database.snapshot((db) => load({ db, dialect, saleId }, commands));
  return commands.map((command) => {
    const { outcomes, changes } = decide(state, [command], now);
    return changesNothing(changes) ? outcomes[0] : undefined;
  });
}
