import type { LiveSettings } from '../../features/settings/live-settings.ts';
import type { Found, Verdict } from '../../formats/gate.ts';
import { GATE_BATCH, type Gate } from '../../gate/gate.ts';
import { type Committer, LEDGER_BATCH } from '../../ledger/commit/committer.ts';
import { readResults } from '../../ledger/orders.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Clock } from '../../platform/clock.ts';
import { BusyError, NotSentError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { isBare, replay } from '../../sale/buy.ts';
import { type Attempt, isRefusal, type Refusal } from '../../sale/commands.ts';
import { type Result, type Sale, saleState } from '../../sale/model.ts';
import type { FlowControl } from './flow.ts';
import { PurchaseRates } from './rates.ts';

/** Purchases on the direct path at once, over all sales. */
const MAX_DIRECT = 10_000;
/** Refusals that the gate gives before it takes from the sale's bucket. */
const FREE_FOR_THE_SALE: ReadonlySet<string> = new Set(['limit_reached', 'unknown_item', 'draw_only']);
const GATE_CALLS = { maxBatch: GATE_BATCH, maxRunning: 64, maxWaiting: 20_000 };

/** What a buyer is told of a request that was taken. */
export type Progress = Result | { status: 'PROCESSING'; id: string };

interface Parts {
  database: Database;
  committer: Committer;
  gate: Gate | undefined;
  flow: FlowControl;
  settings: LiveSettings;
  clock: Clock;
  metrics: Metrics;
}

/** Buying and asking what became of it: through the gate where there is one, else straight from the ledger. */
export class Purchases {
  readonly #committer: Committer;
  readonly #admits: Batcher<Attempt, Verdict> | undefined;
  readonly #lookups: Batcher<string, Found> | undefined;
  readonly #stored: Batcher<string, Result | undefined>;
  readonly #rates: PurchaseRates;
  readonly #clock: Clock;
  readonly #metrics: Metrics;
  #direct = 0;

  constructor({ database, committer, gate, flow, settings, clock, metrics }: Parts) {
    this.#metrics = metrics;
    this.#rates = new PurchaseRates(settings);
    this.#clock = clock;
    this.#committer = committer;
    this.#admits =
      gate &&
      new Batcher({
        ...GATE_CALLS,
        run: async (saleId, attempts) => {
          const verdicts = await gate.admit(saleId, attempts, flow.of(saleId));
          metrics.batchSize.observe('gate', attempts.length);
          for (const verdict of verdicts)
            metrics.gateOutcomes.add(
              typeof verdict === 'string' ? verdict : isRefusal(verdict) ? verdict.refused : 'replayed',
            );
          return verdicts;
        },
      });
    this.#lookups = gate && new Batcher({ ...GATE_CALLS, run: (saleId, ids) => gate.lookup(saleId, ids) });
    this.#stored = new Batcher({
      maxBatch: LEDGER_BATCH,
      maxRunning: 2,
      maxWaiting: MAX_DIRECT,
      run: async (saleId, ids) => {
        const results = await readResults(database, saleId, ids);
        return ids.map((id) => results.get(id));
      },
    });
  }

  /** `retry` says that the client has sent this request before. */
  async buy(sale: Sale, attempt: Attempt, retry: boolean): Promise<Progress | Refusal> {
    if (this.#admits === undefined) return this.#buyDirect(sale, attempt, retry);
    const { request } = attempt;
    const saleId = sale.id;
    let verdict: Verdict;
    try {
      verdict = await this.#admits.submit(saleId, attempt);
    } catch (error) {
      // The gate may have admitted it unheard. A result from the ledger holds either way; a refusal might not.
      const outcome = await this.#buyDirect(sale, attempt, retry);
      if (!isRefusal(outcome)) return outcome;
      if (!(error instanceof NotSentError)) throw error;
      // A gate that is full, or whose breaker is open, can still tell that it admitted an earlier attempt.
      const earlier = retry ? await this.#lookups?.submit(saleId, request.id).catch(() => undefined) : undefined;
      return typeof earlier === 'object' ? replay(earlier, request) : outcome;
    }
    if (verdict === 'admitted') return { status: 'PROCESSING', id: request.id };
    if (verdict === 'direct') return this.#buyDirect(sale, attempt, retry);
    if (!isRefusal(verdict)) return replay(verdict, request);
    // The gate can be a moment behind, and so not know that an earlier attempt won on the direct path.
    const stored = retry ? await this.#stored.submit(saleId, request.id) : undefined;
    return stored ? replay(stored, request) : verdict;
  }

  /** Undefined when the request is unknown, or another buyer's. */
  async poll(saleId: string, buyerId: string, requestId: string): Promise<Progress | undefined> {
    const atGate = this.#lookups ? await this.#lookups.submit(saleId, requestId).catch(() => undefined) : 'direct';
    if (atGate === 'unknown') return undefined;
    const found = typeof atGate === 'object' ? atGate : await this.#stored.submit(saleId, requestId);
    if (found === undefined && atGate === undefined)
      throw new BusyError('Redis is unavailable, and may hold the request');
    return found && (found.buyerId === buyerId || isBare(found)) ? found : undefined;
  }

  async #buyDirect(sale: Sale, attempt: Attempt, retry: boolean): Promise<Result | Refusal> {
    if (this.#direct >= MAX_DIRECT) throw new BusyError('too many purchases are waiting for the database');
    const { request } = attempt;
    this.#direct++;
    try {
      // Looked up first, so that a winner who resends uses up no allowance.
      const known = retry ? await this.#stored.submit(sale.id, request.id) : undefined;
      if (known) return replay(known, request);
      const now = this.#clock.now();
      const counted = attempt.veto === undefined && saleState(sale, now, attempt.early) === 'OPEN';
      const retryAfterMs = counted ? this.#rates.take(sale.id, request.buyerId, now) : 0;
      if (retryAfterMs > 0) {
        const stored = retry ? undefined : await this.#stored.submit(sale.id, request.id);
        return stored ? replay(stored, request) : { refused: 'rate_limited', retryAfterMs };
      }
      const outcome = await this.#committer.submit(sale.id, { type: 'buy', admitted: false, ...attempt });
      if (!isRefusal(outcome)) {
        if (outcome.createdAt >= now) this.#metrics.timeToOrder.observe('direct', this.#clock.now() - now);
      } else if (counted && FREE_FOR_THE_SALE.has(outcome.refused)) this.#rates.giveBack(sale.id);
      return outcome;
    } finally {
      this.#direct--;
    }
  }
}
