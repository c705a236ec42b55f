import { type Committer, LEDGER_BATCH } from '../../ledger/commit/committer.ts';
import { readResults } from '../../ledger/orders.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Clock } from '../../platform/clock.ts';
import { BusyError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { replay } from '../../sale/buy.ts';
import { type CheckedRequest, isRefusal, type Refusal } from '../../sale/commands.ts';
import { type Result, type Sale, saleState } from '../../sale/model.ts';
import type { PurchaseRates } from './rates.ts';

/** Purchases on the direct path at once, over all sales. */
const MAX_WAITING = 10_000;
/** The gate gives these refusals before it counts a purchase against the sale's rate, and so does this path. */
const FREE_FOR_THE_SALE: ReadonlySet<string> = new Set(['limit_reached', 'unknown_item', 'draw_only']);

export interface InProcessNeeds {
  database: Database;
  committer: Committer;
  rates: PurchaseRates;
  clock: Clock;
  metrics: Metrics;
}

/** The direct path: this process applies the rate limits, and the ledger judges everything else. */
export class InProcess {
  readonly #needs: InProcessNeeds;
  readonly #results: Batcher<string, Result | undefined>;
  #waiting = 0;

  constructor(needs: InProcessNeeds) {
    this.#needs = needs;
    this.#results = new Batcher({
      maxBatch: LEDGER_BATCH,
      maxRunning: 2,
      maxWaiting: MAX_WAITING,
      run: async (saleId, ids) => {
        const results = await readResults(needs.database, saleId, ids);
        return ids.map((id) => results.get(id));
      },
    });
  }

  /** The request's result in the ledger, if it has one. */
  stored(saleId: string, requestId: string): Promise<Result | undefined> {
    return this.#results.submit(saleId, requestId);
  }

  async buy(sale: Sale, checked: CheckedRequest, retry: boolean): Promise<Result | Refusal> {
    if (this.#waiting >= MAX_WAITING) throw new BusyError('too many purchases are waiting for the database');
    const { committer, rates, clock, metrics } = this.#needs;
    const { request } = checked;
    this.#waiting++;
    try {
      // Looked up first, so that a winner who resends uses up no allowance.
      const known = retry ? await this.stored(sale.id, request.id) : undefined;
      if (known) return replay(known, request);
      const now = clock.now();
      const counted = checked.veto === undefined && saleState(sale, now, checked.early) === 'OPEN';
      const retryAfterMs = counted ? rates.take(sale.id, request.buyerId, now) : 0;
      if (retryAfterMs > 0) {
        const stored = retry ? undefined : await this.stored(sale.id, request.id);
        return stored ? replay(stored, request) : { refused: 'rate_limited', retryAfterMs };
      }
      const outcome = await committer.submit(sale.id, { type: 'buy', admitted: false, ...checked });
      if (!isRefusal(outcome)) {
        if (outcome.createdAt >= now) metrics.timeToOrder.observe('direct', clock.now() - now);
      } else if (counted && FREE_FOR_THE_SALE.has(outcome.refused)) rates.giveBack(sale.id);
      return outcome;
    } finally {
      this.#waiting--;
    }
  }
}
