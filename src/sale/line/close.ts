import type { CloseLine, Outcome } from '../commands.ts';
import { type Counter, lineEndOf, type Sale } from '../model.ts';
import { slotEndOf } from '../slots.ts';
import { changesNothing, type WorkingState } from '../working-state.ts';
import { slotsEndOf, takeOut } from './join.ts';
import { nothingFreed, offer } from './offer.ts';
import { earliestEnd, mustClose } from './place.ts';

/**
 * One bounded step of closing the places whose line or slots have ended. Buyers are told `CLOSED` from the end on, and
 * may buy elsewhere. This stores that answer, so that a reopening gives them no order. A draw's winners stay.
 */
export function closeLine(working: WorkingState, sale: Sale): Outcome<CloseLine> {
  if (!mustClose(sale, working.line, working.now)) return { more: false };
  // The page was chosen for the state as it was loaded.
  const page = working.pageToClose;
  if (page === undefined || !changesNothing(working.changes)) return { more: true };
  // What the line has kept goes on sale at the first step, however many places are still to be closed.
  if (working.now >= lineEndOf(sale)) offer(working, nothingFreed(working.counters().filter(isClaimed)));
  for (const place of page.places) {
    if (place.status !== 'WAITING' || place.won !== null) continue;
    if (working.now >= Math.min(lineEndOf(sale), slotsEndOf(working, sale, place))) takeOut(working, place, 'CLOSED');
  }
  const { slotEndsAt = Number.POSITIVE_INFINITY } = working.line;
  if (page.last && slotEndsAt <= lineEndOf(sale)) {
    // Another slot may have ended since the first page, so the next end is counted from this one and not from now.
    const ends = working.items().flatMap((item) => (item.wanted > 0 ? slotEndOf(sale.terms, item.terms) : []));
    working.putLine({ closed: undefined, slotEndsAt: earliestEnd(ends.filter((end) => end > slotEndsAt)) });
  } else working.putLine({ closed: page.last || page.places.at(-1)?.buyerId });
  return { more: mustClose(sale, working.line, working.now) };
}

const isClaimed = ({ kept, allotted, recalled }: Counter): boolean => kept > allotted || recalled > 0;
