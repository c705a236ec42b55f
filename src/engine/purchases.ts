import { GATE_BATCH, type Gate } from '../gate/gate.ts';
import type { Found, Verdict } from '../gate/values.ts';
import type { Database } from '../ledger/database.ts';
import { readResults } from '../ledger/orders.ts';
import { replay } from '../sale/buy.ts';
import { type Attempt, isRefusal, type Refusal } from '../sale/commands.ts';
import { type Request, type Result, type Sale, saleState } from '../sale/model.ts';
import { Batcher } from '../support/batcher.ts';
import { BusyError, NotSentError } from '../support/errors.ts';
import type { Clock } from './clock.ts';
import { type Committer, LEDGER_BATCH } from './committer.ts';
import type { FlowControl } from './flow.ts';
import { PurchaseRates } from './rates.ts';
import type { LiveSettings } from './settings.ts';

/** Purchases on the direct path at once, over all sales. */
const MAX_DIRECT = 10_000;
const GATE_CALLS = { maxBatch: GATE_BATCH, maxRunning: 64, maxWaiting: 20_000 };

/** What a buyer is told of a request that was taken. */
export type Progress = Result | { status: 'PROCESSING'; id: string };

/** A failure that could be stored only by its id. It tells nothing of its buyer, and answers whoever knows that id. */
const isBare = (known: Request): boolean => known.buyerId === '';

const answerWith = <K extends Request>(known: K, request: Request): K | Refusal =>
  isBare(known) ? known : replay(known, request);

interface Parts {
  database: Database;
  committer: Committer;
  gate: Gate | undefined;
  flow: FlowControl;
  settings: LiveSettings;
  clock: Clock;
}

/** Buying and asking what became of it: through the gate where there is one, else straight from the ledger. */
export class Purchases {
  readonly #committer: Committer;
  readonly #admits: Batcher<Attempt, Verdict> | undefined;
  readonly #lookups: Batcher<string, Found> | undefined;
  readonly #stored: Batcher<string, Result | undefined>;
  readonly #rates: PurchaseRates;
  readonly #clock: Clock;
  #direct = 0;

  constructor({ database, committer, gate, flow, settings, clock }: Parts) {
    this.#rates = new PurchaseRates(settings);
    this.#clock = clock;
    this.#committer = committer;
    this.#admits =
      gate && new Batcher({ ...GATE_CALLS, run: (saleId, attempts) => gate.admit(saleId, attempts, flow.of(saleId)) });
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
    if (this.#admits === undefined) return this.#buyDirect(sale, attempt);
    const { request } = attempt;
    const saleId = sale.id;
    let verdict: Verdict;
    try {
      verdict = await this.#admits.submit(saleId, attempt);
    } catch (error) {
      // The gate may have admitted it unheard. A result from the ledger holds either way; a refusal might not.
      const outcome = await this.#buyDirect(sale, attempt);
      if (!isRefusal(outcome)) return outcome;
      if (!(error instanceof NotSentError)) throw error;
      // A gate that is full, or whose breaker is open, can still tell that it admitted an earlier attempt.
      const earlier = retry ? await this.#lookups?.submit(saleId, request.id).catch(() => undefined) : undefined;
      return typeof earlier === 'object' ? answerWith(earlier, request) : outcome;
    }
    if (verdict === 'admitted') return { status: 'PROCESSING', id: request.id };
    if (verdict === 'direct') return this.#buyDirect(sale, attempt);
    if (!isRefusal(verdict)) return answerWith(verdict, request);
    // The gate can be a moment behind, and so not know that an earlier attempt won on the direct path.
    const stored = retry ? await this.#stored.submit(saleId, request.id) : undefined;
    return stored ? answerWith(stored, request) : verdict;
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

  async #buyDirect(sale: Sale, attempt: Attempt): Promise<Result | Refusal> {
    if (this.#direct >= MAX_DIRECT) throw new BusyError('too many purchases are waiting for the database');
    const { request } = attempt;
    const now = this.#clock.now();
    const counted = attempt.veto === undefined && saleState(sale, now, attempt.early) === 'OPEN';
    const retryAfterMs = counted ? this.#rates.take(sale.id, request.buyerId, now) : 0;
    this.#direct++;
    try {
      if (retryAfterMs > 0) {
        const stored = await this.#stored.submit(sale.id, request.id);
        return stored ? answerWith(stored, request) : { refused: 'rate_limited', retryAfterMs };
      }
      const outcome = await this.#committer.submit(sale.id, { type: 'buy', admitted: false, ...attempt });
      if (counted && isRefusal(outcome) && outcome.refused === 'limit_reached') this.#rates.giveBack(sale.id);
      return outcome;
    } finally {
      this.#direct--;
    }
  }
}
