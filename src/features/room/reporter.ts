import { LRUCache } from 'lru-cache';
import { loop, type Running, waitAtMost } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { Report } from './counts.ts';
import { FIRST_LATE_RANK, type Ranked } from './ranks.ts';
import type { Room } from './room.ts';
import { storeReport } from './store.ts';

export const REPORT_EVERY_MS = 500;
/** A buyer who comes again after this many others is counted again. The pace corrects for that. */
const REMEMBERED = 100_000;
/** A ledger that is away must not hold up the stop. */
const LAST_REPORT_MS = 2_000;

/** Counts a gateway's buyers in memory, and adds them to each room's row twice a second. */
export class Reporter {
  readonly #database: Database;
  /** By seed. */
  readonly #reports = new Map<string, { room: Room; report: Report }>();
  /** Made at the first use, as it takes its memory at once. */
  #counted: LRUCache<number, true> | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  entered(room: Room, { rank, fingerprint }: Ranked): void {
    if (rank < FIRST_LATE_RANK || this.#isNew(2 * fingerprint)) this.reportOf(room).enter(rank);
  }

  admitted(room: Room, { fingerprint }: Ranked): void {
    if (this.#isNew(2 * fingerprint + 1)) this.reportOf(room).admit(fingerprint);
  }

  /** Even an empty report makes the room's row, by which the scheduler finds the room. */
  reportOf(room: Room): Report {
    let pending = this.#reports.get(room.seed);
    if (pending === undefined) {
      pending = { room, report: new Report() };
      this.#reports.set(room.seed, pending);
    }
    return pending.report;
  }

  start(log: Log): Running {
    const storing = loop('room reports', REPORT_EVERY_MS, log, () => this.#store());
    const finish = (): Promise<void> => storing.stop().then(() => this.#store());
    return { stop: () => waitAtMost(LAST_REPORT_MS, finish()) };
  }

  async #store(): Promise<void> {
    for (const [seed, { room, report }] of [...this.#reports]) {
      this.#reports.delete(seed);
      try {
        await storeReport(this.#database, room, report);
      } catch (error) {
        this.reportOf(room).absorb(report);
        throw error;
      }
    }
  }

  #isNew(key: number): boolean {
    this.#counted ??= new LRUCache({ max: REMEMBERED });
    if (this.#counted.get(key)) return false;
    this.#counted.set(key, true);
    return true;
  }
}
