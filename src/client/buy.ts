import type { Problem } from '../api/common.ts';
import type { Result, Token } from '../api/orders.ts';
import { SpillwayError } from './error.ts';
import type { RoomProgress } from './room.ts';
import { backoffMs, sleep, within } from './timing.ts';
import type { CallOptions, Transport } from './transport.ts';
import { type FinalResult, waitForResult } from './wait.ts';

const DEADLINE_MS = 60_000;
/** How long the engine may hold a winner's answer, to send the result in it. Under a backlog, polling costs it less. */
const WAIT_SECONDS = 2;

/** Refusals that the engine gives only after finding that the request has no result. With `inDoubt` it never will. */
const GIVEN_AFTER_REPLAY_CHECK: ReadonlySet<string> = new Set([
  'blocked',
  'not_eligible',
  'not_started',
  'ended',
  'paused',
  'limit_reached',
  'requires_item',
  'sold_out',
  'unknown_item',
  'draw_only',
  'token_reused',
]);
/** Refusals of a request that, as it stands, can never have been taken from this buyer. */
const NEVER_TAKEN: ReadonlySet<string> = new Set(['invalid_request', 'invalid_token']);

/** Plain JSON, so that a page can keep it across a reload. */
export interface Purchase {
  saleId: string;
  sku?: string | undefined;
  quantity?: number | undefined;
  /** A basket, in place of `sku` and `quantity`. The buyer gets all its lines or none. */
  lines?: readonly { sku: string; quantity?: number | undefined }[] | undefined;
  channel?: string | undefined;
  /** From `token()` or an earlier `buy()`. Without one, this is a new purchase. */
  token?: Token | undefined;
}

export interface BuyOptions extends CallOptions {
  /** Called while the buyer is in the sale's waiting room, if it has one. */
  onProgress?: ((progress: RoomProgress) => unknown) | undefined;
  /** How long to keep trying and waiting before the outcome is `UNKNOWN`. Time in a waiting room does not count. */
  deadlineMs?: number | undefined;
  /** Called, and awaited, before a token is first sent. Passing `purchase` to `buy()` resumes, and never buys twice. */
  onSend?: ((purchase: Purchase) => unknown) | undefined;
}

export type Outcome =
  | FinalResult
  | { status: 'REFUSED'; code: string; problem: Problem }
  /** There may be an order. Pass `purchase` to `buy()` to find out. */
  | { status: 'UNKNOWN'; purchase: Purchase; cause: unknown };

/** One call of `buy()`. */
export class Buying {
  readonly #http: Transport;
  readonly #options: BuyOptions;
  readonly #pass: string | undefined;
  #purchase: Purchase;
  #announced: Token | undefined;
  #sent: boolean;
  /** Whether the engine may have taken the request. Until that is settled, no other token is used. */
  #inDoubt: boolean;

  /** `sent` says that the purchase's token may have been sent before. */
  constructor(http: Transport, purchase: Purchase, sent: boolean, options: BuyOptions, pass: string | undefined) {
    this.#pass = pass;
    this.#http = http;
    this.#purchase = purchase;
    this.#sent = this.#inDoubt = sent;
    this.#options = options;
  }

  get inDoubt(): boolean {
    return this.#inDoubt;
  }

  run(): Promise<Outcome> {
    const { deadlineMs = DEADLINE_MS, signal: parent } = this.#options;
    return within(deadlineMs, parent, async (signal): Promise<Outcome> => {
      try {
        return await this.#persist(signal, performance.now() + deadlineMs);
      } catch (cause) {
        if (cause instanceof SpillwayError && this.#settles(cause)) {
          return { status: 'REFUSED', code: cause.code, problem: cause.problem };
        }
        // Throwing would lose the token, and with it the only safe way to try again.
        if (this.#inDoubt || signal.aborted) return { status: 'UNKNOWN', purchase: this.#purchase, cause };
        throw cause;
      }
    });
  }

  /** An expired login, say, tells nothing about an earlier attempt. */
  #settles({ code }: SpillwayError): boolean {
    return !this.#inDoubt || GIVEN_AFTER_REPLAY_CHECK.has(code) || NEVER_TAKEN.has(code);
  }

  async #persist(signal: AbortSignal, endsAt: number): Promise<FinalResult> {
    for (let failures = 0; ; failures++) {
      let pauseMs = backoffMs(failures);
      try {
        const result = await this.#attempt(signal);
        // If the answer `token_expired` was lost, the resend gets it as a stored result.
        if (result?.status === 'FAILED' && result.code === 'token_expired') this.#dropToken();
        else if (result) return result;
      } catch (error) {
        if (!(error instanceof SpillwayError)) throw error;
        if (error.code === 'token_expired') {
          this.#dropToken();
          if (failures === 0) continue;
        } else if (!error.transient) throw error;
        pauseMs += error.retryAfterMs;
        if (error.status === 429 && performance.now() + pauseMs >= endsAt) throw error;
      }
      await sleep(pauseMs, signal);
    }
  }

  /** For a token that has no order, and can no longer get one. */
  #dropToken(): void {
    this.#purchase = { ...this.#purchase, token: undefined };
    this.#sent = this.#inDoubt = false;
  }

  async #attempt(signal: AbortSignal): Promise<FinalResult | undefined> {
    const { saleId, sku, quantity, lines, channel } = this.#purchase;
    const call = { signal, once: true };
    const token =
      this.#purchase.token ??
      (await this.#http.json<Token>('POST', '/seckill/token', { ...call, body: { saleId, pass: this.#pass } }));
    if (token !== this.#announced) {
      this.#announced = token;
      this.#purchase = { ...this.#purchase, token };
      await this.#options.onSend?.(this.#purchase);
    }

    const doubtedBefore = this.#inDoubt;
    const history = { retry: this.#sent || undefined, inDoubt: doubtedBefore || undefined };
    const body = { saleId, sku, quantity, lines, channel, token: token.token, ...history };
    this.#sent = this.#inDoubt = true;
    // The other half of the timeout is for the network.
    const seconds = Math.min(WAIT_SECONDS, Math.floor(this.#http.timeoutMs / 2_000));
    const headers = seconds > 0 ? { prefer: `wait=${seconds}` } : undefined;
    const result = await this.#http
      .json<Result>('POST', '/seckill', { ...call, body, headers })
      .catch((error: unknown) => {
        if (error instanceof SpillwayError && !error.outcomeUnknown) this.#inDoubt = doubtedBefore;
        throw error;
      });
    if (result.status !== 'PROCESSING') return result;
    return waitForResult(this.#http, { saleId, requestId: result.requestId }, signal);
  }
}
