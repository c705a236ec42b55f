// What a journal entry tells of places, the draw and the sale. Neither the gate nor the sockets need any of it.
import type { Place } from './line/place.ts';
import { endOf, type Sale } from './model.ts';

export const PLACE_EVENT_TYPES = ['place.joined', 'place.won', 'place.lost', 'place.removed', 'place.closed'] as const;
export const SALE_EVENT_TYPES = ['draw.closed', 'draw.drawn', 'sale.opened', 'sale.sold_out', 'sale.ended'] as const;

export interface PlaceNews {
  type: 'place.joined' | 'place.removed' | 'place.closed';
  place: Pick<
    Place,
    'id' | 'buyerId' | 'skus' | 'quantity' | 'channel' | 'trace' | 'joinedAt' | 'turn' | 'drawn' | 'reason'
  >;
}

export const LOTS_PER_PAGE = 1_000;

export interface SaleNews {
  type: (typeof SALE_EVENT_TYPES)[number];
  /** For a draw: the number of its entrants. */
  places?: number;
  /**
   * With `draw.drawn`: the first buyer of each page of entrants. Wins and losses are not written to the journal. They
   * are read from the places, a page at a time, and only for a reader who asks for them. An erasure
   * moves a page's start to the next entrant, or to null if there is none.
   */
  pages?: readonly (string | null)[] | undefined;
  /** With `draw.drawn`: the index of each erased entrant among all entrants, and its pseudonym. Lowest index first. */
  erased?: readonly (readonly [index: number, buyerId: string])[] | undefined;
}

export type News = PlaceNews | SaleNews;

export type Stage = 'hidden' | 'scheduled' | 'open' | 'ended';

/** A pause and a presale make no difference here. */
export function stageOf(sale: Sale | undefined, now: number): Stage {
  if (sale === undefined || sale.terms.visibility === 'draft' || sale.terms.rehearsal) return 'hidden';
  if (now >= endOf(sale)) return 'ended';
  return now < sale.terms.startsAt ? 'scheduled' : 'open';
}

/** When the clock alone will next change the stage. */
export function nextStageAt(sale: Sale, now: number): number {
  const stage = stageOf(sale, now);
  if (stage === 'scheduled') return Math.min(sale.terms.startsAt, endOf(sale));
  return stage === 'open' ? endOf(sale) : Number.POSITIVE_INFINITY;
}

/** What the clock has done to a sale since its last commit, and then what this commit does to it. */
export function stageNews(before: Sale | undefined, since: number, after: Sale, now: number): SaleNews[] {
  const stages = [stageOf(before, since), stageOf(before, now), stageOf(after, now)];
  // No scheduler ran during the whole sale.
  if (stages[0] === 'scheduled' && stages[1] === 'ended') stages.splice(1, 0, 'open');
  return stages.flatMap((stage, index): SaleNews[] => {
    const earlier = stages[index - 1] ?? stage;
    if (stage === earlier) return [];
    if (stage === 'open') return [{ type: 'sale.opened' }];
    return stage === 'ended' && earlier !== 'hidden' ? [{ type: 'sale.ended' }] : [];
  });
}
