import type { Event, EventType } from './entry.ts';
import { EMPTY_LINE, type Line, type PageToClose, type Place, type Stretch, withinBounds } from './line/place.ts';
import { awaitsDraw, type Holding, type Item, movement, NO_HOLDING, type ResultRecord, type Sale } from './model.ts';
import { itemEndOf } from './slots.ts';

/** The part of one sale that a batch of commands needs. */
export interface State {
  sale: Sale | undefined;
  items: ReadonlyMap<string, Item>;
  holdings: ReadonlyMap<string, Holding>;
  results: ReadonlyMap<string, ResultRecord>;
  line?: Line | undefined;
  /** By buyer. */
  places?: ReadonlyMap<string, Place>;
  /** Loaded for a `serve`. */
  stretch?: Stretch | undefined;
  /** Loaded for a `closeLine`. */
  pageToClose?: PageToClose | undefined;
  /** The blocked buyers among those who could get a unit without a purchase. See `unscreenedBuyers`. */
  blocked?: ReadonlySet<string>;
  /** The ledger may not be the one that buyers were answered from. */
  quarantined?: boolean;
}

/** The new values of whatever a batch changed. */
export interface Changes {
  sale: Sale | undefined;
  /** `null` removes the item. */
  items: Map<string, Item | null>;
  holdings: Map<string, Holding>;
  results: Map<string, ResultRecord>;
  events: Event[];
  line: Line | undefined;
  places: Map<string, Place>;
}

export function changesNothing(changes: Changes): boolean {
  return !changes.sale && !changes.line && changes.items.size === 0 && changes.events.length === 0;
}

/** The loaded state plus the batch's changes so far. Each command sees the earlier ones, and nothing loaded is modified. */
export class WorkingState {
  readonly changes: Changes = {
    sale: undefined,
    items: new Map(),
    holdings: new Map(),
    results: new Map(),
    events: [],
    line: undefined,
    places: new Map(),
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

  item(sku: string): Item | undefined {
    const changed = this.changes.items.get(sku);
    return changed === undefined ? this.#state.items.get(sku) : (changed ?? undefined);
  }

  items(): Item[] {
    const skus = new Set([...this.#state.items.keys(), ...this.changes.items.keys()]);
    return [...skus].flatMap((sku) => this.item(sku) ?? []);
  }

  holding(buyerId: string): Holding {
    return this.changes.holdings.get(buyerId) ?? this.#state.holdings.get(buyerId) ?? NO_HOLDING;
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

  isBlocked(buyerId: string): boolean {
    return this.#state.blocked?.has(buyerId) ?? false;
  }

  putLine(change: Partial<Line>): void {
    this.changes.line = { ...this.line, ...change };
  }

  putItem(item: Item): void {
    this.changes.items.set(item.terms.sku, withinBounds(item));
  }

  /**
   * Stores an item of which `freed` more units have just become available, and offers it to the whole line.
   * The freed units were never on sale, and are kept at once. Those on sale already are recalled, since together
   * they may fit a place that neither did.
   */
  offerItem(item: Item, freed: number): void {
    const { sale } = this;
    if (item.wanted === 0 || sale === undefined || awaitsDraw(sale) || this.now >= itemEndOf(sale, item.terms)) {
      // Nobody but a draw's winner can be served now.
      this.putItem({ ...item, kept: item.allotted, recalled: 0 });
      return;
    }
    const offered = withinBounds({ ...item, kept: item.kept + freed, recalled: item.available });
    this.putItem(offered);
    if (offered.kept + offered.recalled === 0) return;
    const recalls = this.line.recalls + 1;
    this.putLine({
      serving: true,
      reoffered: this.#reoffered(item),
      ...(offered.recalled > item.recalled && { recalls, lastRecall: recalls }),
    });
  }

  /** A pass that is under way goes on. If each return restarted it, frequent returns would keep it from the back. */
  #reoffered({ terms: { sku }, kept, allotted }: Item): Line['reoffered'] {
    const { cursor, reoffered } = this.line;
    if (cursor === 0 || reoffered?.some(([each]) => each === sku)) return reoffered;
    return [...(reoffered ?? []), [sku, kept - allotted]];
  }

  /** Stores a result and moves stock and holding to match. No other code moves a unit between orders and the available stock. */
  record<R extends ResultRecord>(type: EventType, result: R, lapses = 0): R {
    const before = this.result(result.id);
    this.changes.results.set(result.id, result);
    const item = this.item(result.sku);
    if (before === undefined && item?.recalled) this.putLine({ recalls: this.line.recalls + 1 });
    const event: Event = { type, result };
    this.changes.events.push(event);
    if (result.status === 'FAILED') return result;

    if (item === undefined) throw new Error(`order ${result.id} names an item that was not loaded`);
    const moved = movement(before, result);
    const held = moved.unpaid + moved.paid;
    const next = {
      ...item,
      available: item.available - held - moved.writtenOff,
      unpaid: item.unpaid + moved.unpaid,
      paid: item.paid + moved.paid,
      writtenOff: item.writtenOff + moved.writtenOff,
      orders: item.orders + (before === undefined ? 1 : 0),
    };
    if (next.available > item.available) {
      event.returned = next.available - item.available;
      this.offerItem(next, event.returned);
    } else this.putItem(next);
    if (held !== 0 || lapses !== 0) this.#hold(result.buyerId, result.sku, held, lapses);
    return result;
  }

  #hold(buyerId: string, sku: string, change: number, lapses: number): void {
    const holding = this.holding(buyerId);
    const units = new Map(holding.units);
    const total = (units.get(sku) ?? 0) + change;
    if (total === 0) units.delete(sku);
    else units.set(sku, total);
    this.changes.holdings.set(buyerId, { units, lapses: holding.lapses + lapses });
  }
}
