import { SpillwayError } from '../../src/client/error.ts';
import type { Token } from '../../src/client/index.ts';
import { sameLines } from '../../src/sale/basket.ts';
import { BuyerFeed } from './buyer-feed.ts';
import {
  type BuyerState,
  type Deed,
  type Facts,
  type Goods,
  linesOf,
  type Notice,
  SEVERAL,
  type Wanted,
} from './buyer-state.ts';
import type { Login } from './login.ts';
import { PAGE_AGE_MS, reviewNotice, situationOf } from './notice.ts';
import { type Press, pursue } from './pursue.ts';
import { awaitsTurn, costsTurn, isWaiting } from './rules.ts';
import type { SaleFeed } from './sale-feed.ts';
import { inTab, onDevice } from './saved.ts';

const SLOW_AFTER_MS = 3_000;

type Failure = Pick<Notice, 'code' | 'sku' | 'allowance' | 'limit'>;
/** The order or place that a deed changed, or why it changed nothing. */
type Done = { id: string } | Failure;

/** What one buyer can do in one sale. */
export class Visit extends BuyerFeed {
  readonly #channel: string;
  #pursuit: AbortController | undefined;
  /** The token of a purchase that was given up and may still arrive. The next press uses it, so only one can win. */
  #inDoubt: Token | undefined;

  constructor(feed: SaleFeed, login: Login, channel: string, until: AbortSignal, startAfterMs = 0) {
    super(feed, login, until, startAfterMs);
    this.#channel = channel;
    this.signal.addEventListener('abort', () => this.#pursuit?.abort());
    this.set({
      choices: onDevice.load<BuyerState['choices']>(this.keyOf('choices')),
      basket: onDevice.load<BuyerState['basket']>(this.keyOf('basket')),
      joinAtTurn: inTab.load<BuyerState['joinAtTurn']>(this.keyOf('join')),
    });
    for (const store of [this, feed]) store.subscribe(() => this.#review(), this.signal);
    const unfinished = inTab.load<Press>(this.keyOf('purchase'));
    if (unfinished) this.#purchase(unfinished);
  }

  /** If the purchase would cost the buyer their turn in line, it waits for `buyAnyway`. */
  buy(goods: Wanted): void {
    const facts = this.#facts();
    if (facts && costsTurn(facts, ...linesOf(goods))) this.set({ asking: goods, notice: undefined });
    else this.#press(goods);
  }

  buyAnyway(): void {
    if (this.state.asking) this.#press(this.state.asking);
  }

  /** Stops sending the purchase. What has been sent cannot be taken back. */
  stop(): void {
    this.#pursuit?.abort();
  }

  dismiss(): void {
    this.set({ asking: undefined, notice: undefined, codeTrouble: undefined });
  }

  wantMoreAfter(orderId: string): void {
    this.set({ wantsMoreAfter: [...this.state.wantsMoreAfter, orderId] });
  }

  cancel(orderId: string): void {
    void this.#act({ action: 'cancel', about: orderId }, async () => {
      const order = await this.client.cancel(orderId, { signal: this.signal }).finally(this.refresh.orders);
      this.keepOrders([order]);
      return order;
    });
  }

  /** `lines` is what the order keeps. */
  reduce(orderId: string, lines: Goods[]): void {
    void this.#act({ action: 'reduce', about: orderId }, async () => {
      const order = await this.client.reduce(orderId, lines, { signal: this.signal }).finally(this.refresh.orders);
      this.keepOrders([order]);
      return order;
    });
  }

  choose(skus: readonly string[]): void {
    const choices = skus.length > 0 ? { skus, at: this.feed.now() } : undefined;
    onDevice.save(this.keyOf('choices'), choices);
    this.set({ choices, notice: undefined });
  }

  /** A quantity of 0 takes the item out. */
  putInBasket(sku: string, quantity: number): void {
    const before = this.state.basket?.lines ?? [];
    const all = before.some((line) => line.sku === sku) ? before : [...before, { sku, quantity }];
    const lines = all.map((line) => (line.sku === sku ? { sku, quantity } : line)).filter((line) => line.quantity > 0);
    this.#keepBasket(lines.length > 0 ? { lines, at: this.feed.now() } : undefined);
    this.dismiss();
  }

  /** Without an argument, the buyer will not join after all. */
  joinAtTurn(joinAtTurn?: BuyerState['joinAtTurn']): void {
    inTab.save(this.keyOf('join'), joinAtTurn);
    this.set({ joinAtTurn, notice: undefined });
  }

  join(about: string, skus: readonly string[], quantity: number): void {
    const { sale } = this.feed.state;
    if (sale && awaitsTurn(sale, this.state)) this.joinAtTurn({ about, skus, quantity });
    else this.#join(about, skus, quantity);
  }

  #join(about: string, skus: readonly string[], quantity: number): void {
    void this.#act({ action: 'join', about, quantity }, async () => {
      const choice = { saleId: this.feed.saleId, skus: [...skus], quantity, channel: this.#channel };
      const place = await this.client.joinLine(choice, { signal: this.signal }).finally(this.refresh.place);
      this.choose([]);
      this.keepPlace(place);
      return place;
    });
  }

  leave(placeId: string): void {
    void this.#act({ action: 'leave', about: placeId }, async () => {
      const place = await this.client.leaveLine(this.feed.saleId, { signal: this.signal }).finally(this.refresh.place);
      this.keepPlace(place);
      return place;
    });
  }

  #facts(): Facts | undefined {
    const { sale, phase, reached } = this.feed.state;
    return sale && { sale, phase, reached, buyer: this.state };
  }

  #keepBasket(basket: BuyerState['basket']): void {
    onDevice.save(this.keyOf('basket'), basket);
    this.set({ basket });
  }

  /** Drops whatever has stopped being true, so that it cannot come back later. */
  #review(): void {
    const facts = this.#facts();
    if (!facts) return;
    const notice = reviewNotice(facts, this.feed.state.askedAt);
    if (notice !== this.state.notice) this.set({ notice });
    if (this.state.asking && !costsTurn(facts, ...linesOf(this.state.asking))) this.set({ asking: undefined });
    // The choices were sent after all: in another tab, or by a join whose answer was lost.
    const { choices, place } = this.state;
    if (choices && place && (Date.parse(place.joinedAt) > choices.at || isWaiting(place))) this.choose([]);
    // Likewise the basket.
    const { basket, orders } = this.state;
    if (basket && orders.some((order) => Date.parse(order.createdAt) > basket.at && sameLines(order, basket)))
      this.#keepBasket(undefined);

    const { joinAtTurn, busy } = this.state;
    if (!joinAtTurn || busy || (facts.phase !== 'ended' && awaitsTurn(facts.sale, this.state))) return;
    this.joinAtTurn();
    if (facts.phase !== 'ended') this.#join(joinAtTurn.about, joinAtTurn.skus, joinAtTurn.quantity);
  }

  #press(goods: Wanted): void {
    const arrived = this.state.orders.some(({ id }) => id === this.#inDoubt?.requestId);
    const token = (arrived ? undefined : this.#inDoubt) ?? this.state.token;
    this.#purchase({ ...goods, saleId: this.feed.saleId, channel: this.#channel, token, pressedAt: Date.now() });
  }

  /** The purchase is saved before it is sent. A reload, or a new login, resends it with the same token. */
  #purchase(press: Press): void {
    const key = this.keyOf('purchase');
    const lines = press.lines && linesOf(press);
    void this.#act({ action: 'buy', about: press.sku ?? SEVERAL, quantity: press.quantity, lines }, async () => {
      this.#pursuit = new AbortController();
      const { signal } = this.#pursuit;
      const outcome = await pursue(this.client, press, signal, {
        onSend: (sent) => inTab.save(key, sent),
        onDoubt: (cause) => !this.bars(cause) && this.listen(),
      });
      if (outcome.status === 'REFUSED') this.bars(new SpillwayError(outcome.problem));
      if (this.signal.aborted) return { code: 'stopped' };

      inTab.save(key, undefined);
      this.#inDoubt = outcome.status === 'UNKNOWN' ? outcome.purchase.token : undefined;
      if (outcome.status === 'REFUSED' && outcome.code === 'not_started') {
        // The token is kept, because the next tap may come just after the opening.
        this.feed.checkClock();
        return outcome.problem;
      }
      this.set({ token: undefined });
      this.refresh.token();
      if (outcome.status === 'SUCCESS') {
        if (lines) this.#keepBasket(undefined);
        this.keepOrders([outcome.order]);
        return outcome.order;
      }
      if (outcome.status !== 'UNKNOWN') return outcome.status === 'REFUSED' ? outcome.problem : outcome;
      this.refresh.orders();
      return { code: signal.aborted ? 'stopped' : 'unconfirmed' };
    });
  }

  /** Runs one deed at a time. */
  async #act(deed: Deed, work: () => Promise<Done>): Promise<void> {
    if (this.state.busy) return;
    const situation = situationOf(this.feed.state.phase, this.state);
    this.set({ busy: deed, notice: undefined, asking: undefined });
    await this.started;
    if (this.signal.aborted) return;
    const slow = setTimeout(() => this.set({ busy: { ...deed, slow: true } }), navigator.onLine ? SLOW_AFTER_MS : 0);
    const done = await work().catch((error: unknown): Failure => {
      this.bars(error);
      return error instanceof SpillwayError ? error.problem : { code: 'unreachable' };
    });
    clearTimeout(slow);
    if (this.signal.aborted) return;
    if ('id' in done) this.set({ busy: undefined, spotlight: { id: done.id } });
    else this.#failed(deed, done, situation);
    this.feed.refresh();
  }

  #failed(deed: Deed, { code, sku, allowance, limit }: Failure, situation: string): void {
    const mustWait = code === 'not_started' && this.feed.state.phase === 'presale';
    // The engine names no line if there is only one.
    const why = { sku: sku ?? (deed.lines?.length === 1 ? deed.lines[0]?.sku : undefined), allowance, limit };
    const notice = { ...deed, ...why, code: mustWait ? 'not_early' : code, situation, at: performance.now() };
    this.set({ busy: undefined, notice, mustWait });
    // The cause may lie in another tab.
    if (code === 'limit_reached' || code === 'token_reused') this.refresh.orders();
    // By then, no cache still has the sale as it was before the refusal.
    setTimeout(() => this.state.notice === notice && this.feed.refresh(), PAGE_AGE_MS + 100);
  }
}
