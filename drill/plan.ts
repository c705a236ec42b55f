import { seeded } from '../src/tools/crowd/random.ts';
import type { Fault } from './faults/fault.ts';
import * as processes from './faults/processes.ts';
import * as stores from './faults/stores.ts';

/** Faults strike in this order and end in the reverse: those that need a working pipeline to be aimed come first. */
export const FAULTS = {
  'replies-lost': processes.repliesLost,
  'clock-wrong': processes.clockWrong,
  'gateway-killed': processes.gatewayKilled,
  'scheduler-killed': processes.schedulerKilled,
  'admin-killed': processes.adminKilled,
  'catalog-push-killed': processes.pagesKilled,
  'worker-killed': processes.workerKilled,
  'worker-killed-after-commit': processes.workerKilledAfterCommit,
  'worker-frozen': processes.workerFrozen,
  'redis-killed': stores.redisKilled,
  'redis-frozen': stores.redisFrozen,
  'redis-flushed': stores.redisFlushed,
  'redis-rolled-back': stores.redisRolledBack,
  'redis-full': stores.redisFull,
  'database-restarted': stores.databaseRestarted,
  'database-restored': stores.databaseRestored,
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;
export type Kind = FaultName | 'several';

const NAMES = Object.keys(FAULTS) as FaultName[];
export const KINDS: Kind[] = [...NAMES, 'several'];
/** What a run goes round by default. There are far more combinations than faults, so they get a fifth of it. */
export const ROUND: Kind[] = [...KINDS, 'several', 'several', 'several'];

export interface Plan {
  seed: number;
  kind: Kind;
  faults: FaultName[];
  /** Traffic before the first fault, and the least time for which all last together. */
  leadMs: number;
  holdMs: number;
  /** How long a breaker stays open: mostly a second, to keep drills short, and sometimes the default. */
  openSeconds: number;
}

/** The seed fixes the faults, their timing and the crowd. How the processes interleave is up to the machine. */
export function planOf(seed: number, kind: Kind): Plan {
  const random = seeded(seed, 'plan');
  const leadMs = 200 + random() * 700;
  const holdMs = 300 + random() * 500;
  const openSeconds = random() < 0.1 ? 10 : 1;
  const chosen = new Map<string, FaultName>();
  if (kind !== 'several') chosen.set(FAULTS[kind].target, kind);
  else {
    const count = random() < 0.5 ? 2 : 3;
    while (chosen.size < count) {
      const name = NAMES[Math.floor(random() * NAMES.length)] as FaultName;
      chosen.set(FAULTS[name].target, name);
    }
  }
  const faults = NAMES.filter((name) => chosen.get(FAULTS[name].target) === name);
  return { seed, kind, faults, leadMs, holdMs, openSeconds };
}
