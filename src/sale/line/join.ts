// Joining the line, leaving it, and being removed from it.
import { CLOSED } from '../buy.ts';
import type { Join, Leave, Outcome, Refusal, Removal, Remove } from '../commands.ts';
import { leastOf, stockOf } from '../counters.ts';
import { checkLimits, lacksPersons } from '../fit.ts';
import { LIMITS } from '../limits.ts';
import { awaitsDraw, type Counter, type Item, lineEndOf, type Sale, saleState } from '../model.ts';
import { itemState, lastSlotEndOf } from '../slots.ts';
import type { WorkingState } from '../working-state.ts';
import { nothingFreed, offer, wouldClaimMore } from './offer.ts';
import { closesAt, earliestEnd, FROM_THE_FRONT, type Place, type PlaceRequest } from './place.ts';

export function join(working: WorkingState, sale: Sale, command: Join): Outcome<Join> {
  const { placeRequest } = command;
  const known = working.place(placeRequest.buyerId);
  const ofPersons = (placeRequest.persons ?? []).flatMap((person) => working.placeOfPerson(person) ?? []);
  if ([known, ...ofPersons].some((place) => place?.status === 'REMOVED')) return { refused: 'removed' };
  // A place whose slots have ended does not keep its buyer out of the next slot's line, even before it is closed.
  const outlived = known?.status === 'WAITING' && working.now >= slotsEndOf(working, sale, known);
  const inLine = known?.status === 'WAITING' && !outlived;
  // A join that is sent again finds its place, even if that has become an order meanwhile.
  const standing = inLine || (known && isFresh(working, sale, known.id));
  if (known && standing && sameChoice(known, placeRequest)) return { place: known };
  if (inLine) return { refused: 'already_in_line' };

  const items = placeRequest.skus.flatMap((sku) => working.item(sku) ?? []);
  const refusal =
    checkOpen(working, sale, command) ??
    checkPersons(sale, placeRequest, ofPersons, known) ??
    checkChoice(working, sale, command, items);
  if (refusal) return refusal;

  if (outlived) takeOut(working, known, 'CLOSED');
  if (working.line.waiting === 0) working.putLine({ slotEndsAt: undefined, closed: undefined });
  const { waiting, lastTurn, largestQuantity: before } = working.line;
  const turn = awaitsDraw(sale) ? null : lastTurn + 1;
  const place: Place = { ...placeRequest, status: 'WAITING', joinedAt: working.now, turn, drawn: null, won: null };
  working.putPlace(place);
  working.changes.news.push({ type: 'place.joined', place });
  for (const person of place.persons ?? []) working.changes.placeHolders.set(person, place.buyerId);
  const largestQuantity = waiting === 0 ? place.quantity : before && Math.max(before, place.quantity);
  const slotEndsAt = earliestEnd([working.line.slotEndsAt, slotsEndOf(working, sale, place)]);
  working.putLine({ waiting: waiting + 1, lastTurn: turn ?? lastTurn, largestQuantity, slotEndsAt });
  for (const counter of countersWantedBy(working, place)) {
    working.putCounter({ ...counter, wanted: counter.wanted + place.quantity });
  }
  for (const sku of awaitsDraw(sale) ? [] : place.skus) {
    // Units on sale may fit this place, alone or with those that the line has already.
    const counters = working.countersOf(sku);
    const claimed = counters.some(({ kept, recalled }) => kept + recalled > 0);
    const mayFit = claimed
      ? wouldClaimMore(working, sale, nothingFreed(counters))
      : leastOf(counters) >= place.quantity;
    if (mayFit) offer(working, nothingFreed(counters));
  }
  return { place, position: turn === null ? undefined : waiting + 1 };
}

/** A place gets only one of its items, so a pool that several of them share is wanted once. */
function countersWantedBy(working: WorkingState, { skus }: Place): Set<Counter> {
  return new Set(skus.flatMap((sku) => working.countersOf(sku)));
}

/** A person has one place, whichever account took it. `own` is the place that this one would replace. */
function checkPersons(sale: Sale, request: PlaceRequest, places: Place[], own: Place | undefined): Refusal | undefined {
  if (lacksPersons(sale.terms, request)) return { refused: 'busy' };
  if (places.every((place) => place === own || place.status !== 'WAITING')) return undefined;
  const detail = 'This person has a place in this line already, under another account.';
  return { refused: 'limit_reached', allowance: 0, limit: 'person', detail };
}

export function slotsEndOf(working: WorkingState, { terms }: Sale, { skus }: Place): number {
  const items = skus.map((sku) => working.item(sku)?.terms);
  return lastSlotEndOf(terms, items);
}

/** An order that needs no payment is never unpaid, so it counts as fresh for the length of the payment window. */
function isFresh(working: WorkingState, { terms }: Sale, orderId: string): boolean {
  const order = working.result(orderId);
  if (order?.status === 'PAID') return terms.requirePayment === false && working.now < order.payBy;
  return order?.status === 'UNPAID';
}

function sameChoice(a: PlaceRequest, b: PlaceRequest): boolean {
  return a.quantity === b.quantity && a.skus.join('\n') === b.skus.join('\n');
}

/** From the draw's time until it is drawn, its list does not change. */
function frozen(working: WorkingState, sale: Sale): boolean {
  return sale.draw?.stage === 'closed' || working.now >= (closesAt(sale) ?? Number.POSITIVE_INFINITY);
}

function checkOpen(working: WorkingState, sale: Sale, { veto, early }: Join): Refusal | undefined {
  if (sale.terms.visibility === 'draft') return { refused: 'unknown_sale' };
  if (!sale.terms.waitlist && sale.draw === undefined) return { refused: 'no_line' };
  if (veto !== undefined) return { refused: veto };
  const state = saleState(sale, working.now, early);
  if (state !== 'OPEN') return { refused: CLOSED[state] };
  const inReview = awaitsDraw(sale) && working.now >= (sale.terms.entriesCloseAt ?? Number.POSITIVE_INFINITY);
  if (inReview || frozen(working, sale)) return { refused: 'drawing' };
  if (working.now >= lineEndOf(sale)) {
    return { refused: 'no_line', detail: 'The line has closed. What is left is sold first come, first served.' };
  }
  return working.line.waiting >= LIMITS.placesPerLine ? { refused: 'line_full' } : undefined;
}

function checkChoice(
  working: WorkingState,
  sale: Sale,
  { placeRequest, soldOutAtGate, early }: Join,
  items: Item[],
): Refusal | undefined {
  const unknown = placeRequest.skus.findIndex((sku) => working.item(sku) === undefined);
  if (unknown >= 0) return { refused: 'unknown_item', field: `skus[${unknown}]` };
  for (const [index, item] of items.entries()) {
    const state = itemState(sale, item.terms, working.now, early);
    if (state !== 'OPEN') return { refused: CLOSED[state], field: `skus[${index}]` };
  }
  const addOn = items.findIndex((item) => item.terms.requires);
  if (addOn >= 0) {
    const detail = 'This item is sold only with another, and a place in line is for one item.';
    return { refused: 'requires_item', field: `skus[${addOn}]`, sku: placeRequest.skus[addOn], detail };
  }
  const { skus, quantity } = placeRequest;
  const overLimits = skus.flatMap((sku) => checkLimits(working, sale.terms, placeRequest, [{ sku, quantity }]) ?? []);
  if (overLimits.length > 0) return overLimits.sort((a, b) => a.allowance - b.allowance)[0];
  // An item with no stock at all is waiting for a restock, whose size nobody knows yet.
  const unitsEver = (counter: Counter): number => stockOf(counter.terms) - counter.writtenOff;
  const most = Math.max(...skus.map((sku) => leastOf(working.countersOf(sku), unitsEver)));
  if (most > 0 && quantity > most) {
    const detail = 'The sale does not have that many units of this item, so the place could never be served.';
    return { refused: 'limit_reached', field: 'quantity', allowance: most, limit: 'item', detail };
  }
  const inStock =
    awaitsDraw(sale) || soldOutAtGate ? -1 : skus.findIndex((sku) => leastOf(working.countersOf(sku)) >= quantity);
  return inStock >= 0 ? { refused: 'in_stock', field: `skus[${inStock}]` } : undefined;
}

export function leave(working: WorkingState, sale: Sale, { buyerId }: Leave): Outcome<Leave> {
  const place = working.place(buyerId);
  if (place === undefined) return { refused: 'not_in_line' };
  if (place.status !== 'WAITING') return { place };
  if (frozen(working, sale)) return { refused: 'drawing' };
  return { place: giveUp(working, place, 'LEFT') };
}

/** The place's row stays `REMOVED` for good, which is what keeps its buyer and its persons from joining again. */
export function remove(working: WorkingState, sale: Sale, { buyerIds, reason }: Remove): Outcome<Remove> {
  if (frozen(working, sale)) {
    return { refused: 'drawing', detail: 'The list of this draw is final. Nobody can be removed until it is drawn.' };
  }
  const removal: Removal = { removed: 0, alreadyRemoved: 0, unmatched: [], notWaiting: [] };
  for (const buyerId of new Set(buyerIds)) {
    const place = working.place(buyerId);
    if (place === undefined) removal.unmatched.push(buyerId);
    else if (place.status === 'REMOVED') removal.alreadyRemoved++;
    else if (place.status !== 'WAITING') removal.notWaiting.push(buyerId);
    else {
      giveUp(working, { ...place, reason }, 'REMOVED');
      removal.removed++;
    }
  }
  return removal;
}

/** The units that the place had won go to the front of the line. */
function giveUp(working: WorkingState, place: Place, status: 'LEFT' | 'REMOVED'): Place {
  const out = takeOut(working, place, status);
  if (place.won !== null) {
    working.putLine(FROM_THE_FRONT);
    offer(working, nothingFreed(working.countersOf(place.won)));
  }
  return out;
}

/** Ends a place's wait, and with it its claims. */
export function takeOut(working: WorkingState, place: Place, status: Exclude<Place['status'], 'WAITING'>): Place {
  const won = place.won === null ? [] : working.countersOf(place.won);
  for (const counter of countersWantedBy(working, place)) {
    const allotted = counter.allotted - (won.includes(counter) ? place.quantity : 0);
    working.putCounter({ ...counter, wanted: counter.wanted - place.quantity, allotted });
  }
  const out: Place = { ...place, status, turn: null, won: null };
  working.putPlace(out);
  if (status === 'CLOSED') working.changes.news.push({ type: 'place.closed', place: out });
  if (status === 'REMOVED') working.changes.news.push({ type: 'place.removed', place: out });
  working.putLine({ waiting: working.line.waiting - 1 });
  return out;
}
