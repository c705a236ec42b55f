import type { Verdict } from '../../formats/gate-calls.ts';
import { BusyError, NotSentError } from '../../platform/errors.ts';
import { isIdOnly, replay } from '../../sale/buy.ts';
import { type CheckedRequest, isRefusal, type Refusal } from '../../sale/commands.ts';
import type { Result, Sale } from '../../sale/model.ts';
import type { ByGate } from './by-gate.ts';
import type { InProcess } from './in-process.ts';

/** What a buyer is told of a request that was taken. */
export type Progress = Result | { status: 'PROCESSING'; id: string };

/** Decides who gets the stock: by the gate where there is one that answers, and otherwise in this process. */
export class Admission {
  readonly #gate: ByGate | undefined;
  readonly #direct: InProcess;

  constructor(gate: ByGate | undefined, direct: InProcess) {
    this.#gate = gate;
    this.#direct = direct;
  }

  /** `retry` says that the client has sent this request before. */
  async buy(sale: Sale, checked: CheckedRequest, retry: boolean): Promise<Progress | Refusal> {
    if (this.#gate === undefined) return this.#direct.buy(sale, checked, retry);
    const { request } = checked;
    let verdict: Verdict;
    try {
      verdict = await this.#gate.admit(sale.id, checked);
    } catch (error) {
      // Redis failed. A result from the ledger is true whatever the gate did, as a request has only one.
      const outcome = await this.#direct.buy(sale, checked, retry);
      if (!isRefusal(outcome)) return outcome;
      // A refusal may be false: perhaps the gate admitted the request, and only its reply was lost.
      if (!(error instanceof NotSentError)) throw error;
      // A gate that is full, or whose breaker is open, can still tell that it admitted an earlier attempt.
      const earlier = retry ? await this.#gate.lookUp(sale.id, request.id) : undefined;
      return typeof earlier === 'object' ? replay(earlier, request) : outcome;
    }
    if (verdict === 'admitted') return { status: 'PROCESSING', id: request.id };
    if (verdict === 'direct') return this.#direct.buy(sale, checked, retry);
    if (!isRefusal(verdict)) return replay(verdict, request);
    // The gate can be a moment behind, and so not know that an earlier attempt won on the direct path.
    const stored = retry ? await this.#direct.stored(sale.id, request.id) : undefined;
    return stored ? replay(stored, request) : verdict;
  }

  /** Undefined when the request is unknown, or another buyer's. */
  async find(saleId: string, buyerId: string, requestId: string): Promise<Progress | undefined> {
    const atGate = this.#gate ? await this.#gate.lookUp(saleId, requestId) : 'direct';
    if (atGate === 'unknown') return undefined;
    const found = typeof atGate === 'object' ? atGate : await this.#direct.stored(saleId, requestId);
    if (found) return found.buyerId === buyerId || isIdOnly(found) ? found : undefined;
    if (atGate === 'unreachable') throw new BusyError('Redis is unavailable, and may hold the request');
    return undefined;
  }
}
