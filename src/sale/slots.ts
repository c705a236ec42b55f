// When an item sells. A slot's start and end are to its items what the sale's are to all.
import { endOf, type ItemTerms, opensAt, type Sale, type SellingState, type Slot, type Terms } from './model.ts';

type Slotted = Pick<ItemTerms, 'slot' | 'cancelled'> | undefined;

export function slotOf({ slots }: Terms, item: Slotted): Slot | undefined {
  return item?.slot === undefined ? undefined : slots?.find(({ id }) => id === item.slot);
}

/** A presale opens the slots that start with the sale. A later slot opens for everyone at once. */
export function itemOpensAt(terms: Terms, item: Slotted, early: boolean): number {
  const startsAt = slotOf(terms, item)?.startsAt ?? 0;
  return startsAt > terms.startsAt ? startsAt : opensAt(terms, early);
}

/** Infinite for an item without a slot. A cancelled item is like one whose slot has ended. */
export function slotEndOf(terms: Terms, item: Slotted): number {
  if (item?.cancelled) return 0;
  return slotOf(terms, item)?.endsAt ?? Number.POSITIVE_INFINITY;
}

export function itemEndOf(sale: Sale, item: Slotted): number {
  return Math.min(endOf(sale), slotEndOf(sale.terms, item));
}

/** A place in line lasts until the last of its items' slots has ended. */
export function lastSlotEndOf(terms: Terms, items: readonly Slotted[]): number {
  return Math.max(...items.map((item) => slotEndOf(terms, item)));
}

/** Like `saleState`, for one item. */
export function itemState(sale: Sale, item: Slotted, now: number, early = false): SellingState {
  if (now >= itemEndOf(sale, item)) return 'ENDED';
  if (sale.paused) return 'PAUSED';
  return now < itemOpensAt(sale.terms, item, early) ? 'SCHEDULED' : 'OPEN';
}
