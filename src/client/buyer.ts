import type { Order, OrderList, ReduceInput, Token } from '../api/orders.ts';
import type { PublicSaleSummary, SaleFilter } from '../api/sale-lists.ts';
import type { PublicSale } from '../api/sales.ts';
import type { Redeemed } from '../features/codes/schemas.ts';
import type { JoinInput, Place } from '../features/line/schemas.ts';
import type { PublicRoom } from '../features/room/schemas.ts';
import { Buying, type BuyOptions, type Outcome, type Purchase } from './buy.ts';
import { measureOffset } from './clock.ts';
import { localProblem, SpillwayError } from './error.ts';
import { PassKeeper, type PassStorage } from './passes.ts';
import { type RoomOptions, type RoomOutcome, Waiting } from './room.ts';
import { keepSocket, type SocketEvents } from './socket.ts';
import { unlessAborted } from './timing.ts';
import { type CallOptions, type Connection, type Credential, pagedSales, path, Transport } from './transport.ts';

/** Refusals that the waiting room mends. They come before anything is bought or joined. */
const NEEDS_ROOM: ReadonlySet<string> = new Set(['not_admitted', 'invalid_pass']);

export interface ClientOptions extends Connection {
  /**
   * The buyer's JWT, or a function that fetches one. The function's answer is kept until the engine turns it down,
   * so make a new client when another buyer logs in. Sale pages need none.
   */
  jwt?: string | (() => string | Promise<string>) | undefined;
  /** Keeps a place in a waiting room across reloads and tabs. In a browser it is `localStorage` unless given, or null. */
  storage?: PassStorage | null | undefined;
}

export function createClient(options: ClientOptions): Client {
  return new Client(options);
}

/** The buyer API, for one buyer. */
export class Client {
  /** Without the JWT, a sale page needs no CORS preflight, and a CDN may cache it. */
  readonly #anonymous: Transport;
  readonly #http: Transport;
  /** Any other token may have been sent before a reload, and so goes as a resend, which costs the engine more. */
  readonly #unsent = new WeakSet<Token>();
  readonly #passes: PassKeeper;

  constructor({ jwt, storage, ...connection }: ClientOptions) {
    this.#passes = new PassKeeper(storage);
    this.#anonymous = new Transport(connection);
    this.#http = new Transport(connection, jwt === undefined ? undefined : credentialOf(jwt));
  }

  /** The public sales. */
  sales(options?: SaleFilter & CallOptions): AsyncGenerator<PublicSale, void> {
    return pagedSales(this.#anonymous, '/seckill/sales', undefined, options);
  }

  /** Like `sales()`, with a few figures in place of the items. */
  saleSummaries(options?: SaleFilter & CallOptions): AsyncGenerator<PublicSaleSummary, void> {
    return pagedSales(this.#anonymous, '/seckill/sales', 'summary', options);
  }

  async sale(id: string, options?: CallOptions): Promise<PublicSale> {
    return this.#anonymous.json('GET', path`/seckill/sales/${id}`, options);
  }

  /** How far the server's clock is ahead of this one, in milliseconds. A sale page's own time may have been cached. */
  async clockOffset(options?: CallOptions): Promise<number> {
    return measureOffset(async (sample, signal) => {
      // A browser holds a call back while another to the same address is under way.
      const call = { signal, once: true, query: { sample: sample || undefined } };
      return Date.parse((await this.#anonymous.json<{ serverTime: string }>('GET', '/seckill/time', call)).serverTime);
    }, options?.signal);
  }

  /** Hears of the buyer's results, and of later changes to orders, until the signal aborts. Reconnects by itself. */
  watch(saleId: string, events: SocketEvents, signal: AbortSignal): void {
    void keepSocket(this.#http, saleId, events, signal);
  }

  /** How far admission has come in the sale's waiting room. */
  async room(saleId: string, options?: CallOptions): Promise<PublicRoom> {
    return this.#anonymous.json('GET', path`/seckill/sales/${saleId}/room`, options);
  }

  /** Enters the waiting room, or returns to the buyer's place in it, and waits. Later calls send the pass by themselves. */
  waitForTurn(saleId: string, options: RoomOptions = {}): Promise<RoomOutcome> {
    return new Waiting({ http: this.#http, anonymous: this.#anonymous, passes: this.#passes }, saleId, options).run();
  }

  /** Redeems an access code. Later calls send its pass by themselves. Repeating it, as after a reload, costs no use. */
  async redeemCode(saleId: string, code: string, options?: CallOptions): Promise<{ pass: string }> {
    const redeem = (pass: string | undefined): Promise<Redeemed> =>
      this.#http.json<Redeemed>('POST', '/seckill/code', { ...options, body: { saleId, code, pass } });
    const redeemWith = (pass: string | undefined): Promise<Redeemed | undefined> =>
      redeem(pass).catch((error: unknown) => {
        if (error instanceof SpillwayError && error.problem.field === 'pass') return undefined;
        throw error;
      });
    const sent = this.#passes.held(saleId) ?? (await this.#passes.stored(saleId));
    let redeemed = await redeemWith(sent);
    if (redeemed === undefined) {
      // The pass may be another login's. Only the answer tells who this buyer is, and so which place to keep.
      redeemed = await redeem(undefined);
      const own = await this.#passes.stored(saleId, redeemed.buyerId);
      if (own !== undefined && own !== sent) redeemed = (await redeemWith(own)) ?? redeemed;
    }
    const { pass, buyerId } = redeemed;
    await this.#passes.keepFromCode(saleId, buyerId, pass);
    return { pass };
  }

  /** A token fetched during the countdown saves `buy()` a round trip when the sale opens. */
  async token(saleId: string, options?: CallOptions): Promise<Token> {
    const body = { saleId, pass: this.#passes.held(saleId) };
    const token = await this.#http.json<Token>('POST', '/seckill/token', { ...options, body });
    this.#unsent.add(token);
    return token;
  }

  /** Makes at most one order, however often the network fails. Refusals, the deadline and an abort are outcomes. */
  async buy(purchase: Purchase, options: BuyOptions = {}): Promise<Outcome> {
    const outcome = await this.#buy(purchase, options);
    if (outcome.status !== 'REFUSED' || !NEEDS_ROOM.has(outcome.code)) return outcome;
    // A new token was refused, so any earlier one has expired without an order.
    const fresh = { ...purchase, token: undefined };
    try {
      const turn = await this.waitForTurn(purchase.saleId, options);
      if (turn.status === 'SOLD_OUT') throw new SpillwayError(localProblem(409, 'sold_out', 'All is sold.'));
    } catch (cause) {
      if (cause instanceof SpillwayError) return { status: 'REFUSED', code: cause.code, problem: cause.problem };
      if (options.signal?.aborted) return { status: 'UNKNOWN', purchase: fresh, cause };
      throw cause;
    }
    return this.#buy(fresh, options);
  }

  async #buy(purchase: Purchase, options: BuyOptions): Promise<Outcome> {
    const { token } = purchase;
    if (token !== undefined && typeof token?.token !== 'string') {
      throw new TypeError('token must be the whole object that token() gave.');
    }
    const sent = token !== undefined && !this.#unsent.delete(token);
    const buying = new Buying(this.#http, purchase, sent, options, this.#passes.held(purchase.saleId));
    const outcome = await buying.run();
    // A token that was only ever refused is as good as new, and a later refusal must not spend it.
    if (token !== undefined && outcome.status === 'REFUSED' && !buying.inDoubt) this.#unsent.add(token);
    return outcome;
  }

  /** The buyer's own orders, newest first. */
  async orders(saleId?: string, options?: CallOptions): Promise<Order[]> {
    const call = { ...options, query: { saleId } };
    return (await this.#http.json<{ orders: Order[] }>('GET', '/seckill/orders', call)).orders;
  }

  /** The buyer's orders in one sale, and how many more lapses the sale allows this buyer. */
  async standing(saleId: string, options?: CallOptions): Promise<Required<OrderList>> {
    return this.#http.json('GET', '/seckill/orders', { ...options, query: { saleId } });
  }

  async cancel(orderId: string, options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/seckill/orders/${orderId}/cancel`, options);
  }

  /** Keeps only these units of an unpaid order. */
  async reduce(orderId: string, lines: ReduceInput['lines'], options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/seckill/orders/${orderId}/reduce`, { ...options, body: { lines } });
  }

  /** Joins the waitlist, or enters the draw. The same choice sent again finds the same place. It waits in any room first. */
  async joinLine(choice: JoinInput, options?: Omit<RoomOptions, 'waitIfSoldOut'>): Promise<Place> {
    const join = (pass: string | undefined): Promise<Place> =>
      this.#http.json('POST', '/seckill/line', { signal: options?.signal, body: { ...choice, pass } });
    try {
      return await join(choice.pass ?? this.#passes.held(choice.saleId));
    } catch (error) {
      // A caller who sends a pass of its own also does its own waiting.
      if (!(error instanceof SpillwayError && NEEDS_ROOM.has(error.code)) || choice.pass !== undefined) throw error;
      await this.waitForTurn(choice.saleId, { ...options, waitIfSoldOut: true });
      return join(this.#passes.held(choice.saleId));
    }
  }

  /** The buyer's latest place in this sale, or null if there has been none. */
  async place(saleId: string, options?: CallOptions): Promise<Place | null> {
    try {
      return await this.#http.json<Place>('GET', '/seckill/line', { ...options, query: { saleId } });
    } catch (error) {
      if (error instanceof SpillwayError && error.code === 'not_in_line') return null;
      throw error;
    }
  }

  /** A place that was served first comes back as `SERVED`, and its order stands until it is cancelled. */
  async leaveLine(saleId: string, options?: CallOptions): Promise<Place> {
    return this.#http.json('DELETE', '/seckill/line', { ...options, query: { saleId } });
  }

  /** A draw's proof, as JSON lines. A stream, because a million places are about 100 MB. */
  async drawProof(saleId: string, options?: CallOptions): Promise<ReadableStream<Uint8Array>> {
    return this.#anonymous.stream(path`/seckill/sales/${saleId}/draw`, options);
  }
}

function credentialOf(jwt: NonNullable<ClientOptions['jwt']>): Credential {
  let kept: string | undefined;
  return async (signal, rejected) => {
    if (kept !== undefined && kept !== rejected) return kept;
    const given = typeof jwt === 'function' ? await unlessAborted(Promise.resolve(jwt()), signal) : jwt;
    if (typeof given !== 'string') throw new TypeError('jwt must be a string, or a function that gives one.');
    kept = given;
    return given;
  };
}
