// The units that a batch's orders moved, added up from the orders themselves. The guards go by these figures.
import { GuardError } from '../../platform/sql/bulk.ts';
import { counterNames, isItem, movement } from '../../sale/counters.ts';
import { holdersOf } from '../../sale/holders.ts';
import type { Taken } from '../../sale/model.ts';
import { type Changes, keepsHoldings, type State } from '../../sale/working-state.ts';

export const NO_MOVE: Taken = { unpaid: 0, paid: 0, writtenOff: 0 };

export interface Moves {
  unpaid: number;
  byCounter: Map<string, Taken>;
  /** The change in what each holder holds, by SKU. */
  byHolder: Map<string, Map<string, number>>;
}

export function movesOf(state: State, changes: Changes): Moves {
  const moves: Moves = { unpaid: 0, byCounter: new Map(), byHolder: new Map() };
  const bySku = new Map<string, Taken>();
  for (const result of changes.results.values()) {
    if (result.status === 'FAILED') continue;
    for (const move of movement(state.results.get(result.id), result)) {
      addTo(bySku, move.sku, move);
      const held = move.unpaid + move.paid;
      if (held === 0 || !keepsHoldings(state)) continue;
      for (const holder of holdersOf(result)) {
        const units = moves.byHolder.get(holder) ?? new Map<string, number>();
        moves.byHolder.set(holder, units.set(move.sku, (units.get(move.sku) ?? 0) + held));
      }
    }
  }
  for (const [sku, moved] of bySku) {
    moves.unpaid += moved.unpaid;
    // Only an edit gives an item other pools, and only before its first order.
    const item = changes.sale ? changes.counters.get(sku) : state.counters.get(sku);
    if (!item || !isItem(item)) throw new GuardError('an order changed without its item');
    for (const name of counterNames(item.terms)) addTo(moves.byCounter, name, moved);
  }
  const missed =
    [...moves.byCounter.keys()].some((name) => !changes.counters.get(name)) ||
    [...moves.byHolder.keys()].some((holder) => !changes.holdings.has(holder));
  if (missed) throw new GuardError('an order changed without one of its counters or holdings');
  return moves;
}

function addTo(sums: Map<string, Taken>, name: string, moved: Taken): void {
  const sum = sums.get(name) ?? { ...NO_MOVE };
  sum.unpaid += moved.unpaid;
  sum.paid += moved.paid;
  sum.writtenOff += moved.writtenOff;
  sums.set(name, sum);
}
