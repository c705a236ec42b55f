import { type Client, createClient } from '../../src/client/buyer.ts';
import { SpillwayError } from '../../src/client/error.ts';
import type { Order, Place, Purchase, Token } from '../../src/client/index.ts';
import { sleep } from '../../src/client/timing.ts';
import type { Login } from './login.ts';
import { jittered, repeat } from './repeat.ts';
import { isWaiting } from './rules.ts';
import type { SaleFeed } from './sale-feed.ts';
import { load, save } from './saved.ts';
import { Store } from './store.ts';

const NEVER = Number.POSITIVE_INFINITY;
/** A token lasts five minutes. With the jitter, it is renewed before four. */
const TOKEN_RENEWAL_MS = 180_000;
const ORDERS_POLL_MS = 5_000;
const ORDERS_POLL_BESIDE_SOCKET_MS = 60_000;
const PLACE_POLL_MS = 10_000;
const ENTRY_POLL_MS = 60_000;
const SLOW_AFTER_MS = 6_000;
const RESUME_AFTER_MS = 5_000;

/** Why the buyer's last action did not work. `about` is the SKU, or the id of the order or place, that it was for. */
export interface Notice {
  code: string;
  about?: string | undefined;
  allowance?: number | undefined;
  available?: number | undefined;
}

export interface VisitState {
  token?: Token | undefined;
  /** Newest first. */
  orders: readonly Order[];
  place?: Place | null;
  /** SKUs picked for the line and not yet sent, the most wanted first. */
  choices: readonly string[];
  /** The one action under way. */
  busy?: { about: string; slow?: boolean } | undefined;
  notice?: Notice | undefined;
  /** The order or place that the buyer's own action has just changed, which takes the focus. */
  spotlight?: { id: string };
  /** The engine has said that the presale is not for this buyer. */
  mustWait?: boolean;
  barred?: 'unauthenticated' | 'blocked';
}

/** One buyer in one sale. Orders and places are always read from the engine; only what it cannot know is saved. */
export class Visit extends Store<VisitState> {
  readonly login: Login;
  readonly #feed: SaleFeed;
  readonly #client: Client;
  readonly #channel: string;
  readonly #stop = new AbortController();
  readonly #call = { signal: this.#stop.signal };
  readonly #refresh: Record<'token' | 'orders' | 'place', () => void>;
  #socket: 'unused' | 'down' | 'up' = 'unused';

  constructor(feed: SaleFeed, login: Login, channel: string, until: AbortSignal) {
    super({ orders: [], choices: [] });
    this.login = login;
    this.#feed = feed;
    this.#channel = channel;
    this.#client = createClient({ url: feed.url, jwt: login.jwt });
    until.addEventListener('abort', () => this.#stop.abort());

    const { signal } = this.#stop;
    const keep = (read: () => Promise<number>): (() => void) =>
      repeat(() => (feed.state.sale ? read().catch((error) => this.#rethrow(error)) : Promise.resolve(NEVER)), signal);
    this.#refresh = {
      token: keep(() => this.#readToken()),
      orders: keep(() => this.#readOrders()),
      place: keep(() => this.#readPlace()),
    };
    this.#followSale();

    this.set({ choices: load<string[]>(this.#key('choices')) ?? [] });
    const unfinished = load<Purchase>(this.#key('purchase'));
    if (unfinished) void this.#act(unfinished.sku, () => this.#pursue(unfinished));
  }

  buy(sku: string, quantity: number): void {
    const { token } = this.state;
    const purchase = { saleId: this.#feed.saleId, sku, quantity, channel: this.#channel, token };
    if (token) void this.#act(sku, () => this.#pursue(purchase));
  }

  cancel(orderId: string): void {
    void this.#act(orderId, async () => {
      this.#keepOrders([await this.#client.cancel(orderId, this.#call).finally(this.#refresh.orders)]);
      return orderId;
    });
  }

  choose(choices: readonly string[]): void {
    save(this.#key('choices'), choices.length > 0 ? choices : undefined);
    this.set({ choices, notice: undefined });
  }

  join(about: string, skus: readonly string[], quantity: number): void {
    void this.#act(about, async () => {
      const choice = { saleId: this.#feed.saleId, skus: [...skus], quantity, channel: this.#channel };
      const place = await this.#client.joinLine(choice, this.#call).finally(this.#refresh.place);
      this.#keepPlace(place);
      this.choose([]);
      return place.id;
    });
  }

  leave(placeId: string): void {
    void this.#act(placeId, async () => {
      this.#keepPlace(await this.#client.leaveLine(this.#feed.saleId, this.#call).finally(this.#refresh.place));
      return placeId;
    });
  }

  /** With the buyer in the key, whoever signs in next in this tab finds nothing. */
  #key(name: string): string[] {
    return [name, this.#feed.url, this.#feed.saleId, this.login.key];
  }

  /** Runs one action at a time. `work` gives the id of the order or place that it changed. */
  async #act(about: string, work: () => Promise<string | undefined>): Promise<void> {
    if (this.state.busy) return;
    this.set({ busy: { about }, notice: undefined });
    const slow = setTimeout(() => this.set({ busy: { about, slow: true } }), SLOW_AFTER_MS);
    try {
      const id = await work();
      if (id) this.set({ spotlight: { id } });
    } catch (error) {
      if (!this.#bars(error) && !this.#stop.signal.aborted) {
        this.#refused(about, error instanceof SpillwayError ? error.problem : { code: 'unreachable' });
      }
    }
    clearTimeout(slow);
    this.set({ busy: undefined });
    this.#feed.refresh();
  }

  /** The purchase is saved before it is sent, and until its outcome is known, so a reload resends the same token. */
  async #pursue(first: Purchase): Promise<string | undefined> {
    const key = this.#key('purchase');
    for (let purchase = first; ; await sleep(jittered(RESUME_AFTER_MS), this.#stop.signal)) {
      const outcome = await this.#client.buy(purchase, { ...this.#call, onSend: (sent) => save(key, sent) });
      if (outcome.status === 'UNKNOWN') {
        if (this.#bars(outcome.cause)) return undefined;
        purchase = outcome.purchase;
        this.#listen();
        continue;
      }
      save(key, undefined);
      this.set({ token: undefined });
      this.#refresh.token();
      if (outcome.status === 'SUCCESS') {
        this.#keepOrders([outcome.order]);
        return outcome.order.id;
      }
      throw new SpillwayError(
        outcome.status === 'REFUSED'
          ? outcome.problem
          : { type: 'about:blank', title: 'Failed', status: 200, code: outcome.code, detail: outcome.code },
      );
    }
  }

  #refused(about: string, { code, allowance, available }: Notice): void {
    const mustWait = code === 'not_started' && this.#feed.state.phase === 'presale';
    this.set({ notice: { code: mustWait ? 'not_early' : code, about, allowance, available }, mustWait });
    // The limit may have been reached in another tab.
    if (code === 'limit_reached') this.#refresh.orders();
  }

  /** Ends the visit if the engine will not deal with this login. */
  #bars(error: unknown): boolean {
    if (!(error instanceof SpillwayError && (error.code === 'unauthenticated' || error.code === 'blocked')))
      return false;
    this.#stop.abort();
    this.set({ barred: error.code, token: undefined, orders: [], place: null, choices: [] });
    return true;
  }

  #rethrow(error: unknown): never {
    this.#bars(error);
    throw error;
  }

  /** Asks nothing when the sale opens: that is the moment at which a crowd would all ask at once. */
  #followSale(): void {
    let before = this.#feed.state;
    const changed = (): void => {
      const [was, is] = [before, this.#feed.state];
      before = is;
      if (!is.sale) return;
      if (!was.sale || (was.phase === 'ended' && is.phase !== 'ended')) {
        for (const refresh of Object.values(this.#refresh)) refresh();
      } else if (was.sale.draw?.stage !== is.sale.draw?.stage && is.sale.draw?.stage === 'drawn') this.#refresh.place();
      const outdated = ['not_started', 'not_early', 'paused', 'drawing'].includes(this.state.notice?.code ?? '');
      if (outdated && was.phase !== is.phase && is.phase === 'open') this.set({ notice: undefined });
    };
    this.#feed.subscribe(changed, this.#stop.signal);
  }

  async #readToken(): Promise<number> {
    if (this.#feed.state.phase === 'ended') return NEVER;
    this.set({ token: await this.#client.token(this.#feed.saleId, this.#call) });
    return TOKEN_RENEWAL_MS;
  }

  async #readOrders(): Promise<number> {
    this.#keepOrders(await this.#client.orders(this.#feed.saleId, this.#call));
    if (this.#socket === 'unused') return NEVER;
    return this.#socket === 'up' ? ORDERS_POLL_BESIDE_SOCKET_MS : ORDERS_POLL_MS;
  }

  async #readPlace(): Promise<number> {
    if (!this.#feed.state.sale?.waitlist) return NEVER;
    const before = this.state.place;
    const place = await this.#client.place(this.#feed.saleId, this.#call);
    // A join or a leave that was answered meanwhile is newer.
    if (this.state.place === before) this.#keepPlace(place);
    if (!isWaiting(this.state.place)) return NEVER;
    const early = this.state.place.status === 'ENTERED' && this.#feed.state.sale?.draw?.stage === 'open';
    return early && this.#feed.state.phase !== 'ended' ? ENTRY_POLL_MS : PLACE_POLL_MS;
  }

  /** Pushes and answers overtake each other, so the higher version stands. */
  #keepOrders(heard: readonly Order[]): void {
    const byId = new Map(this.state.orders.map((order) => [order.id, order]));
    const news = heard.filter((order) => order.version > (byId.get(order.id)?.version ?? 0));
    if (news.length === 0) return;
    for (const order of news) byId.set(order.id, order);
    this.set({ orders: [...byId.values()].sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt)) });
    this.#listen();
    if (isWaiting(this.state.place) && byId.has(this.state.place.id)) this.#refresh.place();
  }

  #keepPlace(place: Place | null): void {
    this.set({ place });
    if (isWaiting(place)) this.#listen();
    if (place?.status === 'SERVED' && !this.state.orders.some(({ id }) => id === place.id)) this.#refresh.orders();
  }

  /** Most of a crowd wins nothing, so only a buyer with something to hear opens a socket. */
  #listen(): void {
    if (this.#socket !== 'unused') return;
    this.#socket = 'down';
    const turn = (to: 'up' | 'down') => (): void => {
      if (this.#socket !== to) this.#refresh.orders();
      this.#socket = to;
    };
    this.#client.watch(
      this.#feed.saleId,
      {
        onReady: turn('up'),
        onDown: turn('down'),
        onResult: (result) => result.status === 'SUCCESS' && this.#keepOrders([result.order]),
      },
      this.#stop.signal,
    );
    // Starts the polling that stands in for a socket that never comes up.
    setTimeout(() => this.#socket === 'down' && this.#refresh.orders(), jittered(ORDERS_POLL_MS));
  }
}
