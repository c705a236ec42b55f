import type { Refusal } from './commands.ts';
import { type Definition, opensAt, type Sale, taken } from './model.ts';
import type { WorkingState } from './working-state.ts';

/** Refuses an edit that would be unfair to a buyer. */
export function checkEdit(working: WorkingState, sale: Sale, { terms, items }: Definition): Refusal | undefined {
  const current = working.items();
  // A draft was never on offer, whatever its start says, and nor was a sale that was ended before its start.
  const offered =
    sale.terms.visibility !== 'draft' && !sale.earlyEnd?.calledOff && working.now >= opensAt(sale.terms, true);
  const opened = offered || working.line.waiting > 0 || current.some((item) => item.orders > 0);
  const fixed = (field: string): Refusal => ({
    refused: 'edit_refused',
    field,
    detail: `${field} cannot change once the sale has opened, because buyers have acted on it.`,
  });
  if (opened && terms.currency !== sale.terms.currency) return fixed('currency');
  if (opened && terms.startsAt !== sale.terms.startsAt) return fixed('startsAt');
  if (opened && opensAt(terms, true) !== opensAt(sale.terms, true)) return fixed('presale.startsAt');
  if (opened && terms.mode !== sale.terms.mode) return fixed('mode');
  if (opened && terms.drawAt !== sale.terms.drawAt) return fixed('drawAt');
  if (opened && terms.visibility === 'draft' && sale.terms.visibility !== 'draft') {
    const detail = 'An opened sale cannot become a draft, which would hide it from its buyers. Pause it or end it.';
    return { refused: 'edit_refused', field: 'visibility', detail };
  }

  for (const [index, next] of items.entries()) {
    const item = working.item(next.sku);
    if (item === undefined) continue;
    if (opened && next.price !== item.terms.price) return fixed(`items[${index}].price`);
    const held = taken(item) + item.allotted;
    if (next.stock < held) {
      const field = `items[${index}].stock`;
      const detail = `${field} is ${next.stock}, but ${held} units of ${JSON.stringify(next.sku)} are taken.`;
      return { refused: 'stock_below_held', field, detail };
    }
  }

  const kept = new Set(items.map((item) => item.sku));
  const dropped = current.find((item) => item.orders > 0 && !kept.has(item.terms.sku));
  if (dropped === undefined) return checkLine(working, sale, { terms, items });
  const detail = `${JSON.stringify(dropped.terms.sku)} has orders and cannot be removed. Lower its stock to ${taken(dropped)}.`;
  return { refused: 'edit_refused', field: 'items', detail };
}

/** Refuses an edit that would be unfair to the buyers in line. */
function checkLine(working: WorkingState, sale: Sale, { terms, items }: Definition): Refusal | undefined {
  const refuse = (field: string | undefined, detail: string): Refusal => ({ refused: 'edit_refused', field, detail });
  if (sale.draw?.stage === 'closed') return refuse(undefined, 'The sale is being drawn. Edit it in a moment.');
  if (working.line.waiting === 0) return undefined;
  if (!terms.waitlist && terms.mode !== 'draw') return refuse('waitlist', 'Buyers are waiting in the line.');

  const next = new Map(items.map((item) => [item.sku, item]));
  for (const item of working.items()) {
    if (item.wanted === 0) continue;
    const name = JSON.stringify(item.terms.sku);
    const edited = next.get(item.terms.sku);
    if (edited === undefined) return refuse('items', `Buyers are in line for ${name}. Lower its stock instead.`);
    const limit = (saleLimit: number, own = Number.POSITIVE_INFINITY): number => Math.min(saleLimit, own);
    const lowered =
      limit(terms.limitPerBuyer, edited.limitPerBuyer) < limit(sale.terms.limitPerBuyer, item.terms.limitPerBuyer);
    if (lowered && (sale.draw?.stage === 'open' || item.allotted > 0)) {
      return refuse(
        'limitPerBuyer',
        `The limit on ${name} cannot be lowered until the draw's winners have their orders.`,
      );
    }
  }
  return undefined;
}
