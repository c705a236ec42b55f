import { unitsOf } from './basket.ts';
import { counterNames, isItem, isPool, type LineMove, movement, nameOf } from './counters.ts';
import type { Event, EventType } from './entry.ts';
import { holdersOf } from './holders.ts';
import { offer } from './line/offer.ts';
import {
  EMPTY_LINE,
  type Line,
  lotOf,
  type PageToClose,
  type Place,
  type Stretch,
  withinBounds,
} from './line/place.ts';
import {
  type Counter,
  type Holding,
  type Item,
  NO_HOLDING,
  type Pool,
  type RefundRecord,
  type Request,
  type ResultRecord,
  type Sale,
} from './model.ts';
import type { News } from './news.ts';

/** What is known of the last sale that had this id. */
export interface DeletedSale {
  deletedAt: number;
  revision: number;
  /** Some of its rows are still there. */
  beingRemoved: boolean;
}

/** The part of one sale that a batch of commands needs. */
export interface State {
  sale: Sale | undefined;
  /** By name. With an item come its pools, and with a pool that the line wants come all counters that it wants. */
  counters: ReadonlyMap<string, Counter>;
  /** By holder. */
  holdings: ReadonlyMap<string, Holding>;
  results: ReadonlyMap<string, ResultRecord>;
  line?: Line | undefined;
  /** By buyer. */
  places?: ReadonlyMap<string, Place>;
  /** By person: the buyer who last took a place for that person. */
  placeHolders?: ReadonlyMap<string, string>;
  /** Loaded for a `serve`. */
  stretch?: Stretch | undefined;
  /** Loaded for a `closeLine`. */
  pageToClose?: PageToClose | undefined;
  /** The blocked buyers among those who could get a unit without a purchase. See `unscreenedBuyers`. */
  blocked?: ReadonlySet<string>;
  /** The ledger may not be the one that buyers were answered from. */
  quarantined?: boolean;
  /** Loaded for a `define` that finds no sale. */
  deleted?: DeletedSale | undefined;
}

/** Goes by the loaded sale, so that all commands of the batch that archives it are treated alike. */
export function keepsHoldings({ sale }: State): boolean {
  return sale?.archivedAt === undefined;
}

/** The new values of whatever a batch changed. */
export interface Changes {
  sale: Sale | undefined;
  /** `null` removes the counter. */
  counters: Map<string, Counter | null>;
  holdings: Map<string, Holding>;
  results: Map<string, ResultRecord>;
  events: Event[];
  news: News[];
  line: Line | undefined;
  places: Map<string, Place>;
  placeHolders: Map<string, string>;
}

export function changesNothing(changes: Changes): boolean {
  return !changes.sale && !changes.line && changes.counters.size === 0 && changes.events.length === 0;
}

/** The loaded state plus the batch's changes so far. Each command sees the earlier ones, and nothing loaded is modified. */
export class WorkingState {
  readonly changes: Changes = {
    sale: undefined,
    counters: new Map(),
    holdings: new Map(),
    results: new Map(),
    events: [],
    news: [],
    line: undefined,
    places: new Map(),
    placeHolders: new Map(),
  };
  readonly now: number;
  readonly #state: State;

  constructor(state: State, now: number) {
    this.#state = state;
    this.now = now;
  }

  get sale(): Sale | undefined {
    return this.changes.sale ?? this.#state.sale;
  }

  get quarantined(): boolean {
    return this.#state.quarantined === true;
  }

  get deleted(): DeletedSale | undefined {
    return this.#state.deleted;
  }

  counter(name: string): Counter | undefined {
    const changed = this.changes.counters.get(name);
    return changed === undefined ? this.#state.counters.get(name) : (changed ?? undefined);
  }

  counters(): Counter[] {
    const names = new Set([...this.#state.counters.keys(), ...this.changes.counters.keys()]);
    return [...names].flatMap((name) => this.counter(name) ?? []);
  }

  item(sku: string): Item | undefined {
    const counter = this.counter(sku);
    return counter && isItem(counter) ? counter : undefined;
  }

  items(): Item[] {
    return this.counters().filter(isItem);
  }

  pools(): Pool[] {
    return this.counters().filter(isPool);
  }

  /** The counters that an item takes from: its own, and then its pools. The item must exist. */
  countersOf(sku: string): Counter[] {
    const item = this.item(sku);
    if (item === undefined) throw new Error(`the item ${JSON.stringify(sku)} was not loaded`);
    if (item.terms.pools === undefined) return [item];
    return counterNames(item.terms).map((name) => {
      const counter = this.counter(name);
      if (counter === undefined) throw new Error(`a pool of ${JSON.stringify(sku)} was not loaded`);
      return counter;
    });
  }

  /** The counters of those of a request's items that exist. */
  countersAskedBy({ lines }: Request): Counter[] {
    return lines.flatMap(({ sku }) => (this.item(sku) ? this.countersOf(sku) : []));
  }

  holding(holder: string): Holding {
    return this.changes.holdings.get(holder) ?? this.#state.holdings.get(holder) ?? NO_HOLDING;
  }

  result(id: string): ResultRecord | undefined {
    return this.changes.results.get(id) ?? this.#state.results.get(id);
  }

  get line(): Line {
    return this.changes.line ?? this.#state.line ?? EMPTY_LINE;
  }

  get stretch(): Stretch | undefined {
    return this.#state.stretch;
  }

  get pageToClose(): PageToClose | undefined {
    return this.#state.pageToClose;
  }

  place(buyerId: string): Place | undefined {
    return this.changes.places.get(buyerId) ?? this.#state.places?.get(buyerId);
  }

  /** The last place that some account took for this person. */
  placeOfPerson(person: string): Place | undefined {
    const buyerId = this.changes.placeHolders.get(person) ?? this.#state.placeHolders?.get(person);
    const place = buyerId === undefined ? undefined : this.place(buyerId);
    return place?.persons?.includes(person) ? place : undefined;
  }

  isBlocked(buyerId: string): boolean {
    return this.#state.blocked?.has(buyerId) ?? false;
  }

  putPlace(place: Place): void {
    const before = this.place(place.buyerId);
    const hidesLot = before && (before.id !== place.id || before.won !== place.won);
    const lot = hidesLot ? lotOf(before) : undefined;
    this.changes.places.set(place.buyerId, lot ? { ...place, lot } : place);
  }

  putLine(change: Partial<Line>): void {
    this.changes.line = { ...this.line, ...change };
  }

  putCounter(counter: Counter): void {
    this.changes.counters.set(nameOf(counter), withinBounds(counter));
  }

  /** Stores a result and moves stock and holdings to match. No other code moves a unit between orders and the available stock. */
  record<R extends ResultRecord>(type: EventType, result: R, lapses = 0, refund?: RefundRecord): R {
    const before = this.result(result.id);
    this.changes.results.set(result.id, result);
    if (
      before === undefined &&
      this.line.serving &&
      this.countersAskedBy(result).some(({ recalled }) => recalled > 0)
    ) {
      this.putLine({ recalls: this.line.recalls + 1 });
    }
    const event: Event = { type, result };
    if (refund) event.refund = refund;
    this.changes.events.push(event);
    if (result.status === 'FAILED') return result;

    const moves = movement(before, result);
    let freed: Map<string, number> | undefined;
    for (const { sku, unpaid, paid, writtenOff } of moves) {
      const units = unpaid + paid + writtenOff;
      if (units < 0) event.returned = [...(event.returned ?? []), { sku, quantity: -units }];
      const dropped = result.asked !== undefined && unitsOf(result, sku) === 0;
      const lines = before === undefined ? 1 : dropped ? -1 : 0;
      for (const counter of this.countersOf(sku)) {
        this.putCounter({
          ...counter,
          available: counter.available - units,
          unpaid: counter.unpaid + unpaid,
          paid: counter.paid + paid,
          writtenOff: counter.writtenOff + writtenOff,
          orders: counter.orders + lines,
        });
        if (units >= 0 || counter.wanted === 0) continue;
        freed ??= new Map();
        freed.set(nameOf(counter), (freed.get(nameOf(counter)) ?? 0) - units);
      }
    }
    if (freed) offer(this, freed);
    if (keepsHoldings(this.#state) && (lapses !== 0 || moves.some(({ unpaid, paid }) => unpaid + paid !== 0))) {
      for (const holder of holdersOf(result)) this.#hold(holder, moves, lapses);
    }
    return result;
  }

  #hold(holder: string, moves: readonly LineMove[], lapses: number): void {
    const holding = this.holding(holder);
    const units = new Map(holding.units);
    for (const { sku, unpaid, paid } of moves) {
      const total = (units.get(sku) ?? 0) + unpaid + paid;
      if (total === 0) units.delete(sku);
      else units.set(sku, total);
    }
    this.changes.holdings.set(holder, { units, lapses: holding.lapses + lapses });
  }
}
