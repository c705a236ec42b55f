// Runs the pending steps in turns. A turn takes the lock, reads the state, does one step or one chunk, and records it.
// So a crash loses one turn at most, and any process can take the next.
import { sql } from 'kysely';
import { BusyError, StartError } from '../../errors.ts';
import { pause } from '../../loop.ts';
import { readClock } from '../database.ts';
import type { Db, Dialect, Migrator } from '../dialect.ts';
import { DDL, type Ddl } from '../dialects/ddl.ts';
import { TIMEOUTS } from '../timeouts.ts';
import { backfillChunk, convertChunk } from './chunks.ts';
import { type PlannedStep, planOf, stepWithId } from './plan.ts';
import { stepSql } from './script.ts';
import {
  type Bookmark,
  begin,
  isUpToDate,
  type Position,
  positionAfter,
  readState,
  recordConversion,
  recordPosition,
  type State,
  setVersion,
} from './state.ts';
import type { ConversionStep, Migration } from './steps.ts';

const RETRY_MS = 100;
const REPORT_EVERY_MS = 5_000;

export interface UpgradeOptions {
  migrations: readonly Migration[];
  /** Is told of each step, and every few seconds of one that goes on. Creating a new database is not reported. */
  report(message: string): void;
  /** How long to wait for the instances of the older schema to go. */
  patienceMs: number;
}

type Turn = 'done' | 'more' | { instances: string[] };

export class Upgrade {
  readonly #dialect: Dialect;
  readonly #ddl: Ddl;
  readonly #migrator: Migrator;
  readonly #options: UpgradeOptions;
  readonly #plan: PlannedStep[];
  #activity = '';
  #rows = 0;

  constructor(dialect: Dialect, options: UpgradeOptions) {
    this.#dialect = dialect;
    this.#ddl = DDL[dialect.name];
    this.#options = options;
    this.#plan = planOf(options.migrations);
    this.#migrator = dialect.openMigrator();
  }

  async run(found: State): Promise<void> {
    const reminders = setInterval(() => this.#remind(), REPORT_EVERY_MS);
    try {
      await this.#copyFirst(found);
      await this.#takeTurns(Boolean(found.version));
    } finally {
      clearInterval(reminders);
      await this.#migrator.close();
    }
  }

  /** A migration that is being resumed must not replace the copy with half a schema. */
  async #copyFirst({ version, position, conversions }: State): Promise<void> {
    if (!this.#migrator.copy || !version || position || conversions.length > 0) return;
    this.#announce('copying the database');
    this.#options.report(`the copy is ${await this.#migrator.copy(`schema-${version}`)}`);
  }

  async #takeTurns(hasData: boolean): Promise<void> {
    let waitingSince: number | undefined;
    for (;;) {
      const turn = await this.#migrator.exclusively((db) => this.#turn(db));
      if (turn === 'done') return;
      if (turn === 'more') {
        waitingSince = undefined;
        continue;
      }
      if (turn !== 'locked') {
        waitingSince ??= performance.now();
        if (performance.now() - waitingSince >= this.#options.patienceMs) throw stillRunning(turn.instances);
        this.#announce(`waiting for these instances to stop: ${turn.instances.join(', ')}`);
      } else if (hasData && waitingSince === undefined) this.#announce('waiting for another process that is migrating');
      await pause(RETRY_MS);
    }
  }

  async #turn(db: Db): Promise<Turn> {
    const newest = this.#options.migrations.length;
    const state = await readState(db, this.#dialect, newest);
    if (isUpToDate(state, newest)) return 'done';
    // Asked in every turn, because an instance that was only stalled, or was just starting, shows up late.
    const instances = await this.#liveInstances(db, state);
    if (instances.length > 0) return { instances };

    const [conversion] = state.conversions;
    if (conversion) {
      const planned = this.#reach(conversion.id, conversion.bookmark);
      const target = { db, dialect: this.#dialect };
      const next = await convertChunk(target, planned, planned.step as ConversionStep, conversion.bookmark);
      await run(db, [recordConversion(this.#ddl, conversion.id, next)]);
      return 'more';
    }
    const { sql: opening, at } = begin(this.#ddl, this.#plan, state);
    await run(db, opening);
    if (at === undefined) return 'more';
    const next = await this.#step(db, at).catch(async (error: unknown) => {
      if (!(error instanceof BusyError)) await this.#giveBack(db, state);
      throw error;
    });
    await run(db, [recordPosition(this.#ddl, next)]);
    return 'more';
  }

  /** Returns the position that follows. */
  async #step(db: Db, at: Position): Promise<Position | undefined> {
    if ('step' in at) {
      const planned = this.#reach(at.step, at);
      if (planned.step.kind === 'backfill') {
        const next = await backfillChunk({ db, dialect: this.#dialect }, planned, planned.step, at);
        return next ? { step: at.step, ...next } : positionAfter(this.#plan, at);
      }
    }
    await run(db, stepSql(this.#ddl, this.#plan, at)).catch((error: unknown) => {
      // The crash came between the change and its record.
      if (!this.#migrator.isRepeatedDdl?.(error)) throw error;
    });
    return positionAfter(this.#plan, at);
  }

  /**
   * If the very first step is refused, as it is for a user who may not change tables, the older Spillway must still
   * be able to start. A rollback sees to that, except where the attempt at DDL has committed the new version.
   */
  async #giveBack(db: Db, { version, position }: State): Promise<void> {
    if (this.#ddl.transactional || !version || position) return;
    await run(db, [
      'rollback',
      'start transaction',
      setVersion(version),
      recordPosition(this.#ddl, undefined),
      'commit',
    ]);
  }

  /** No instance starts while steps are left, so any that is alive has an older schema. */
  async #liveInstances(db: Db, { version, position }: State): Promise<string[]> {
    // SQLite's folder lock has shown that this process is alone, whatever rows a killed one left.
    if (this.#dialect.name === 'sqlite' || !version || (position && 'create' in position)) return [];
    const since = (await readClock(db, this.#dialect)) - TIMEOUTS.silentInstanceMs;
    const query = sql<{ host: string; pid: number; version: string }>`
      select host, pid, version from spillway_instances where seen_at >= ${since} order by host, pid`;
    return (await query.execute(db)).rows.map((row) => `${row.host} (pid ${row.pid}, version ${row.version})`);
  }

  #reach(id: string, { rows = 0 }: Bookmark): PlannedStep {
    const planned = stepWithId(this.#plan, id);
    this.#announce(`migration step ${id}: ${planned.step.title}`);
    this.#rows = rows;
    return planned;
  }

  #announce(activity: string): void {
    if (activity === this.#activity) return;
    this.#activity = activity;
    this.#rows = 0;
    this.#options.report(activity);
  }

  #remind(): void {
    const detail = this.#rows > 0 ? `${this.#rows.toLocaleString('en-US')} rows done` : 'not finished yet';
    if (this.#activity) this.#options.report(`${this.#activity} (${detail})`);
  }
}

async function run(db: Db, statements: readonly string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}

function stillRunning(instances: readonly string[]): StartError {
  return new StartError(
    `The database cannot be migrated while instances of an older Spillway use it: ${instances.join(', ')}. Stop them, and try again.`,
  );
}
