// Joining and leaving the line.
import { allowanceOf, CLOSED } from '../buy.ts';
import type { Join, Leave, Outcome, Refusal } from '../commands.ts';
import type { Draft } from '../draft.ts';
import { LIMITS } from '../limits.ts';
import { awaitsDraw, type Item, onSale, type Sale, saleState } from '../model.ts';
import { closesAt, type Place, type Wish } from './place.ts';

export function join(draft: Draft, sale: Sale, command: Join): Outcome<Join> {
  const { wish } = command;
  const known = draft.place(wish.buyerId);
  // A join that is sent again finds its place, even if that has become an order meanwhile.
  const standing = known?.status === 'WAITING' || (known && draft.result(known.id)?.status === 'UNPAID');
  if (known && standing && sameWish(known, wish)) return { place: known };
  if (known?.status === 'WAITING') return { refused: 'already_in_line' };

  const items = wish.skus.flatMap((sku) => draft.item(sku) ?? []);
  const refusal = checkOpen(draft, sale, command) ?? checkWish(draft, sale, command, items);
  if (refusal) return refusal;

  const { waiting, lastTurn } = draft.line;
  const turn = awaitsDraw(sale) ? null : lastTurn + 1;
  const place: Place = { ...wish, status: 'WAITING', joinedAt: draft.now, turn, drawn: null, won: null };
  draft.changes.places.set(wish.buyerId, place);
  draft.putLine({ waiting: waiting + 1, lastTurn: turn ?? lastTurn });
  for (const item of items) {
    const next = { ...item, wanted: item.wanted + wish.quantity };
    // Units on sale may fit this place, alone or with those that the line has already.
    const claimed = item.kept + item.recalled > 0;
    if (onSale(item) >= (claimed ? 1 : wish.quantity)) draft.offerItem(next, 0);
    else draft.putItem(next);
  }
  return { place, position: turn === null ? undefined : waiting + 1 };
}

function sameWish(a: Wish, b: Wish): boolean {
  return a.quantity === b.quantity && a.skus.join('\n') === b.skus.join('\n');
}

/** From the draw's time until it is drawn, its list does not change. */
function frozen(draft: Draft, sale: Sale): boolean {
  return sale.draw?.stage === 'closed' || draft.now >= (closesAt(sale) ?? Number.POSITIVE_INFINITY);
}

function checkOpen(draft: Draft, sale: Sale, { veto, early }: Join): Refusal | undefined {
  if (sale.terms.visibility === 'draft') return { refused: 'unknown_sale' };
  if (!sale.terms.waitlist && sale.draw === undefined) return { refused: 'no_line' };
  if (veto !== undefined) return { refused: veto };
  const state = saleState(sale, draft.now, early);
  if (state !== 'OPEN') return { refused: CLOSED[state] };
  if (frozen(draft, sale)) return { refused: 'drawing' };
  return draft.line.waiting >= LIMITS.placesPerLine ? { refused: 'line_full' } : undefined;
}

function checkWish(draft: Draft, sale: Sale, { wish, soldOutAtGate }: Join, items: Item[]): Refusal | undefined {
  const unknown = wish.skus.findIndex((sku) => draft.item(sku) === undefined);
  if (unknown >= 0) return { refused: 'unknown_item', field: `skus[${unknown}]` };
  const holding = draft.holding(wish.buyerId);
  const allowance = Math.min(...items.map((item) => allowanceOf(sale.terms, item, holding)));
  if (wish.quantity > allowance) return { refused: 'limit_reached', allowance };
  const inStock = awaitsDraw(sale) || soldOutAtGate ? -1 : items.findIndex((item) => onSale(item) >= wish.quantity);
  return inStock >= 0 ? { refused: 'in_stock', field: `skus[${inStock}]` } : undefined;
}

export function leave(draft: Draft, sale: Sale, { buyerId }: Leave): Outcome<Leave> {
  const place = draft.place(buyerId);
  if (place === undefined) return { refused: 'not_in_line' };
  if (place.status !== 'WAITING') return { place };
  if (frozen(draft, sale)) return { refused: 'drawing' };
  const left = takeOut(draft, place, 'LEFT');
  const won = place.won === null ? undefined : draft.item(place.won);
  if (won) draft.offerItem(won, 0);
  return { place: left };
}

/** Ends a place's wait, and with it its claims. */
export function takeOut(draft: Draft, place: Place, status: 'SERVED' | 'LEFT'): Place {
  for (const sku of place.skus) {
    const item = draft.item(sku);
    if (item === undefined) throw new Error(`place ${place.id} names an item that was not loaded`);
    const allotted = item.allotted - (sku === place.won ? place.quantity : 0);
    draft.putItem({ ...item, wanted: item.wanted - place.quantity, allotted });
  }
  const out: Place = { ...place, status, turn: null, won: null };
  draft.changes.places.set(place.buyerId, out);
  draft.putLine({ waiting: draft.line.waiting - 1 });
  return out;
}
