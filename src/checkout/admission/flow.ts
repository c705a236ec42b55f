import type { Flow } from '../../gate/gate.ts';
import type { Backlog, OrderQueue } from '../../queue/queue.ts';
import type { RateLimits } from './rates.ts';

type FlowSettings = { readonly current: RateLimits & { maxBacklogSeconds: number } };

/** Tells the gate how fast to let purchases through, from the live settings and the state of the queue and the ledger. */
export class FlowControl {
  backlog: Backlog = { messages: 0, agesMs: [] };
  readonly #settings: FlowSettings;
  readonly #now: () => number;
  readonly #ledgerAway: () => boolean;

  constructor(settings: FlowSettings, now: () => number, ledgerAway: () => boolean) {
    this.#now = now;
    this.#ledgerAway = ledgerAway;
    this.#settings = settings;
  }

  async measure(queue: OrderQueue): Promise<void> {
    this.backlog = await queue.backlog();
  }

  of(shard: number): Flow {
    const { buyerRate, saleRate, maxBacklogSeconds } = this.#settings.current;
    const full = this.#ledgerAway()
      ? 'ledger'
      : (this.backlog.agesMs[shard] ?? 0) > maxBacklogSeconds * 1_000 && 'queue';
    return {
      now: this.#now(),
      requests: buyerRate.requests,
      windowMs: buyerRate.windowSeconds * 1_000,
      ...saleRate,
      full,
    };
  }
}
