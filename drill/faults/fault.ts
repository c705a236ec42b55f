import type { Random } from '../../src/tools/crowd/random.ts';
import type { Harm, Terms } from '../checker/evidence.ts';
import type { Instance } from '../stage/instance.ts';
import type { DatabaseName } from '../stage/ledger.ts';
import { PostgresLedger } from '../stage/postgres.ts';
import type { Stage } from '../stage/stage.ts';
import type { Traffic } from '../traffic.ts';
import { until } from '../until.ts';

export interface Scene {
  stage: Stage;
  saleId: string;
  terms: Terms;
  traffic: Traffic;
  random: Random;
  /** The harms of all the faults. One whose harm depends on what it strikes adds that here. */
  harms: Harm[];
  /** What a fault leaves for its recovery, the report and the checker. */
  notes: {
    cutOff: { victim: Instance; noticed(): Promise<void> }[];
    resumedMs?: number;
    backup?: string[];
    closed?: { from: number; to: number };
  };
}

export interface Fault {
  /** Two faults that strike the same thing are not combined. */
  target: string;
  /** Targets that no other fault may strike, because this one could then not be seen to strike. */
  needs?: string[];
  /** Without this, it works on either. */
  database?: DatabaseName;
  needsRedisProxy?: boolean;
  /** What buyers and operators may notice of it. The checker allows nothing else. */
  harms: Harm[];
  /** Runs before the sale, so that slow work does not use up the stock. */
  setUp?(stage: Stage): Promise<void>;
  /** Runs under traffic, before any fault strikes. */
  prepare?(scene: Scene): Promise<void>;
  /** Resolves once the fault is seen to have struck, with the way to end it. */
  strike(scene: Scene): Promise<() => unknown>;
  /** Runs under traffic, after every fault has ended. */
  recover?(scene: Scene): Promise<void>;
}

export function confirm(happened: boolean, what: string): void {
  if (!happened) throw new Error(`The fault did not strike: expected ${what}`);
}

export function postgresOf({ ledger }: Stage): PostgresLedger {
  if (ledger instanceof PostgresLedger) return ledger;
  throw new Error('This fault needs a stage on PostgreSQL');
}

export async function readinessOf({ wire }: Stage, { url }: Instance): Promise<Record<string, unknown>> {
  return { ...(await wire.send(url, { method: 'GET', path: '/readyz' })).reply };
}

export async function untilWell(stage: Stage, instances: Instance[]): Promise<void> {
  for (const instance of instances) {
    await until(`${instance.name} to reach both stores`, async () => {
      const { database, redis } = await readinessOf(stage, instance);
      return database === 'up' && redis === 'up';
    });
  }
}
