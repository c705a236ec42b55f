import { LRUCache } from 'lru-cache';

const MAX_SALES = 250;

/** What became of the purchases that reached a gateway. Resends count again. */
export interface Arrivals {
  arrived: number;
  /** By a rate limit, or by the buyer's own limit. */
  limited: number;
  soldOut: number;
  admitted: number;
}

const none = (): Arrivals => ({ arrived: 0, limited: 0, soldOut: 0, admitted: 0 });

/** Counts purchases by sale. The counts travel with this process's heartbeat, so a refusal costs no write. */
export class Funnels {
  readonly #sales = new LRUCache<string, Arrivals>({ max: MAX_SALES, memoMethod: none });

  of(saleId: string): Arrivals {
    return this.#sales.memo(saleId);
  }

  report(): string {
    return JSON.stringify([...this.#sales.entries()]);
  }
}

export function addUp(reports: readonly string[], saleId: string): Arrivals {
  const sum = none();
  for (const report of reports) {
    const counts = new Map<string, Arrivals>(JSON.parse(report || '[]')).get(saleId) ?? none();
    for (const step of Object.keys(sum) as (keyof Arrivals)[]) sum[step] += counts[step];
  }
  return sum;
}
