// Serving the line, and the stages of a draw. The scheduler sends these commands.
import { allowanceOf, placeOrder } from '../buy.ts';
import type { CloseDraw, FinishDraw, Outcome, Serve } from '../commands.ts';
import { endOf, type Item, NO_CLAIMS, onSale, type Sale } from '../model.ts';
import { itemEndOf } from '../slots.ts';
import { changesNothing, type WorkingState } from '../working-state.ts';
import { takeOut } from './join.ts';
import { closesAt, FROM_THE_FRONT, type Place, unitsInPass } from './place.ts';

/** If a paced line is later than this, it was idle. Its pace starts again from now, to avoid a burst of orders. */
const CATCH_UP_MS = 1_000;

/** One bounded step of a pass over the line. `more` says that another step can follow at once. */
export function serve(working: WorkingState, sale: Sale, command: Serve): Outcome<Serve> {
  const { stretch, now } = working;
  if (!working.line.serving || sale.paused) return { more: false };
  // The stretch was chosen for the state as it was loaded.
  if (stretch === undefined || !changesNothing(working.changes)) return { more: true };
  if (!keepRecalled(working, command)) return { more: true };

  const { ordersPerMinute } = sale.terms;
  const spacingMs = ordersPerMinute === undefined ? 0 : 60_000 / ordersPerMinute;
  let { cursor, nextAt } = working.line;
  if (now - nextAt > CATCH_UP_MS) nextAt = now;
  for (const place of stretch.places) {
    const item = choose(working, sale, place);
    if (item !== undefined) {
      if (nextAt > now) {
        // The pass must wait anyway. The next order belongs to the first place that any kept unit fits.
        if (working.line.reoffered) working.putLine({ ...FROM_THE_FRONT, nextAt });
        else if (cursor > working.line.cursor || nextAt !== working.line.nextAt) working.putLine({ cursor, nextAt });
        return { more: false };
      }
      fulfil(working, sale, place, item);
      nextAt += spacingMs;
    } else if (place.won !== null) {
      working.putLine({ ...FROM_THE_FRONT, nextAt });
      // Each forfeit starts the pass again. Blocked winners can be many, so those of one stretch forfeit together.
      for (const each of stretch.places) {
        if (each.won !== null && (each === place || working.isBlocked(each.buyerId)))
          forfeit(working, sale, each, each.won);
      }
      return { more: true };
    }
    cursor = place.turn ?? cursor;
  }

  const { lastTurn, reoffered } = working.line;
  const claimed = working.items().filter((item) => item.kept > 0);
  const hasUnits = (item: Item): boolean =>
    item.allotted > 0 || (now < itemEndOf(sale, item.terms) && unitsToGive(working, item) > 0);
  if (stretch.upTo < lastTurn && claimed.some(hasUnits)) {
    working.putLine({ cursor: stretch.upTo, nextAt });
    return { more: true };
  }
  // At the end of a pass, what nobody in line could take goes back on sale. What came meanwhile gets the next pass.
  const again = new Map(reoffered);
  for (const item of claimed) {
    if (!again.has(item.terms.sku)) working.putItem({ ...item, ...NO_CLAIMS, wanted: item.wanted });
  }
  working.putLine({ ...FROM_THE_FRONT, serving: again.size > 0, nextAt });
  return { more: again.size > 0 };
}

function unitsToGive({ line }: WorkingState, item: Item): number {
  return unitsInPass(line, item.terms.sku, item.kept - item.allotted);
}

/** Keeps the recalled units that the gate has not reserved. False if the gate must be read again. */
function keepRecalled(working: WorkingState, { atGate }: Serve): boolean {
  const recalled = working.items().filter((item) => item.recalled > 0);
  if (recalled.length === 0) return true;
  if (atGate === undefined) return false;
  const reservedOf = (item: Item): number | undefined =>
    atGate === 'no gate' ? 0 : atGate.reserved.get(item.terms.sku);
  if (atGate !== 'no gate') {
    if (atGate.recalls < working.line.lastRecall) return false;
    // A reservation may have ended since the gate was read. That matters only if the line would get fewer units.
    const short = recalled.some((item) => (reservedOf(item) ?? 0) > onSale(item));
    if (short && atGate.recalls !== working.line.recalls) return false;
  }
  for (const item of recalled) {
    const free = Math.max(item.available - item.kept - (reservedOf(item) ?? item.available), 0);
    working.putItem({ ...item, kept: item.kept + Math.min(item.recalled, free), recalled: 0 });
  }
  return true;
}

/** The item that a place gets now, if any. After the end only the draw's winners get one. */
function choose(working: WorkingState, sale: Sale, place: Place): Item | undefined {
  if (working.isBlocked(place.buyerId)) return undefined;
  const holding = working.holding(place.buyerId);
  for (const sku of place.won !== null ? [place.won] : place.skus) {
    const item = working.item(sku);
    if (item === undefined || place.quantity > allowanceOf(sale.terms, item, holding)) continue;
    if (place.won !== null) return item;
    if (place.quantity <= unitsToGive(working, item) && working.now < itemEndOf(sale, item.terms)) return item;
  }
  return undefined;
}

/** A winner who is blocked or at the limit loses the win, and waits like a loser. The units go to the front of the line. */
function forfeit(working: WorkingState, sale: Sale, place: Place, sku: string): void {
  if (working.now >= endOf(sale)) {
    takeOut(working, place, 'CLOSED');
    const item = working.item(sku);
    if (item) working.offerItem(item, 0);
    return;
  }
  const item = working.item(sku);
  working.changes.places.set(place.buyerId, { ...place, won: null });
  if (item) working.offerItem({ ...item, allotted: item.allotted - place.quantity }, 0);
}

function fulfil(working: WorkingState, sale: Sale, place: Place, item: Item): void {
  const { id, buyerId, quantity, channel, trace } = place;
  working.putItem({ ...item, kept: item.kept - quantity });
  const { reoffered } = working.line;
  if (reoffered && place.won === null) {
    const given = item.terms.sku;
    working.putLine({ reoffered: reoffered.map(([sku, units]) => [sku, sku === given ? units - quantity : units]) });
  }
  placeOrder(working, sale, item, { id, buyerId, sku: item.terms.sku, quantity, channel, trace });
  takeOut(working, place, 'SERVED');
}

export function closeDraw(working: WorkingState, sale: Sale): Outcome<CloseDraw> {
  const { draw } = sale;
  if (draw && working.now >= (closesAt(sale) ?? Number.POSITIVE_INFINITY)) {
    working.changes.sale = { ...sale, revision: sale.revision + 1, draw: { ...draw, stage: 'closed' } };
  }
  return { more: working.sale?.draw?.stage === 'closed' };
}

/** Every place has been given its turn. The winners' units are set aside, and the serving begins. */
export function finishDraw(working: WorkingState, sale: Sale, { allotted }: FinishDraw): Outcome<FinishDraw> {
  if (sale.draw?.stage !== 'closed') return { more: true };
  working.changes.sale = { ...sale, revision: sale.revision + 1, draw: { ...sale.draw, stage: 'drawn' } };
  for (const item of working.items()) {
    const units = allotted.get(item.terms.sku) ?? 0;
    if (units > 0) working.putItem({ ...item, kept: units, allotted: units });
  }
  working.putLine({ lastTurn: working.line.waiting, serving: true, ...FROM_THE_FRONT });
  return { more: true };
}
