// Serving the line, and the stages of a draw. The scheduler sends these commands.
import { allowanceOf, placeOrder } from '../buy.ts';
import type { CloseDraw, FinishDraw, Outcome, Serve } from '../commands.ts';
import { changesNothing, type Draft } from '../draft.ts';
import { type Item, NO_CLAIMS, onSale, type Sale } from '../model.ts';
import { takeOut } from './join.ts';
import { closesAt, type Place } from './place.ts';

/** A paced line that is later than this has been idle, and starts afresh rather than catch up in a burst. */
const CATCH_UP_MS = 1_000;

/** One bounded step of a pass over the line. `more` says that another step can follow at once. */
export function serve(draft: Draft, sale: Sale, command: Serve): Outcome<Serve> {
  const { stretch, now } = draft;
  if (!draft.line.serving || sale.paused) return { more: false };
  // The stretch was chosen for the state as it was loaded.
  if (stretch === undefined || !changesNothing(draft.changes)) return { more: true };
  if (!keepRecalled(draft, command)) return { more: true };

  const { endsAt, ordersPerMinute } = sale.terms;
  const spacingMs = ordersPerMinute === undefined ? 0 : 60_000 / ordersPerMinute;
  let { cursor, nextAt } = draft.line;
  if (now - nextAt > CATCH_UP_MS) nextAt = now;
  for (const place of stretch.places) {
    const item = choose(draft, sale, place, now < endsAt);
    if (item !== undefined) {
      if (nextAt > now) {
        if (cursor > draft.line.cursor || nextAt !== draft.line.nextAt) draft.putLine({ cursor, nextAt });
        return { more: false };
      }
      fulfil(draft, sale, place, item);
      nextAt += spacingMs;
    } else if (place.won !== null) {
      draft.putLine({ nextAt });
      forfeit(draft, place, place.won);
      return { more: true };
    }
    cursor = place.turn ?? cursor;
  }

  const claimed = draft.items().filter((item) => item.kept > 0);
  const more = stretch.upTo < draft.line.lastTurn && claimed.some((item) => now < endsAt || item.allotted > 0);
  // At the end of a pass, what nobody in line could take goes back on sale.
  if (!more) for (const item of claimed) draft.putItem({ ...item, ...NO_CLAIMS, wanted: item.wanted });
  draft.putLine({ serving: more, cursor: more ? stretch.upTo : 0, nextAt });
  return { more };
}

/** Keeps the recalled units that the gate has not reserved. False if the gate must be read again. */
function keepRecalled(draft: Draft, { reading }: Serve): boolean {
  const recalled = draft.items().filter((item) => item.recalled > 0);
  if (recalled.length === 0) return true;
  if (reading === undefined) return false;
  const reservedOf = (item: Item): number | undefined =>
    reading === 'no gate' ? 0 : reading.reserved.get(item.terms.sku);
  if (reading !== 'no gate') {
    if (reading.recalls < draft.line.lastRecall) return false;
    // A reservation that has ended since would count against the line. That matters only if the line goes short.
    const short = recalled.some((item) => (reservedOf(item) ?? 0) > onSale(item));
    if (short && reading.recalls !== draft.line.recalls) return false;
  }
  for (const item of recalled) {
    const free = Math.max(item.available - item.kept - (reservedOf(item) ?? item.available), 0);
    draft.putItem({ ...item, kept: item.kept + Math.min(item.recalled, free), recalled: 0 });
  }
  return true;
}

/** The item that a place gets now, if any. After the end only the draw's winners get one. */
function choose(draft: Draft, { terms }: Sale, place: Place, open: boolean): Item | undefined {
  const holding = draft.holding(place.buyerId);
  for (const sku of place.won !== null ? [place.won] : open ? place.skus : []) {
    const item = draft.item(sku);
    if (item === undefined || place.quantity > allowanceOf(terms, item, holding)) continue;
    if (place.won !== null || place.quantity <= item.kept - item.allotted) return item;
  }
  return undefined;
}

/** A winner who has meanwhile bought up to the limit waits on like any other, and the units are offered from the front. */
function forfeit(draft: Draft, place: Place, sku: string): void {
  const item = draft.item(sku);
  draft.changes.places.set(place.buyerId, { ...place, won: null });
  if (item) draft.offerItem({ ...item, allotted: item.allotted - place.quantity }, 0);
}

function fulfil(draft: Draft, sale: Sale, place: Place, item: Item): void {
  const { id, buyerId, quantity, channel, trace } = place;
  draft.putItem({ ...item, kept: item.kept - quantity });
  placeOrder(draft, sale, item, { id, buyerId, sku: item.terms.sku, quantity, channel, trace });
  takeOut(draft, place, 'SERVED');
}

export function closeDraw(draft: Draft, sale: Sale): Outcome<CloseDraw> {
  const { draw } = sale;
  if (draw && draft.now >= (closesAt(sale) ?? Number.POSITIVE_INFINITY)) {
    draft.changes.sale = { ...sale, revision: sale.revision + 1, draw: { ...draw, stage: 'closed' } };
  }
  return { more: draft.sale?.draw?.stage === 'closed' };
}

/** Every place has been given its turn. The winners' units are set aside, and the serving begins. */
export function finishDraw(draft: Draft, sale: Sale, { allotted }: FinishDraw): Outcome<FinishDraw> {
  if (sale.draw?.stage !== 'closed') return { more: true };
  draft.changes.sale = { ...sale, revision: sale.revision + 1, draw: { ...sale.draw, stage: 'drawn' } };
  for (const item of draft.items()) {
    const units = allotted.get(item.terms.sku) ?? 0;
    if (units > 0) draft.putItem({ ...item, kept: units, allotted: units });
  }
  draft.putLine({ lastTurn: draft.line.waiting, serving: true, cursor: 0 });
  return { more: true };
}
