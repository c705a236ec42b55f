import { type Client, createClient } from '../../src/client/buyer.ts';
import { SpillwayError } from '../../src/client/error.ts';
import type { Order, Place, Receipt, RoomProgress } from '../../src/client/index.ts';
import { sleep } from '../../src/client/timing.ts';
import { type BuyerState, NEW_BUYER, type Reading } from './buyer-state.ts';
import { CodeKeeper, offered } from './codes.ts';
import { receiptToKeep } from './evidence.ts';
import type { Login } from './login.ts';
import { jittered, repeat } from './repeat.ts';
import { awaitsTurn, isWaiting } from './rules.ts';
import type { SaleFeed } from './sale-feed.ts';
import { onDevice } from './saved.ts';
import { Store } from './store.ts';

const NEVER = Number.POSITIVE_INFINITY;
/** A token lasts five minutes. With the jitter, it is renewed before four. */
const TOKEN_RENEWAL_MS = 180_000;
const ORDERS_POLL_MS = 5_000;
const ORDERS_POLL_BESIDE_SOCKET_MS = 60_000;
const PLACE_POLL_MS = 10_000;
const ENTRY_POLL_MS = 60_000;
const LOGIN_CHECK_MS = 1_000;
/** Longer than any pause between two looks at a waiting room. */
const ROOM_SILENCE_MS = 15_000;
const TURN_VIBRATION_MS = [200, 100, 200];

/** One buyer's turn, token, orders and place in one sale, kept fresh. */
export class BuyerFeed extends Store<BuyerState> {
  readonly login: Login;
  protected readonly feed: SaleFeed;
  protected readonly client: Client;
  protected readonly refresh: Record<Reading, () => void>;
  /** No call is made before this. */
  protected readonly started: Promise<void>;
  readonly #stop = new AbortController();
  protected readonly signal: AbortSignal = this.#stop.signal;
  #socket: 'unused' | 'down' | 'up' = 'unused';
  #wait: { stop: AbortController; heardAt: number } | undefined;

  constructor(feed: SaleFeed, login: Login, until: AbortSignal, startAfterMs: number) {
    super(NEW_BUYER);
    this.login = login;
    this.feed = feed;
    this.client = createClient({ url: feed.url, jwt: login.jwt });
    until.addEventListener('abort', () => this.#stop.abort());
    this.started = sleep(startAfterMs, this.signal).catch(() => {});
    this.set(this.#keptReceipt());

    repeat(() => this.#checkLogin(), this.signal);
    const tell = (news: Partial<BuyerState>): void => this.#heardOfCode(news);
    const codes = new CodeKeeper({ feed, client: this.client, key: this.keyOf('code'), signal: this.signal, tell });
    this.refresh = {
      code: this.#keepFresh('code', () => codes.redeem()),
      token: this.#keepFresh('token', () => this.#readToken()),
      orders: this.#keepFresh('orders', () => this.#readOrders()),
      place: this.#keepFresh('place', () => this.#readPlace()),
      turn: this.#keepFresh('turn', () => this.#readTurn()),
    };
    offered.subscribe(() => offered.of(feed) !== undefined && this.refresh.code(), this.signal);
    this.#followSale();
    this.signal.addEventListener('abort', () => this.#wait?.stop.abort());
    // Timers stand still while a phone sleeps. A wait that has been silent for long starts again, with the same pass.
    const wake = (): unknown =>
      this.#wait && Date.now() - this.#wait.heardAt > ROOM_SILENCE_MS && this.#wait.stop.abort();
    document.addEventListener('visibilitychange', () => document.hidden || wake(), { signal: this.signal });
  }

  refreshAll(): void {
    for (const refresh of Object.values(this.refresh)) refresh();
  }

  /** Asks the waiting room afresh, because the room or the buyer's pass has changed. */
  protected askForTurn(): void {
    this.#wait?.stop.abort();
    this.set({ turn: undefined, turnedAway: false });
    this.refresh.turn();
  }

  /** With the buyer in the key, whoever signs in next finds nothing. */
  protected keyOf(name: string): string[] {
    return [name, this.feed.url, this.feed.saleId, this.login.key];
  }

  /** Ends the visit if the engine will not deal with this login. */
  protected bars(error: unknown): boolean {
    if (!(error instanceof SpillwayError && (error.code === 'unauthenticated' || error.code === 'blocked')))
      return false;
    this.#bar(error.code);
    return true;
  }

  #bar(barred: NonNullable<BuyerState['barred']>): void {
    this.#stop.abort();
    // An unpaid order stays in sight after its login has expired, because its checkout link still works.
    const orders = barred === 'blocked' ? [] : this.state.orders.filter(({ status }) => status === 'UNPAID');
    const gone = { token: undefined, choices: undefined, asking: undefined, notice: undefined, busy: undefined };
    this.set({
      ...gone,
      turn: undefined,
      basket: undefined,
      joinAtTurn: undefined,
      barred,
      orders,
      place: null,
      failing: [],
    });
  }

  /** Finds an expired login by the clock, so that the buyer does not find it with a tap. */
  async #checkLogin(): Promise<number> {
    await this.started;
    const expired = this.feed.state.sale !== undefined && this.feed.now() >= this.login.expiresAt;
    if (expired && !this.signal.aborted) this.#bar('unauthenticated');
    return LOGIN_CHECK_MS;
  }

  #keepFresh(reading: Reading, read: () => Promise<number>): () => void {
    const mark = (failed: boolean): void => {
      const { failing } = this.state;
      if (failed === failing.includes(reading)) return;
      this.set({ failing: failed ? [...failing, reading] : failing.filter((each) => each !== reading) });
    };
    return repeat(async () => {
      await this.started;
      if (!this.feed.state.sale || this.signal.aborted) return NEVER;
      try {
        const pauseMs = await read();
        mark(false);
        return pauseMs;
      } catch (error) {
        if (!this.signal.aborted && !this.bars(error)) mark(true);
        throw error;
      }
    }, this.signal);
  }

  /** Asks nothing when the sale opens: that is the moment at which a crowd would all ask at once. */
  #followSale(): void {
    let before = this.feed.state;
    this.feed.subscribe(() => {
      const [was, is] = [before, this.feed.state];
      before = is;
      if (!is.sale) return;
      if (was.sale && !was.sale.room !== !is.sale.room) {
        this.askForTurn();
        this.refresh.token();
      }
      if (!was.sale || (was.phase === 'ended' && is.phase !== 'ended')) this.refreshAll();
      else if (was.sale.draw?.stage !== is.sale.draw?.stage && is.sale.draw?.stage === 'drawn') this.refresh.place();
      // From now on, the receipt names the head.
      else if (!was.keptHead && is.keptHead && this.state.receipt) this.refresh.place();
    }, this.signal);
  }

  /** It goes on in a hidden tab, so that the tab's title can tell of the turn. */
  async #readTurn(): Promise<number> {
    const { sale, phase } = this.feed.state;
    if (!sale || phase === 'ended' || !awaitsTurn(sale, this.state)) return NEVER;
    const wait = { stop: new AbortController(), heardAt: Date.now() };
    this.#wait = wait;
    const { signal } = wait.stop;
    const onProgress = (turn: RoomProgress): void => {
      if (signal.aborted || turn.stage === 'admitted') return;
      wait.heardAt = Date.now();
      if (!!turn.room?.soldOut !== !!this.state.turn?.room?.soldOut) this.feed.refresh();
      this.set({ turn, turnedAway: false });
    };
    try {
      await this.client.waitForTurn(sale.id, { signal, onProgress, waitIfSoldOut: true });
    } catch (error) {
      if (signal.aborted) return NEVER;
      if (!(error instanceof SpillwayError && error.code === 'not_eligible')) {
        this.feed.refresh();
        throw error;
      }
      this.set({ turn: undefined, turnedAway: true });
      return NEVER;
    }
    if (signal.aborted) return NEVER;
    if (this.state.turn) navigator.vibrate?.(TURN_VIBRATION_MS);
    this.set({ turn: { stage: 'admitted' }, turnedAway: false });
    this.refresh.token();
    return NEVER;
  }

  async #readToken(): Promise<number> {
    const { sale, phase } = this.feed.state;
    if (!sale || phase === 'ended' || awaitsTurn(sale, this.state)) return NEVER;
    try {
      const { hasCode } = this.state;
      const token = await this.client.token(sale.id, { signal: this.signal });
      if (this.state.hasCode === hasCode) this.set({ token });
    } catch (error) {
      // The room has started afresh, or the pass's key was revoked.
      if (error instanceof SpillwayError && ['not_admitted', 'invalid_pass'].includes(error.code)) {
        this.refresh.code();
        this.askForTurn();
      }
      throw error;
    }
    return TOKEN_RENEWAL_MS;
  }

  /** A token and a turn in the room go by the access that the buyer had when they were given. */
  #heardOfCode(news: Partial<BuyerState>): void {
    const changed = news.hasCode !== undefined && news.hasCode !== this.state.hasCode;
    this.set(changed ? { ...news, token: undefined, notice: undefined, mustWait: false } : news);
    if (!changed) return;
    this.askForTurn();
    this.refresh.token();
  }

  async #readOrders(): Promise<number> {
    const { orders, lapsesLeft } = await this.client.standing(this.feed.saleId, { signal: this.signal });
    this.#merge(orders);
    this.set({ lapsesLeft });
    if (this.#socket === 'unused') return NEVER;
    return this.#socket === 'up' ? ORDERS_POLL_BESIDE_SOCKET_MS : ORDERS_POLL_MS;
  }

  async #readPlace(): Promise<number> {
    if (!this.feed.state.sale?.waitlist) return NEVER;
    const before = this.state.place;
    const place = await this.client.place(this.feed.saleId, { signal: this.signal });
    // A join or a leave that was answered meanwhile is newer.
    if (this.state.place === before) this.keepPlace(place);
    if (!isWaiting(this.state.place)) return NEVER;
    const early = this.state.place.status === 'ENTERED' && this.feed.state.sale?.draw?.stage === 'open';
    return early && this.feed.state.phase !== 'ended' ? ENTRY_POLL_MS : PLACE_POLL_MS;
  }

  protected keepOrders(heard: readonly Order[]): void {
    const lapsed = ({ id }: Order): boolean =>
      this.state.orders.some((order) => order.id === id && ['CANCELLED', 'EXPIRED'].includes(order.status));
    const before = heard.map(lapsed);
    this.#merge(heard);
    // Only the engine knows whether a change counts as a lapse.
    if (heard.some((order, index) => lapsed(order) !== before[index])) this.refresh.orders();
  }

  /** Pushes and answers overtake each other, so the higher version stands. */
  #merge(heard: readonly Order[]): void {
    const byId = new Map(this.state.orders.map((order) => [order.id, order]));
    const news = heard.filter((order) => order.version > (byId.get(order.id)?.version ?? 0));
    if (news.length === 0) return;
    for (const order of news) byId.set(order.id, order);
    this.set({ orders: [...byId.values()].sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt)) });
    this.listen();
    if (isWaiting(this.state.place) && byId.has(this.state.place.id)) this.refresh.place();
  }

  protected keepPlace(place: Place | null): void {
    const { draw } = this.feed.state.sale ?? {};
    const kept = this.#keptReceipt();
    const receipt = receiptToKeep(kept.receipt, place, draw?.stage);
    const early = receipt?.ticket === kept.receipt?.ticket ? kept.receiptIsEarly : receipt && draw?.stage === 'open';
    onDevice.save(this.keyOf('receipt'), receipt);
    onDevice.save(this.keyOf('receipt-is-early'), early);
    this.set({ place, receipt, receiptIsEarly: early });
    if (isWaiting(place)) this.listen();
    if (place?.status === 'SERVED' && !this.state.orders.some(({ id }) => id === place.id)) this.refresh.orders();
  }

  /** The device comes first, because another tab may have kept an earlier one. */
  #keptReceipt(): Pick<BuyerState, 'receipt' | 'receiptIsEarly'> {
    return {
      receipt: onDevice.load<Receipt>(this.keyOf('receipt')) ?? this.state.receipt,
      receiptIsEarly: onDevice.load<boolean>(this.keyOf('receipt-is-early')) ?? this.state.receiptIsEarly,
    };
  }

  /** Most of a crowd wins nothing, so only a buyer with something to hear opens a socket. */
  protected listen(): void {
    if (this.#socket !== 'unused') return;
    this.#socket = 'down';
    const turn = (to: 'up' | 'down') => (): void => {
      if (this.#socket !== to) this.refresh.orders();
      this.#socket = to;
    };
    this.client.watch(
      this.feed.saleId,
      {
        onReady: turn('up'),
        onDown: turn('down'),
        onResult: (result) => result.status === 'SUCCESS' && this.keepOrders([result.order]),
      },
      this.signal,
    );
    // Starts the polling that stands in for a socket that never comes up.
    setTimeout(() => this.#socket === 'down' && this.refresh.orders(), jittered(ORDERS_POLL_MS));
  }
}
