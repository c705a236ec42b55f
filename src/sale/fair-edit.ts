import type { Define, Refusal } from './commands.ts';
import { labelOf, nameOf, poolName, stockOf } from './counters.ts';
import { closesAt, mustClose } from './line/place.ts';
import { type Counter, type Definition, type Item, opensAt, type Sale, taken } from './model.ts';
import { itemOpensAt, slotOf } from './slots.ts';
import type { WorkingState } from './working-state.ts';

/** Refuses an edit that would be unfair to a buyer. A term is fixed only once a buyer has acted on it. */
export function checkEdit(working: WorkingState, sale: Sale, command: Define): Refusal | undefined {
  const { definition, pending, roomAdmits } = command;
  if (mustClose(sale, working.line, working.now)) {
    return { refused: 'busy', detail: "The sale's line is still being closed. Send the same edit again." };
  }
  const { terms, items, pools = [] } = definition;
  const current = working.items();
  const reserved = new Set(pending);
  const actedOn = (item: Item): boolean => item.orders > 0 || item.wanted > 0 || reserved.has(item.terms.sku);
  const hadEntrants = sale.draw?.stage === 'drawn' && working.line.lastTurn > 0;
  const acted = hadEntrants || current.some(actedOn);
  const fixed = (field: string, what = 'in this sale'): Refusal => ({
    refused: 'edit_refused',
    field,
    detail: `${field} cannot change, because a buyer has ordered or joined the line ${what}.`,
  });
  if (acted && terms.currency !== sale.terms.currency) return fixed('currency');
  if (acted && terms.startsAt !== sale.terms.startsAt) return fixed('startsAt');
  if (roomAdmits && terms.startsAt !== sale.terms.startsAt) {
    const detail = 'startsAt cannot change, because the waiting room has admitted buyers. Pause the sale instead.';
    return { refused: 'edit_refused', field: 'startsAt', detail };
  }
  if (acted && opensAt(terms, true) !== opensAt(sale.terms, true)) return fixed('presale.startsAt');
  if (acted && terms.mode !== sale.terms.mode) return fixed('mode');
  if (acted && terms.drawAt !== sale.terms.drawAt) return fixed('drawAt');
  // Entries that opened again after the review could be the shop's own, and nobody else would know to come back.
  const entriesClosed = working.now >= (sale.terms.entriesCloseAt ?? sale.terms.drawAt ?? Infinity);
  if (acted && entriesClosed && terms.entriesCloseAt !== sale.terms.entriesCloseAt) return fixed('entriesCloseAt');
  if (acted && terms.beacon !== sale.terms.beacon) return fixed('beacon');
  if (acted && terms.requirePayment !== sale.terms.requirePayment) return fixed('requirePayment');
  if (acted && !sameNames(terms.limitBy, sale.terms.limitBy)) return fixed('limitBy');
  if (acted && terms.visibility === 'draft' && sale.terms.visibility !== 'draft') {
    const detail = 'A sale that has buyers cannot become a draft, which would hide it from them. Pause it or end it.';
    return { refused: 'edit_refused', field: 'visibility', detail };
  }

  for (const [index, next] of items.entries()) {
    const item = working.item(next.sku);
    if (item === undefined) continue;
    if (actedOn(item) && next.price !== item.terms.price) return fixed(`items[${index}].price`, 'for this item');
    if (actedOn(item) && !sameNames(next.pools, item.terms.pools))
      return fixed(`items[${index}].pools`, 'for this item');
    if (item.wanted > 0 && next.requires) {
      const detail = `Buyers are in line for ${JSON.stringify(next.sku)} alone, so it cannot require another item.`;
      return { refused: 'edit_refused', field: `items[${index}].requires`, detail };
    }
    if (item.wanted > 0 && next.codeOnly && !item.terms.codeOnly) {
      const detail = `Buyers joined the line for ${JSON.stringify(next.sku)} without a code, so it cannot become codeOnly.`;
      return { refused: 'edit_refused', field: `items[${index}].codeOnly`, detail };
    }
    const slot = slotOf(terms, next);
    if (slot && actedOn(item) && slot.id === item.terms.slot && slot.startsAt !== slotOf(sale.terms, next)?.startsAt) {
      return fixed(`slots[${terms.slots?.indexOf(slot)}].startsAt`, 'in this slot');
    }
    if (item.wanted > 0 && next.slot !== item.terms.slot && itemOpensAt(terms, next, true) > working.now) {
      const detail = `Buyers are in line for ${JSON.stringify(next.sku)}, so it cannot move to a slot that has not started.`;
      return { refused: 'edit_refused', field: `items[${index}].slot`, detail };
    }
    const short = checkHeld(item, stockOf(next), `items[${index}].stock`);
    if (short) return short;
  }
  for (const [index, next] of pools.entries()) {
    const pool = working.counter(poolName(next.id));
    const short = pool && checkHeld(pool, next.stock, `pools[${index}].stock`);
    if (short) return short;
  }

  const kept = new Set(items.map((item) => item.sku));
  const dropped = current.find((item) => item.orders > 0 && !kept.has(item.terms.sku));
  if (dropped === undefined) return checkLine(working, sale, { terms, items });
  const detail = `${JSON.stringify(dropped.terms.sku)} has orders and cannot be removed. Lower its stock to ${taken(dropped)}.`;
  return { refused: 'edit_refused', field: 'items', detail };
}

function sameNames(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.length === b.length && a.every((name) => b.includes(name));
}

function checkHeld(counter: Counter, stock: number, field: string): Refusal | undefined {
  const held = taken(counter) + counter.allotted;
  if (stock >= held) return undefined;
  const detail = `${field} is ${stock}, but ${held} units of ${labelOf(nameOf(counter))} are taken.`;
  return { refused: 'stock_below_held', field, detail };
}

/** Refuses an edit that would be unfair to the buyers in line. */
function checkLine(working: WorkingState, sale: Sale, { terms, items }: Definition): Refusal | undefined {
  const refuse = (field: string | undefined, detail: string): Refusal => ({ refused: 'edit_refused', field, detail });
  // If the scheduler is late, the round may be known already. An edit of the stock could then choose the winners.
  const due = sale.draw?.beacon && working.line.waiting > 0 && working.now >= (closesAt(sale) ?? Infinity);
  if (sale.draw?.stage === 'closed' || due) return refuse(undefined, 'The sale is being drawn. Edit it in a moment.');
  if (working.line.waiting === 0) return undefined;
  if (!terms.waitlist && terms.mode !== 'draw') return refuse('waitlist', 'Buyers are waiting in the line.');

  const next = new Map(items.map((item) => [item.sku, item]));
  for (const item of working.items()) {
    if (item.wanted === 0) continue;
    const name = JSON.stringify(item.terms.sku);
    const edited = next.get(item.terms.sku);
    if (edited === undefined) return refuse('items', `Buyers are in line for ${name}. Lower its stock instead.`);
    const limit = (saleLimit: number, own = Number.POSITIVE_INFINITY): number => Math.min(saleLimit, own);
    const after = limit(terms.limitPerBuyer, edited.limitPerBuyer);
    const lowered = after < limit(sale.terms.limitPerBuyer, item.terms.limitPerBuyer);
    // Before the draw nobody holds a unit, so a limit that every entry fits under takes nothing away.
    const tooLow = sale.draw?.stage === 'open' && after < (working.line.largestQuantity ?? Number.POSITIVE_INFINITY);
    if (lowered && (tooLow || item.allotted > 0)) {
      return refuse(
        'limitPerBuyer',
        `The limit on ${name} cannot be lowered until the draw's winners have their orders.`,
      );
    }
  }
  return undefined;
}
