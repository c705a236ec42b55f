// What the checker goes by. Nothing in this folder imports the engine: it reads rows and keys as an outsider would.
import type { Answer, Departure, Line, Reply } from '../../src/tools/crowd/record.ts';
import type { Heard } from '../../src/tools/crowd/wire.ts';

/** What a fault excuses. */
export type Harm = 'gateway away' | 'admin away' | 'pages away' | 'ledger away' | 'gate lost' | 'ledger lost';

export interface Said extends Answer {
  buyerId: string;
}

export interface Witnessed {
  /** In the order in which they came. */
  answers: Said[];
  departures: Departure[];
  pushed: { buyerId: string; sentAt: number; reply: Reply }[];
  /** An operator's calls. */
  probes: Heard[];
  /** The phone number in each buyer's JWT. */
  phones: Record<string, string>;
}

export interface OrderRow {
  id: string;
  buyer_id: string;
  /** The engine's name for the buyer's phone number. Null on a failure. */
  persons: string | null;
  lines: (Line & { refunded?: number })[];
  status: string;
  version: number;
  created_at: number;
  detail: {
    code?: string;
    /** The lines before the order was reduced. */
    asked?: Line[];
    steps?: { type: string; at: number; lines?: Line[]; quantity?: number }[];
  } | null;
}

export interface Rows {
  orders: OrderRow[];
  items: { sku: string; stock: number; available: number; unpaid: number; paid: number; written_off: number }[];
  holdings: { buyer_id: string; units: number }[];
  payments: { order_id: string; applied: number }[];
}

/** The sale as the drill defined it. */
export interface Terms {
  endsAt: string;
  limitPerBuyer: number;
  slots: { id: string; startsAt: string; endsAt: string }[];
  pools: { id: string; stock: number }[];
  items: { sku: string; stock?: number; limitPerBuyer?: number; pools?: string[]; slot?: string }[];
}

export interface Evidence extends Witnessed, Rows {
  terms: Terms;
  harms: Harm[];
  /** How the gate still differed from the ledger when the drill stopped waiting. */
  disagreements: string[];
  /** The requests that the worker gave up on. */
  deadLetters: string[];
  /** What became of a quarantine that began during the drill. */
  quarantine: 'none' | 'lifted' | 'active';
  /** For a drill that lost commits. */
  restored?:
    | {
        /** The results in the backup or the standby that replaced the ledger. */
        ids: string[];
        /** The time from which answers are about the new ledger. */
        at: number;
        /** From when the operator saw the quarantine until just before the lift. */
        closed?: { from: number; to: number } | undefined;
      }
    | undefined;
}

export const PROMISES = [
  'never oversold',
  'never undersold',
  'once',
  'no false answer',
  'every request ends',
  'stays up',
] as const;

export interface Breach {
  promise: (typeof PROMISES)[number];
  detail: string;
}

export function groupBy<T>(values: Iterable<T>, keyOf: (value: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}

/** Lines as text that is equal if they are, in whatever order they come. */
export function textOf(lines: readonly Line[] = []): string {
  return lines
    .map(({ sku, quantity }) => `${quantity} ${sku}`)
    .sort()
    .join(', ');
}
