import { seeded } from '../src/tools/crowd/random.ts';
import * as blackHoles from './faults/black-holes.ts';
import * as databases from './faults/databases.ts';
import type { Fault } from './faults/fault.ts';
import * as processes from './faults/processes.ts';
import * as redis from './faults/redis.ts';
import type { DatabaseName } from './stage/ledger.ts';
import { hasRedisProxies, type StackName } from './stage/stacks.ts';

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
  'redis-killed': redis.redisKilled,
  'redis-frozen': redis.redisFrozen,
  'redis-flushed': redis.redisFlushed,
  'redis-rolled-back': redis.redisRolledBack,
  'redis-full': redis.redisFull,
  'redis-black-hole': blackHoles.redisBlackHole,
  'database-black-hole': blackHoles.databaseBlackHole,
  'grant-lost': databases.grantLost,
  'database-restarted': databases.databaseRestarted,
  'database-restored': databases.databaseRestored,
  'standby-promoted': databases.standbyPromoted,
  'stale-standby-promoted': databases.staleStandbyPromoted,
  'mariadb-switchover': databases.mariadbSwitchover,
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;
export type Kind = FaultName | 'several';

const NAMES = Object.keys(FAULTS) as FaultName[];
export const KINDS: Kind[] = [...NAMES, 'several'];
/** What a run goes round by default. There are far more combinations than faults, so they get four turns. */
export const ROUND: Kind[] = [...KINDS, 'several', 'several', 'several'];

export interface Plan {
  seed: number;
  kind: Kind;
  faults: FaultName[];
  database: DatabaseName;
  /** Traffic before the first fault, and the least time for which all last together. */
  leadMs: number;
  holdMs: number;
  /** How long a breaker stays open: mostly a second, to keep drills short, and sometimes the default. */
  openSeconds: number;
}

export function worksOn(stack: StackName, kind: Kind): boolean {
  return kind === 'several' || hasRedisProxies(stack) || !(FAULTS[kind] as Fault).needsRedisProxy;
}

function clash(a: Fault, b: Fault): boolean {
  if (a.target === b.target || a.needs?.includes(b.target) || b.needs?.includes(a.target)) return true;
  return a.database !== undefined && b.database !== undefined && a.database !== b.database;
}

/** The seed fixes the faults, their timing and the crowd. How the processes interleave is up to the machine. */
export function planOf(seed: number, kind: Kind, stack: StackName = 'redis'): Plan {
  const random = seeded(seed, 'plan');
  const leadMs = 200 + random() * 700;
  const holdMs = 300 + random() * 500;
  const openSeconds = random() < 0.1 ? 10 : 1;
  const chosen: FaultName[] = kind === 'several' ? [] : [kind];
  const count = kind !== 'several' ? 1 : random() < 0.5 ? 2 : 3;
  while (chosen.length < count) {
    const name = NAMES[Math.floor(random() * NAMES.length)] as FaultName;
    if (worksOn(stack, name) && !chosen.some((other) => clash(FAULTS[name], FAULTS[other]))) chosen.push(name);
  }
  const faults = NAMES.filter((name) => chosen.includes(name));
  const database = faults.map((name) => (FAULTS[name] as Fault).database).find(Boolean) ?? 'postgres';
  return { seed, kind, faults, database, leadMs, holdMs, openSeconds };
}
