import { LRUCache } from 'lru-cache';
import type { RefusalCode } from '../sale/commands.ts';

const MAX_SALES = 250;

/** What became of the purchases that reached a gateway. Each is counted in exactly one of these, and so is a resend. */
const NONE = { admitted: 0, soldOut: 0, limited: 0, closed: 0, refused: 0, busy: 0 };
type Counts = typeof NONE;

/** Any other refusal counts as `refused`. */
const COUNTED_AS: Partial<Record<RefusalCode | 'admitted', keyof Counts>> = {
  admitted: 'admitted',
  sold_out: 'soldOut',
  rate_limited: 'limited',
  limit_reached: 'limited',
  not_started: 'closed',
  paused: 'closed',
  ended: 'closed',
  busy: 'busy',
};

/** Counts purchases by sale. The counts travel with this process's heartbeat, so a refusal costs no write. */
export class Funnels {
  readonly #sales = new LRUCache<string, Counts>({ max: MAX_SALES, memoMethod: () => ({ ...NONE }) });

  count(saleId: string, outcome: RefusalCode | 'admitted'): void {
    this.#sales.memo(saleId)[COUNTED_AS[outcome] ?? 'refused']++;
  }

  report(): string {
    return JSON.stringify([...this.#sales.entries()]);
  }
}

export function addUp(reports: readonly string[], saleId: string): Counts & { arrived: number } {
  const sum = { ...NONE };
  for (const report of reports) {
    const counts = new Map<string, Partial<Counts>>(JSON.parse(report || '[]')).get(saleId);
    for (const step of Object.keys(sum) as (keyof Counts)[]) sum[step] += counts?.[step] ?? 0;
  }
  return { arrived: Object.values(sum).reduce((all, count) => all + count), ...sum };
}
