import { LEDGER_BATCH, type Submitter } from '../../ledger/commit/committer.ts';
import { readResults } from '../../ledger/orders.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Clock } from '../../platform/clock.ts';
import { BusyError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { replay } from '../../sale/buy.ts';
import { type CheckedRequest, isRefusal, type Refusal } from '../../sale/commands.ts';
import { itemTermsIn, type Request, type RequestLine, type Result, type SaleWithItems } from '../../sale/model.ts';
import { itemState } from '../../sale/slots.ts';
import type { PurchaseRates } from './rates.ts';

/** Purchases on the direct path at once, over all sales. */
const MAX_WAITING = 10_000;
/** The gate gives these refusals before it counts a purchase against the sale's rate, and so does this path. */
const FREE_FOR_THE_SALE: ReadonlySet<string> = new Set(['limit_reached', 'unknown_item', 'draw_only', 'requires_item']);

export interface InProcessNeeds {
  database: Database;
  committer: Submitter;
  rates: PurchaseRates;
  clock: Clock;
  metrics: Metrics;
}

/** The direct path: this process applies the rate limits, and the ledger judges everything else. */
export class InProcess {
  readonly #needs: InProcessNeeds;
  readonly #results: Batcher<string, Result | undefined>;
  /** By request id. */
  readonly #underWay = new Map<string, Promise<unknown>>();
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

  /** The answer to a resend that the gate refused. The gate can be a moment behind, and not know that it has won. */
  async confirm(saleId: string, request: Request, refusal: Refusal): Promise<Result | Refusal> {
    const retryAfterMs = this.#needs.rates.takeRead(request.buyerId, this.#needs.clock.now());
    if (retryAfterMs > 0) return { refused: 'rate_limited', retryAfterMs };
    const stored = await this.stored(saleId, request.id);
    return stored ? replay(stored, request) : refusal;
  }

  /** Stores a refusal as the request's result, so that an earlier attempt cannot win later. If one has won, says so. */
  async makeFinal(saleId: string, request: Request, refusal: Refusal): Promise<Result | Refusal> {
    const { committer, rates, clock } = this.#needs;
    const retryAfterMs = rates.takeStoredRefusal(request.buyerId, clock.now());
    if (retryAfterMs > 0) return { refused: 'rate_limited', retryAfterMs };
    const result = await committer.submit(saleId, { type: 'abandon', request, code: refusal.refused });
    if (isRefusal(result)) return result;
    return result.status === 'FAILED' && result.code === refusal.refused ? refusal : replay(result, request);
  }

  async buy(sale: SaleWithItems, checked: CheckedRequest, retry: boolean): Promise<Result | Refusal> {
    if (this.#waiting >= MAX_WAITING) throw new BusyError('too many purchases are waiting for the database');
    const { id } = checked.request;
    // A copy waits for the attempt before it. A snapshot could refuse the copy while that attempt is being committed.
    const earlier = this.#underWay.get(id);
    const judge = (): Promise<Result | Refusal> => this.#judge(sale, checked, retry);
    const outcome = earlier ? earlier.then(judge, judge) : judge();
    if (!earlier) this.#underWay.set(id, outcome);
    this.#waiting++;
    try {
      return await outcome;
    } finally {
      this.#waiting--;
      if (!earlier) this.#underWay.delete(id);
    }
  }

  async #judge(sale: SaleWithItems, checked: CheckedRequest, retry: boolean): Promise<Result | Refusal> {
    const { committer, rates, clock, metrics } = this.#needs;
    const { request } = checked;
    const now = clock.now();
    const isOpen = ({ sku }: RequestLine): boolean =>
      itemState(sale, sale.terms.slots && itemTermsIn(sale, sku), now, checked.early) === 'OPEN';
    const counted = checked.veto === undefined && request.lines.every(isOpen);
    // Looked up first, so that a winner who resends uses up no allowance.
    const known = counted && retry ? await this.#lookUp(sale.id, request) : undefined;
    if (known) return replay(known, request);
    const retryAfterMs = counted
      ? rates.take(sale.id, request.buyerId, clock.now())
      : rates.takeRead(request.buyerId, now);
    if (retryAfterMs > 0) {
      const stored = retry ? undefined : await this.#lookUp(sale.id, request);
      return stored ? replay(stored, request) : { refused: 'rate_limited', retryAfterMs };
    }
    const outcome = await committer.submit(sale.id, { type: 'buy', admitted: false, ...checked });
    if (!isRefusal(outcome)) {
      if (outcome.createdAt >= now) metrics.timeToOrder.observe('direct', clock.now() - now);
    } else if (counted && FREE_FOR_THE_SALE.has(outcome.refused)) rates.giveBack(sale.id);
    return outcome;
  }

  /** Like `stored`, but it stops looking for a buyer who keeps sending requests that have no result. */
  async #lookUp(saleId: string, { id, buyerId }: Request): Promise<Result | undefined> {
    const { rates, clock } = this.#needs;
    if (!rates.mayLookUp(buyerId, clock.now())) return undefined;
    const stored = await this.stored(saleId, id);
    if (stored === undefined) rates.noteMiss(buyerId);
    return stored;
  }
}
