// Serving the line. The scheduler sends this command.
import { placeOrder } from '../buy.ts';
import type { Outcome, Serve } from '../commands.ts';
import { leastOf, nameOf } from '../counters.ts';
import { checkLimits } from '../fit.ts';
import { type Counter, type Item, lineEndOf, NO_CLAIMS, onSale, type Sale } from '../model.ts';
import { slotEndOf } from '../slots.ts';
import { changesNothing, type WorkingState } from '../working-state.ts';
import { slotsEndOf, takeOut } from './join.ts';
import { nothingFreed, offer } from './offer.ts';
import { FROM_THE_FRONT, type Place, unitsInPass } from './place.ts';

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
    const sku = choose(working, sale, place);
    if (sku !== undefined) {
      if (nextAt > now) {
        // The pass must wait anyway. The next order belongs to the first place that any kept unit fits.
        if (working.line.reoffered) working.putLine({ ...FROM_THE_FRONT, nextAt });
        else if (cursor > working.line.cursor || nextAt !== working.line.nextAt) working.putLine({ cursor, nextAt });
        return { more: false };
      }
      fulfil(working, sale, place, sku);
      nextAt += spacingMs;
    } else if (place.won !== null) {
      working.putLine({ ...FROM_THE_FRONT, nextAt });
      // Each forfeit starts the pass again. Blocked winners and those of a cancelled item can be many, so
      // those of one stretch forfeit together.
      for (const each of stretch.places) {
        if (
          each.won !== null &&
          (each === place || working.isBlocked(each.buyerId) || working.item(each.won)?.terms.cancelled)
        )
          forfeit(working, sale, each, each.won);
      }
      return { more: true };
    }
    cursor = place.turn ?? cursor;
  }

  const { lastTurn, reoffered } = working.line;
  const hasUnits = (item: Item): boolean =>
    item.allotted > 0 || (isServed(working, sale, item.terms.sku) && unitsToGive(working, item.terms.sku) > 0);
  if (stretch.upTo < lastTurn && working.items().some(hasUnits)) {
    working.putLine({ cursor: stretch.upTo, nextAt });
    return { more: true };
  }
  // At the end of a pass, what nobody in line could take goes back on sale. What came meanwhile gets the next pass.
  const again = new Map(reoffered);
  for (const counter of working.counters()) {
    if (counter.kept > 0 && !again.has(nameOf(counter)))
      working.putCounter({ ...counter, ...NO_CLAIMS, wanted: counter.wanted });
  }
  working.putLine({ ...FROM_THE_FRONT, serving: again.size > 0, nextAt });
  return { more: again.size > 0 };
}

/** Whether the line still hands out this item. */
function isServed(working: WorkingState, sale: Sale, sku: string): boolean {
  return working.now < Math.min(lineEndOf(sale), slotEndOf(sale.terms, working.item(sku)?.terms));
}

function unitsToGive(working: WorkingState, sku: string): number {
  const inPass = (counter: Counter): number =>
    unitsInPass(working.line, nameOf(counter), counter.kept - counter.allotted);
  return leastOf(working.countersOf(sku), inPass);
}

/** Keeps the recalled units that the gate has not reserved. False if the gate must be read again. */
function keepRecalled(working: WorkingState, { atGate }: Serve): boolean {
  const recalled = working.counters().filter((counter) => counter.recalled > 0);
  if (recalled.length === 0) return true;
  if (atGate === undefined) return false;
  const reservedOf = (counter: Counter): number | undefined =>
    atGate === 'no gate' ? 0 : atGate.reserved.get(nameOf(counter));
  if (atGate !== 'no gate') {
    if (atGate.recalls < working.line.lastRecall) return false;
    // A reservation may have ended since the gate was read. That matters only if the line would get fewer units.
    const short = recalled.some((counter) => (reservedOf(counter) ?? 0) > onSale(counter));
    if (short && atGate.recalls !== working.line.recalls) return false;
  }
  for (const counter of recalled) {
    const free = Math.max(counter.available - counter.kept - (reservedOf(counter) ?? counter.available), 0);
    working.putCounter({ ...counter, kept: counter.kept + Math.min(counter.recalled, free), recalled: 0 });
  }
  return true;
}

/** The SKU that a place gets now, if any. After the end only the draw's winners get one. */
function choose(working: WorkingState, sale: Sale, place: Place): string | undefined {
  if (working.isBlocked(place.buyerId)) return undefined;
  const { quantity, won } = place;
  const allowed = (sku: string): boolean => !checkLimits(working, sale.terms, place, [{ sku, quantity }]);
  if (won !== null) return allowed(won) && !working.item(won)?.terms.cancelled ? won : undefined;
  return place.skus.find(
    (sku) => quantity <= unitsToGive(working, sku) && isServed(working, sale, sku) && allowed(sku),
  );
}

/** A winner who cannot have the item loses the win, and waits like a loser. The units go to the front of the line. */
function forfeit(working: WorkingState, sale: Sale, place: Place, sku: string): void {
  if (working.now >= Math.min(lineEndOf(sale), slotsEndOf(working, sale, place))) takeOut(working, place, 'CLOSED');
  else {
    working.putPlace({ ...place, won: null });
    for (const counter of working.countersOf(sku))
      working.putCounter({ ...counter, allotted: counter.allotted - place.quantity });
  }
  offer(working, nothingFreed(working.countersOf(sku)));
}

function fulfil(working: WorkingState, sale: Sale, place: Place, sku: string): void {
  const { id, buyerId, persons, quantity, channel, trace } = place;
  const counters = working.countersOf(sku);
  for (const counter of counters) working.putCounter({ ...counter, kept: counter.kept - quantity });
  const { reoffered } = working.line;
  if (reoffered && place.won === null) {
    const given = counters.map(nameOf);
    working.putLine({
      reoffered: reoffered.map(([name, units]) => [name, given.includes(name) ? units - quantity : units]),
    });
  }
  placeOrder(working, sale, { id, buyerId, persons, lines: [{ sku, quantity }], channel, trace });
  takeOut(working, place, 'SERVED');
}
