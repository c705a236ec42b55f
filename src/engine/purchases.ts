import { GATE_BATCH, type Gate } from '../gate/gate.ts';
import type { Found, Verdict } from '../gate/values.ts';
import type { Database } from '../ledger/database.ts';
import { readResults } from '../ledger/orders.ts';
import { replay } from '../sale/buy.ts';
import { type Attempt, isRefusal, type Refusal } from '../sale/commands.ts';
import type { Result } from '../sale/model.ts';
import { Batcher } from '../support/batcher.ts';
import { BusyError } from '../support/errors.ts';
import { type Committer, LEDGER_BATCH } from './committer.ts';

/** Purchases on the direct path at once, over all sales. */
const MAX_DIRECT = 10_000;
const GATE_CALLS = { maxBatch: GATE_BATCH, maxRunning: 64, maxWaiting: 20_000 };

/** What a buyer is told of a request that was taken. */
export type Progress = Result | { status: 'PROCESSING'; id: string };

/** Buying and asking what became of it: through the gate where there is one, else straight from the ledger. */
export class Purchases {
  readonly #committer: Committer;
  readonly #gate: Gate | undefined;
  readonly #admits: Batcher<Attempt, Verdict> | undefined;
  readonly #lookups: Batcher<string, Found> | undefined;
  readonly #stored: Batcher<string, Result | undefined>;
  #direct = 0;

  constructor(database: Database, committer: Committer, gate: Gate | undefined) {
    this.#committer = committer;
    this.#gate = gate;
    this.#admits = gate && new Batcher({ ...GATE_CALLS, run: (saleId, attempts) => gate.admit(saleId, attempts) });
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
  async buy(saleId: string, attempt: Attempt, retry: boolean): Promise<Progress | Refusal> {
    if (this.#admits === undefined || !this.#gate?.reachable) return this.#buyDirect(saleId, attempt);
    const { request } = attempt;
    let verdict: Verdict;
    try {
      verdict = await this.#admits.submit(saleId, attempt);
    } catch (error) {
      // The gate may have admitted it unheard. A result from the ledger holds either way; a refusal might not.
      const outcome = await this.#buyDirect(saleId, attempt);
      if (isRefusal(outcome)) throw error;
      return outcome;
    }
    if (verdict === 'admitted') return { status: 'PROCESSING', id: request.id };
    if (verdict === 'direct') return this.#buyDirect(saleId, attempt);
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
    return found?.buyerId === buyerId ? found : undefined;
  }

  async #buyDirect(saleId: string, attempt: Attempt): Promise<Result | Refusal> {
    if (this.#direct >= MAX_DIRECT) throw new BusyError('too many purchases are waiting for the database');
    this.#direct++;
    try {
      return await this.#committer.submit(saleId, { type: 'buy', admitted: false, ...attempt });
    } finally {
      this.#direct--;
    }
  }
}
