// A notice is shown only while its cause lasts.
import type { BuyerState, Facts, Goods, Notice, Phase } from './buyer-state.ts';
import { awaitsDraw, entriesClosed, hasOpenLine, itemOf } from './rules.ts';
import { phaseOfItem } from './slots.ts';

/** A sale's page can be this much older than a refusal, because of caches. */
export const PAGE_AGE_MS = 2_000;

const goodsOf = ({ lines, about, quantity = 1 }: Notice): readonly Goods[] => lines ?? [{ sku: about, quantity }];

const someItemIs =
  (phase: Phase) =>
  (facts: Facts, notice: Notice): boolean =>
    goodsOf(notice).some(({ sku }) => phaseOfItem(facts, itemOf(facts.sale, sku)) === phase);

/** The causes that the page can see for itself, by the refusal's code. */
const CAUSES: Record<string, (facts: Facts, notice: Notice) => boolean> = {
  sold_out: ({ sale }, notice) =>
    goodsOf(notice).some(({ sku, quantity }) => {
      const item = itemOf(sale, sku);
      return item !== undefined && (item.soldOut || (item.available ?? 1) < quantity);
    }),
  in_stock: ({ sale }, { about }) => itemOf(sale, about)?.soldOut === false,
  unknown_item: ({ sale }, notice) => goodsOf(notice).some(({ sku }) => itemOf(sale, sku) === undefined),
  not_started: someItemIs('scheduled'),
  not_early: ({ phase }) => phase === 'presale',
  paused: ({ phase }) => phase === 'paused',
  ended: someItemIs('ended'),
  drawing: ({ phase }) => entriesClosed(phase),
  draw_only: ({ sale }) => awaitsDraw(sale),
  no_line: ({ sale }) => !hasOpenLine(sale),
};

/** Changes when one of the buyer's orders or their place does, or when the sale ends. */
export function situationOf(phase: Facts['phase'], { orders, place }: BuyerState): string {
  return [phase === 'ended', place?.id, place?.status, ...orders.map(({ id, version }) => `${id}.${version}`)].join();
}

/** The notice, if it is still true. `askedAt` is when the page last asked for the sale, by `performance.now()`. */
export function reviewNotice(facts: Facts, askedAt: number): Notice | undefined {
  const { notice } = facts.buyer;
  if (!notice) return undefined;
  const cause = CAUSES[notice.code];
  // Lines can be too many for a pool that they share, and a page does not see pools.
  const hidden = notice.code === 'sold_out' && notice.lines && !notice.confirmed && !cause?.(facts, notice);
  if (!cause || hidden) return notice.situation === situationOf(facts.phase, facts.buyer) ? notice : undefined;
  if (cause(facts, notice)) return notice.confirmed ? notice : { ...notice, confirmed: true };
  return notice.confirmed || askedAt >= notice.at + PAGE_AGE_MS ? undefined : notice;
}
