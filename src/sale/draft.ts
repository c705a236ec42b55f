import type { Event, EventType } from './entry.ts';
import { type Holding, type Item, movement, NO_HOLDING, type ResultRecord, type Sale } from './model.ts';

/** The part of one sale that a batch of commands needs. */
export interface State {
  sale: Sale | undefined;
  items: ReadonlyMap<string, Item>;
  holdings: ReadonlyMap<string, Holding>;
  results: ReadonlyMap<string, ResultRecord>;
}

/** The new values of whatever a batch changed. */
export interface Changes {
  sale: Sale | undefined;
  /** `null` removes the item. */
  items: Map<string, Item | null>;
  holdings: Map<string, Holding>;
  results: Map<string, ResultRecord>;
  events: Event[];
}

export function changesNothing(changes: Changes): boolean {
  return changes.sale === undefined && changes.items.size === 0 && changes.events.length === 0;
}

/** A state with changes laid over it, so that each command sees the ones before it and the state is never touched. */
export class Draft {
  readonly changes: Changes = {
    sale: undefined,
    items: new Map(),
    holdings: new Map(),
    results: new Map(),
    events: [],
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

  /** Stores a result and moves stock and holding to match. No other code moves a unit between orders and the shelf. */
  record<R extends ResultRecord>(type: EventType, result: R, lapses = 0): R {
    const before = this.result(result.id);
    this.changes.results.set(result.id, result);
    this.changes.events.push({ type, result });
    if (result.status === 'FAILED') return result;

    const item = this.item(result.sku);
    if (item === undefined) throw new Error(`order ${result.id} names an item that was not loaded`);
    const moved = movement(before, result);
    const held = moved.unpaid + moved.paid;
    this.changes.items.set(result.sku, {
      ...item,
      available: item.available - held - moved.writtenOff,
      unpaid: item.unpaid + moved.unpaid,
      paid: item.paid + moved.paid,
      writtenOff: item.writtenOff + moved.writtenOff,
      orders: item.orders + (before === undefined ? 1 : 0),
    });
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
