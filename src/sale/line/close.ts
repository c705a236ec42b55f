import type { CloseLine, Outcome } from '../commands.ts';
import type { Sale } from '../model.ts';
import { changesNothing, type WorkingState } from '../working-state.ts';
import { takeOut } from './join.ts';
import { mustClose } from './place.ts';

/**
 * One bounded step of closing the line of a sale that has ended. Buyers are told `CLOSED` from the end on, and may buy
 * elsewhere. This stores that answer, so that reopening the sale gives them no order. A draw's winners stay.
 */
export function closeLine(working: WorkingState, sale: Sale): Outcome<CloseLine> {
  if (!mustClose(sale, working.line, working.now)) return { more: false };
  // The page was chosen for the state as it was loaded.
  const page = working.pageToClose;
  if (page === undefined || !changesNothing(working.changes)) return { more: true };
  for (const place of page.places) {
    if (place.status === 'WAITING' && place.won === null) takeOut(working, place, 'CLOSED');
  }
  working.putLine({ closed: page.last || page.places.at(-1)?.buyerId });
  return { more: mustClose(sale, working.line, working.now) };
}
