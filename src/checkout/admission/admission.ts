import { BusyError, NotSentError } from '../../platform/errors.ts';
import { isIdOnly, replay } from '../../sale/buy.ts';
import { type CheckedRequest, isRefusal, type Refusal } from '../../sale/commands.ts';
import type { Result, SaleWithItems } from '../../sale/model.ts';
import type { ByGate } from './by-gate.ts';
import type { FromMemory } from './from-memory.ts';
import type { InProcess } from './in-process.ts';

/** What a buyer is told of a request that was taken. */
export type Progress = Result | { status: 'PROCESSING'; id: string };

/** What the client says of its earlier attempts at a request: none, some, or one whose outcome it never learned. */
export type Attempt = 'first' | 'retry' | 'in doubt';

/** These say "send it again", or are about another request with the same token. They settle nothing. */
const NOT_FINAL: ReadonlySet<string> = new Set(['rate_limited', 'busy', 'token_reused', 'unknown_sale']);

const isFinal = ({ refused }: Refusal): boolean => !NOT_FINAL.has(refused);

/** Decides who gets the stock: by the gate where there is one that answers, and otherwise in this process. */
export class Admission {
  readonly #gate: ByGate | undefined;
  readonly #direct: InProcess;
  readonly #memory: FromMemory;

  constructor(gate: ByGate | undefined, direct: InProcess, memory: FromMemory) {
    this.#memory = memory;
    this.#gate = gate;
    this.#direct = direct;
  }

  async buy(sale: SaleWithItems, checked: CheckedRequest, attempt: Attempt): Promise<Progress | Refusal> {
    const refusal = attempt === 'first' ? this.#memory.refusal(sale, checked) : undefined;
    if (refusal) return refusal;
    const answer = await this.#askStores(sale, checked, attempt);
    this.#memory.noteAnswer(sale.id, checked.request, answer);
    return answer;
  }

  /**
   * An earlier attempt may still be on its way: in a gate that cannot be reached, in a broker, or in a process that
   * has stalled. Only a stored result stops it, so a refusal is stored where there may be one, and nowhere else.
   */
  async #askStores(sale: SaleWithItems, checked: CheckedRequest, attempt: Attempt): Promise<Progress | Refusal> {
    const { request, veto } = checked;
    const retry = attempt !== 'first';
    // After `token_expired` the client buys with a new token, so an earlier attempt would make a second order.
    let inDoubt = attempt === 'in doubt' || (retry && veto === 'token_expired');
    let answer: Progress | Refusal;
    const verdict = this.#gate ? await this.#gate.admit(sale.id, checked).catch((error: Error) => error) : 'direct';
    if (verdict === 'admitted') return { status: 'PROCESSING', id: request.id };
    if (verdict === 'direct') answer = await this.#direct.buy(sale, checked, retry);
    else if (verdict instanceof Error) {
      // Redis failed. A result from the ledger is true whatever the gate did, as a request has only one.
      answer = await this.#direct.buy(sale, checked, retry);
      if (!isRefusal(answer)) return answer;
      // A refusal may be false: perhaps the gate admitted the request, and only its reply was lost.
      if (!(verdict instanceof NotSentError)) throw verdict;
      // A gate that is full, or whose breaker is open, can still tell whether it admitted an earlier attempt.
      const earlier = retry ? await this.#gate?.lookUp(sale.id, request.id) : 'unknown';
      if (typeof earlier === 'object') return replay(earlier, request);
      inDoubt ||= earlier !== 'unknown';
    } else if (!isRefusal(verdict)) return replay(verdict, request);
    else if (retry && !inDoubt && isFinal(verdict)) return this.#direct.confirm(sale.id, request, verdict);
    else answer = verdict;
    return inDoubt && isRefusal(answer) && isFinal(answer) ? this.#direct.makeFinal(sale.id, request, answer) : answer;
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
