// What a rehearsal finds. `--json` prints it as it is.
import type { AuditReport } from '../../api/sales.ts';
import type { Role } from '../../platform/roles.ts';

export interface Plan {
  buyers: number;
  units: number;
  /** The lines of each buyer's basket, each for one unit from the same pool. Absent means 1. */
  lines?: number | undefined;
  rate: number;
  connections: number;
  buyerUrl: string;
  /** The pace of the waiting room, if the crowd goes through one. */
  admitPerMinute?: number | undefined;
  /** The percentage of calls that may get a 5xx or no answer. */
  maxErrors: number;
  /** The seconds within which 99 buyers in 100 must have their outcome. */
  maxWait: number;
}

/** How many buyers the units are enough for. */
export const ordersIn = ({ units, lines = 1 }: Plan): number => Math.floor(units / lines);

export const PERCENTILES = [50, 75, 90, 95, 99, 99.9] as const;

/** In milliseconds. */
export interface Distribution {
  count: number;
  percentiles: Record<(typeof PERCENTILES)[number], number>;
  max: number;
}

export type Milestone = 'token' | 'answer' | 'order' | 'outcome';

export interface CrowdFigures {
  seconds: number;
  /** Counts buyers, however often each had to ask. */
  funnel: { arrived: number; token: number; answered: number; admitted: number; ordered: number };
  /** Buyers by how they left: `ordered`, `gave_up`, or the code that they were last told. */
  outcomes: Record<string, number>;
  calls: number;
  /** Calls that got a 429, a 5xx or no answer, by code. */
  setbacks: Record<string, number>;
  /** The setbacks that were not a 429. */
  errors: number;
  /** If there was a room: how many it admitted, at what rate, and how long buyers were in it. */
  room?: { admitted: number; perMinute: number; wait: Distribution } | undefined;
  /** From when each buyer was due to arrive, without the time in a room. */
  latency: Record<Milestone, Distribution>;
  /** The time to an outcome, of the buyers who were due around each moment. */
  overTime: { second: number; p50: number; p99: number }[];
  /** Running totals. */
  progress: { second: number; arrived: number; left: number }[];
  generator: {
    /** How long after their time buyers were sent. */
    lag: Distribution;
    /** Of one core, and of the event loop's time, while buyers were arriving. */
    cpuShare: number;
    busyShare: number;
    arrivalSeconds: number;
    mostPresent: number;
    fastestCallMs: number;
  };
}

export interface LedgerFigures {
  audit: AuditReport;
  orders: number;
  /** Orders that buyers were told of and the ledger lacks, and the reverse. */
  missing: number;
  untold: number;
}

/** What was learned. A rehearsal that breaks off has only the parts that came before. */
export interface Figures {
  id?: string;
  startsAt?: string;
  crowd?: CrowdFigures;
  ledger?: LedgerFigures;
  /** How many live instances have each role. */
  roles?: Record<Role, number>;
  /** Why the rehearsal did not reach its end. */
  brokeOff?: string;
}

export interface Result extends Figures {
  /** The deployment is ready for this crowd. */
  ok: boolean;
  plan: Plan;
  problems: string[];
  notChecked: string[];
  /** Why the figures describe the generator rather than the engine, if they do. */
  generatorLimit: string | null;
}
