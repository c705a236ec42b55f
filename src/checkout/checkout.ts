import type { Catalog } from '../catalog/catalog.ts';
import type { Clock } from '../platform/clock.ts';
import { SlidingWindows } from '../platform/sliding-windows.ts';
import type { Tracing } from '../platform/telemetry/trace.ts';
import { isRefusal, type Refusal } from '../sale/commands.ts';
import { type RequestLine, type Sale, uniqueIdOf } from '../sale/model.ts';
import type { Admission, Attempt, Progress } from './admission/admission.ts';
import { type Buyer, checkBuyer, checkCodeOnly, explained, mayEnter, personsOf } from './buyer.ts';
import type { Entrance } from './entrance.ts';
import type { Funnels } from './funnels.ts';
import type { TokenFacts, Tokens } from './tokens.ts';

/** A blocked buyer's purchases without `retry` that the stores are asked about, as each may be a resend all the same. */
const WHILE_BLOCKED = { limit: 10, windowMs: 10_000 };

export interface Purchase {
  saleId: string;
  token: string;
  /** Each for another SKU. */
  lines: readonly RequestLine[];
  channel: string;
  attempt: Attempt;
  /** The buyer or the address is on a block list. An attempt that was admitted before the block still stands. */
  blocked: boolean;
  /** The caller's W3C `traceparent`, or empty. */
  trace: string;
}

/** A request that was taken, with the sale that is needed to show it. */
export interface Accepted {
  sale: Sale;
  progress: Progress;
}

export interface CheckoutNeeds {
  catalog: Catalog;
  tokens: Tokens;
  entrance: Entrance;
  admission: Admission;
  funnels: Funnels;
  settings: { readonly current: { paused: boolean } };
  clock: Clock;
  tracing: Tracing | undefined;
}

/** The three things that a buyer does to get an order: fetch a token, buy, and poll for the result. */
export class Checkout {
  readonly #needs: CheckoutNeeds;
  readonly #blockedAttempts = new SlidingWindows();

  constructor(needs: CheckoutNeeds) {
    this.#needs = needs;
  }

  async issueToken(
    buyer: Buyer,
    saleId: string,
    pass: string | undefined,
  ): Promise<(TokenFacts & { token: string }) | Refusal> {
    const { catalog, tokens, entrance, clock } = this.#needs;
    const sale = await catalog.visible(saleId);
    if (sale === undefined || !mayEnter(sale, buyer)) return { refused: 'unknown_sale' };
    const grants = await entrance.check(sale, buyer, pass);
    return isRefusal(grants) ? grants : tokens.issue(uniqueIdOf(sale), buyer.id, clock.now(), grants);
  }

  async buy(buyer: Buyer, purchase: Purchase): Promise<Accepted | Refusal> {
    const { catalog, tokens, admission, funnels, settings, clock, tracing } = this.#needs;
    const { saleId, lines, channel, attempt, blocked } = purchase;
    const { limit, windowMs } = WHILE_BLOCKED;
    if (blocked && attempt === 'first' && this.#blockedAttempts.take(buyer.id, limit, windowMs, clock.now()) > 0) {
      return { refused: 'blocked' };
    }
    const sale = await catalog.visible(saleId);
    // Not `blocked`, which tells a resend that it has no result.
    if (sale === undefined || !mayEnter(sale, buyer)) return { refused: 'unknown_sale' };
    const uniqueId = uniqueIdOf(sale);
    const token = tokens.open(purchase.token, uniqueId, buyer.id);
    if (token === undefined) {
      funnels.count(uniqueId, 'invalid_token');
      return blocked ? { refused: 'blocked' } : { refused: 'invalid_token', field: 'token' };
    }

    const now = clock.now();
    const { veto, early } = checkBuyer(sale, buyer, settings.current.paused, now, token);
    const span = tracing?.start('POST /seckill', 'SERVER', purchase.trace);
    const trace = span?.traceparent ?? purchase.trace;
    const persons = personsOf(sale, buyer, tokens);
    const request = { id: token.requestId, buyerId: buyer.id, persons, lines, channel, trace };
    const { linesPerOrder = 1 } = sale.terms;
    const needsCode = checkCodeOnly(sale, lines, token);
    // As a veto, so that a winner who resends still gets the order after `linesPerOrder` is lowered.
    const objection = lines.length > linesPerOrder ? 'invalid_request' : needsCode ? 'not_eligible' : veto;
    const expired = now >= token.expiresAt;
    const checked = { request, veto: blocked ? 'blocked' : expired ? 'token_expired' : objection, early } as const;
    let answer: Progress | Refusal;
    try {
      answer = await admission.buy(sale, checked, attempt);
    } catch (error) {
      funnels.count(uniqueId, 'busy');
      throw error;
    }
    funnels.count(uniqueId, isRefusal(answer) ? answer.refused : 'admitted');

    // The spans of a crowd of losers would fill the exporter's queue, so they are sent only if the caller has a trace.
    if (span && (purchase.trace !== '' || !isRefusal(answer))) {
      const outcome = isRefusal(answer) ? answer.refused : answer.status;
      span.end({ 'spillway.sale': saleId, 'spillway.request': request.id, 'spillway.outcome': outcome });
    }
    if (!isRefusal(answer)) return { sale, progress: answer };
    if (answer.refused === 'not_eligible') return needsCode ?? explained(answer, sale, buyer);
    if (answer.refused === 'invalid_request') {
      const detail = `lines has ${lines.length} different SKUs, but this sale's linesPerOrder is ${linesPerOrder}.`;
      return { ...answer, field: 'lines', detail };
    }
    return !sale.terms.showStock && answer.available ? { refused: 'sold_out', sku: answer.sku } : answer;
  }

  async poll(buyer: Buyer, saleId: string, requestId: string): Promise<Accepted | Refusal> {
    const { catalog, admission } = this.#needs;
    const sale = await catalog.visible(saleId);
    const progress = sale && mayEnter(sale, buyer) && (await admission.find(saleId, buyer.id, requestId));
    return progress ? { sale, progress } : { refused: 'unknown_request' };
  }
}
