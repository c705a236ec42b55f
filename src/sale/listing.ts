// Which sales a list shows, and in what order. src/ledger/sale-lists.ts says the same in SQL.
import type { SaleState } from './model.ts';

/** The states of a sale that has not ended. */
export const LIVE_STATES: readonly SaleState[] = ['SCHEDULED', 'OPEN', 'PAUSED'];

export const SALE_SORTS = ['startsAt', '-startsAt'] as const;
/** Sales that start together are in the order of their ids. Without a sort, all are. */
export type SaleSort = (typeof SALE_SORTS)[number] | undefined;

/** A sale's place in a list. */
export interface ListPosition {
  id: string;
  startsAt: number;
}

export interface Selection {
  states: readonly SaleState[] | undefined;
  /** The sales that overlap this time. It includes `from`, and does not include `to`. */
  from: number | undefined;
  to: number | undefined;
  sort: SaleSort;
  /** The last sale of the page before. */
  after: ListPosition | undefined;
}

export function compareSales(sort: SaleSort, a: ListPosition, b: ListPosition): number {
  const byId = Number(a.id > b.id) - Number(a.id < b.id);
  if (sort === undefined) return byId;
  return (a.startsAt - b.startsAt || byId) * (sort === 'startsAt' ? 1 : -1);
}

/** A sale that was ended before its start belongs to the time when it was ended. */
export function isSelected(selection: Selection, sale: ListPosition & { endsAt: number }, state: SaleState): boolean {
  const { states, from, to, sort, after } = selection;
  return (
    (states === undefined || states.includes(state)) &&
    (from === undefined || sale.endsAt > from) &&
    (to === undefined || Math.min(sale.startsAt, sale.endsAt) < to) &&
    (after === undefined || compareSales(sort, sale, after) > 0)
  );
}
