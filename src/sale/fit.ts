// Whether some lines fit the limits and the stock. gate/lua/admit.lua gives the same answers.
import { atFault } from './basket.ts';
import type { Refusal } from './commands.ts';
import { leastOf } from './counters.ts';
import { type Counter, type Holders, type Holding, type RequestLine, type Terms, unitsHeld } from './model.ts';
import type { WorkingState } from './working-state.ts';

type OverLimit = Refusal & { allowance: number };

/** Every holder must have room for all the lines. The refusal names the tightest limit, and the buyer's own first. */
export function checkLimits(
  working: WorkingState,
  terms: Terms,
  { buyerId, persons }: Holders,
  lines: readonly RequestLine[],
): OverLimit | undefined {
  let tightest = checkHolding(working, terms, working.holding(buyerId), lines);
  for (const person of persons ?? []) {
    const over = checkHolding(working, terms, working.holding(person), lines);
    if (over && over.allowance < (tightest?.allowance ?? Infinity)) tightest = { ...over, limit: 'person' };
  }
  return tightest;
}

/** For an order that exists already. Lapses stop only new orders. */
export function withoutLapseLimit(terms: Terms): Terms {
  return { ...terms, lapsesPerBuyer: Infinity };
}

function checkHolding(
  working: WorkingState,
  terms: Terms,
  holding: Holding,
  lines: readonly RequestLine[],
): OverLimit | undefined {
  const refused = 'limit_reached';
  if (holding.lapses >= terms.lapsesPerBuyer) return { refused, allowance: 0, limit: 'lapses' };
  const inSale = Math.max(terms.limitPerBuyer - unitsHeld(holding), 0);
  let asked = 0;
  for (const { sku, quantity } of lines) {
    asked += quantity;
    const inItem = Math.max((working.item(sku)?.terms.limitPerBuyer ?? Infinity) - (holding.units.get(sku) ?? 0), 0);
    if (quantity > inItem && inItem < inSale)
      return { refused, allowance: inItem, limit: 'item', sku: atFault(lines, sku) };
    if (asked > inSale) return { refused, allowance: inSale, limit: 'sale', sku: atFault(lines, sku) };
  }
  return undefined;
}

/** `unitsIn` says how much of a counter may be taken. Lines that share a pool each get what the earlier ones leave. */
export function checkStock(
  working: WorkingState,
  lines: readonly RequestLine[],
  unitsIn: (counter: Counter) => number,
): Refusal | undefined {
  const asked = lines.length > 1 ? new Map<Counter, number>() : undefined;
  const left = (counter: Counter): number => unitsIn(counter) - (asked?.get(counter) ?? 0);
  for (const { sku, quantity } of lines) {
    const counters = working.countersOf(sku);
    const available = leastOf(counters, left);
    if (quantity > available) return { refused: 'sold_out', available, sku: atFault(lines, sku) };
    if (asked) for (const counter of counters) asked.set(counter, (asked.get(counter) ?? 0) + quantity);
  }
  return undefined;
}

/** A gateway that has not yet heard of a new `limitBy` names too few persons. It will know when the buyer resends. */
export function lacksPersons({ limitBy }: Terms, { persons }: Holders): boolean {
  return (persons?.length ?? 0) < (limitBy?.length ?? 0);
}
