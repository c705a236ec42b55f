import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { publicSummaryView } from '../api/sale-lists.ts';
import { formatTime } from '../api/strings.ts';
import { publicSaleView } from '../api/views.ts';
import type { Gate } from '../gate/gate.ts';
import { readAvailable, type StockedSale } from '../ledger/sales.ts';
import { Refreshing } from '../platform/refreshing.ts';
import type { Database } from '../platform/sql/database.ts';
import { type SaleState, shownState } from '../sale/model.ts';

/** Reservations change the stock figure without a commit, so it must also expire by time. */
const STOCK_LIFETIME = { freshMs: 250, staleMs: 700 };
/** One body serves all who ask within this long, which is how far off its `serverTime` can be. */
const BODY_MS = 10;
/** A larger body is not copied to put the time in front, so that slow readers all hold the same buffer. */
const COPIED_BYTES = 16 * 1_024;

/** The live setting that pauses every sale. */
export type PauseSetting = { readonly current: { paused: boolean } };

/** A sale's page, ready to send. */
export interface SalePage {
  /** The JSON, in parts that follow each other. */
  body: readonly Buffer[];
  /** A hash of the body without `serverTime`. */
  digest: string;
  /** Since when this process has served this digest. */
  since: number;
  /** The units on sale, for each of the sale's items. */
  onOffer: readonly number[];
}

interface Rendering extends SalePage {
  state: SaleState;
  /** The JSON after its opening brace. */
  rest: Buffer;
  /** The same for the summary, once a list has asked for it. */
  summary?: { rest: Buffer; endedSlots: number };
  at: number;
}

interface CachedPage {
  stock: Refreshing<readonly number[]>;
  /** The head of the sale's journal when the stock was last invalidated. */
  headId: string | undefined;
  rendering?: Rendering;
}

const opening = (now: number): Buffer => Buffer.from(`{"serverTime":"${formatTime(now)}",`);
const afterBrace = (view: object): Buffer => Buffer.from(JSON.stringify(view).slice(1));

/** Sale pages. The details come from the catalog and change rarely; the stock figure is cached apart, and briefly. */
export class SalePages {
  readonly #database: Database;
  readonly #gate: Gate | undefined;
  readonly #settings: PauseSetting;
  // Keyed by the catalog's own object, so a page is dropped when the sale is edited or leaves the catalog.
  readonly #cache = new WeakMap<StockedSale, CachedPage>();
  readonly #heads = new Map<string, string>();

  constructor(database: Database, gate: Gate | undefined, settings: PauseSetting) {
    this.#database = database;
    this.#gate = gate;
    this.#settings = settings;
  }

  noteHead(saleId: string, headId: string): void {
    this.#heads.set(saleId, headId);
  }

  of(sale: StockedSale, now: number): SalePage | Promise<SalePage> {
    return this.#renderingOf(sale, now);
  }

  /** The sale as JSON for a list, in parts that follow each other. */
  async forList(
    sale: StockedSale,
    now: number,
    summary: boolean,
  ): Promise<{ state: SaleState; body: readonly Buffer[] }> {
    const page = await this.#renderingOf(sale, now);
    if (!summary) return page;
    const { state, onOffer } = page;
    const ended = new Set(sale.terms.slots?.filter(({ endsAt }) => now >= endsAt).map(({ id }) => id));
    if (page.summary?.endedSlots !== ended.size) {
      const rest = afterBrace(publicSummaryView(publicSaleView(sale, state, onOffer), ended));
      page.summary = { rest, endedSlots: ended.size };
    }
    return { state, body: [opening(now), page.summary.rest] };
  }

  #renderingOf(sale: StockedSale, now: number): Rendering | Promise<Rendering> {
    const cached = this.#cachedOf(sale);
    const headId = this.#heads.get(sale.id);
    if (cached.headId !== headId) cached.stock.invalidate();
    cached.headId = headId;
    const onOffer = cached.stock.get();
    if (onOffer instanceof Promise) return onOffer.then((figures) => this.#render(cached, sale, figures, now));
    return this.#render(cached, sale, onOffer, now);
  }

  #cachedOf(sale: StockedSale): CachedPage {
    const cached = this.#cache.get(sale) ?? {
      stock: new Refreshing(STOCK_LIFETIME, () => this.#readStock(sale)),
      headId: undefined,
    };
    this.#cache.set(sale, cached);
    return cached;
  }

  async #readStock({ id, items }: StockedSale): Promise<readonly number[]> {
    const skus = items.map((item) => item.terms.sku);
    const atGate = this.#gate?.reachable && (await this.#gate.onOffer(id, skus).catch(() => null));
    if (atGate) return atGate;
    const available = await readAvailable(this.#database, id);
    return skus.map((sku) => available.get(sku) ?? 0);
  }

  #render(cached: CachedPage, sale: StockedSale, onOffer: readonly number[], now: number): Rendering {
    const state = shownState(sale, this.#settings.current.paused, now);
    let page = cached.rendering;
    if (page && page.onOffer !== onOffer && isDeepStrictEqual(page.onOffer, onOffer)) page.onOffer = onOffer;
    if (page?.state !== state || page.onOffer !== onOffer) {
      const rest = afterBrace(publicSaleView(sale, state, onOffer));
      const digest = hash('sha1', rest, 'base64url').slice(0, 16);
      page = { state, onOffer, rest, digest, since: page?.digest === digest ? page.since : now, body: [], at: 0 };
      cached.rendering = page;
    }
    if (Math.abs(now - page.at) >= BODY_MS) {
      const parts = [opening(now), page.rest];
      page.body = page.rest.length > COPIED_BYTES ? parts : [Buffer.concat(parts)];
      page.at = now;
    }
    return page;
  }
}
