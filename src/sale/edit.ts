import type { Define, End, Outcome, Refusal, Switch } from './commands.ts';
import type { Draft } from './draft.ts';
import { type Definition, type Item, opensAt, type Sale } from './model.ts';

export function define(draft: Draft, command: Define): Outcome<Define> {
  const { definition } = command;
  const sale = draft.sale;
  const refusal = checkExpected(sale, command) ?? (sale && checkEdit(draft, sale, definition));
  if (refusal) return refusal;

  let changed = sale === undefined || !same(sale.terms, definition.terms);
  const skus = new Set(definition.items.map((item) => item.sku));
  for (const { terms } of draft.items()) {
    if (skus.has(terms.sku)) continue;
    draft.changes.items.set(terms.sku, null);
    changed = true;
  }
  definition.items.forEach((terms, position) => {
    const item = draft.item(terms.sku);
    if (item !== undefined && item.position === position && same(item.terms, terms)) return;
    const counts = item ?? { unpaid: 0, paid: 0, writtenOff: 0, orders: 0 };
    draft.changes.items.set(terms.sku, { ...counts, terms, position, available: terms.stock - taken(item) });
    changed = true;
  });
  if (changed) {
    const revision = (sale?.revision ?? 0) + 1;
    draft.changes.sale = { id: command.saleId, revision, paused: sale?.paused ?? false, terms: definition.terms };
  }
  return { created: sale === undefined };
}

export function flipSwitch(draft: Draft, sale: Sale, { paused }: Switch): Outcome<Switch> {
  if (sale.paused !== paused) draft.changes.sale = { ...sale, paused, revision: sale.revision + 1 };
  return { created: false };
}

export function endNow(draft: Draft, sale: Sale): Outcome<End> {
  const { terms } = sale;
  if (draft.now < terms.endsAt) {
    // A sale that never opened keeps a start before its end, so that its definition can be put again.
    const startsAt = Math.min(terms.startsAt, draft.now - 1);
    const presale = terms.presale && { ...terms.presale, startsAt: Math.min(terms.presale.startsAt, startsAt - 1) };
    const ended = { ...terms, startsAt, endsAt: draft.now, presale };
    draft.changes.sale = { ...sale, revision: sale.revision + 1, terms: ended };
  }
  return { created: false };
}

// Definitions are built field by field in one place, so equal ones have their keys in the same order.
function same(a: object, b: object): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function taken(item: Item | undefined): number {
  return item === undefined ? 0 : item.unpaid + item.paid + item.writtenOff;
}

function checkExpected(sale: Sale | undefined, { expect }: Define): Refusal | undefined {
  if (expect === undefined) return undefined;
  const met =
    sale === undefined ? expect === 'none' : expect === 'any' || (expect !== 'none' && expect.includes(sale.revision));
  if (met) return undefined;
  const detail = sale === undefined ? 'The sale does not exist.' : `The sale exists, at revision ${sale.revision}.`;
  return { refused: 'precondition_failed', detail };
}

/** Refuses an edit that would wrong a buyer. */
function checkEdit(draft: Draft, sale: Sale, { terms, items }: Definition): Refusal | undefined {
  const current = draft.items();
  // A draft was never on offer, whatever its start says.
  const offered = sale.terms.visibility !== 'draft' && draft.now >= opensAt(sale.terms, true);
  const opened = offered || current.some((item) => item.orders > 0);
  const fixed = (field: string): Refusal => ({
    refused: 'edit_refused',
    field,
    detail: `${field} cannot change once the sale has opened, because buyers have acted on it.`,
  });
  if (opened && terms.currency !== sale.terms.currency) return fixed('currency');
  if (opened && terms.startsAt !== sale.terms.startsAt) return fixed('startsAt');
  if (opened && opensAt(terms, true) !== opensAt(sale.terms, true)) return fixed('presale.startsAt');
  if (opened && terms.visibility === 'draft' && sale.terms.visibility !== 'draft') {
    const detail = 'An opened sale cannot become a draft, which would hide it from its buyers. Pause it or end it.';
    return { refused: 'edit_refused', field: 'visibility', detail };
  }

  for (const [index, next] of items.entries()) {
    const item = draft.item(next.sku);
    if (item === undefined) continue;
    if (opened && next.price !== item.terms.price) return fixed(`items[${index}].price`);
    if (next.stock < taken(item)) {
      const field = `items[${index}].stock`;
      const detail = `${field} is ${next.stock}, but ${taken(item)} units of ${JSON.stringify(next.sku)} are taken.`;
      return { refused: 'stock_below_held', field, detail };
    }
  }

  const kept = new Set(items.map((item) => item.sku));
  const dropped = current.find((item) => item.orders > 0 && !kept.has(item.terms.sku));
  if (dropped === undefined) return undefined;
  const detail = `${JSON.stringify(dropped.terms.sku)} has orders and cannot be removed. Lower its stock to ${taken(dropped)}.`;
  return { refused: 'edit_refused', field: 'items', detail };
}
