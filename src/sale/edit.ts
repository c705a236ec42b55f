import type { Define, End, Outcome, Refusal, Switch } from './commands.ts';
import type { Draft } from './draft.ts';
import { checkEdit } from './fair-edit.ts';
import { type Draw, NO_CLAIMS, type Sale, taken } from './model.ts';

export function define(draft: Draft, command: Define): Outcome<Define> {
  const { definition } = command;
  const sale = draft.sale;
  const refusal = checkExpected(sale, command) ?? (sale && checkEdit(draft, sale, definition));
  if (refusal) return refusal;

  const { terms, items } = definition;
  const before = draft.items();
  const listed = before.toSorted((a, b) => a.position - b.position).map((item) => item.terms);
  if (sale !== undefined && same(sale.terms, terms) && same(listed, items)) return { created: false };

  const draw = terms.mode === 'draw' ? (sale?.draw ?? newDraw(command)) : undefined;
  const revision = (sale?.revision ?? 0) + 1;
  draft.changes.sale = { id: command.saleId, revision, paused: sale?.paused ?? false, terms, draw };
  // A faster pace does not wait out the gap that the slower one left.
  const faster = (terms.ordersPerMinute ?? Infinity) > (sale?.terms.ordersPerMinute ?? Infinity);
  if (faster && draft.line.nextAt > draft.now) draft.putLine({ nextAt: draft.now });
  const skus = new Set(items.map((item) => item.sku));
  for (const item of before) if (!skus.has(item.terms.sku)) draft.changes.items.set(item.terms.sku, null);
  items.forEach((itemTerms, position) => {
    const item = draft.item(itemTerms.sku);
    // An item that is wanted is offered again whatever changed: a higher limit or a later end may let a place fit.
    if (item?.wanted === 0 && item.position === position && same(item.terms, itemTerms)) return;
    const counts = item ?? { unpaid: 0, paid: 0, writtenOff: 0, orders: 0, ...NO_CLAIMS };
    const available = itemTerms.stock - taken(item);
    draft.offerItem(
      { ...counts, terms: itemTerms, position, available },
      Math.max(available - (item?.available ?? 0), 0),
    );
  });
  return { created: sale === undefined };
}

function newDraw({ seed }: Define): Draw {
  if (seed === undefined) throw new Error('a draw was defined without a seed');
  return { stage: 'open', ...seed };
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

function checkExpected(sale: Sale | undefined, { expect }: Define): Refusal | undefined {
  if (expect === undefined) return undefined;
  const met =
    sale === undefined ? expect === 'none' : expect === 'any' || (expect !== 'none' && expect.includes(sale.revision));
  if (met) return undefined;
  const detail = sale === undefined ? 'The sale does not exist.' : `The sale exists, at revision ${sale.revision}.`;
  return { refused: 'precondition_failed', detail };
}
