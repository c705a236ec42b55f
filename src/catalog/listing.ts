import { readPublicSales } from '../ledger/sale-lists.ts';
import type { Database } from '../platform/sql/database.ts';
import { compareSales, isSelected, type ListPosition, type Selection } from '../sale/listing.ts';
import { endOf, type Sale, shownState } from '../sale/model.ts';

export const LISTED_AFTER_END_MS = 24 * 3_600_000;

interface Listed extends ListPosition {
  endsAt: number;
  sale: Sale;
}

/** The public sales until a day after their end, ready in each order, so that no query of the list reads SQL. */
export class Listing {
  readonly #byId: readonly Listed[];
  readonly #byStart: readonly Listed[];

  static async read(database: Database, now: number): Promise<Listing> {
    return new Listing(await readPublicSales(database, now - LISTED_AFTER_END_MS));
  }

  private constructor(sales: readonly Sale[]) {
    const listed = sales.map((sale) => ({ id: sale.id, startsAt: sale.terms.startsAt, endsAt: endOf(sale), sale }));
    this.#byId = listed.toSorted((a, b) => compareSales(undefined, a, b));
    this.#byStart = listed.toSorted((a, b) => compareSales('startsAt', a, b));
  }

  /** `allPaused` is the live setting that pauses every sale. */
  select(selection: Selection, allPaused: boolean, now: number): ListPosition[] {
    const selected = (selection.sort ? this.#byStart : this.#byId).filter((listed) => {
      const state = shownState(listed.sale, allPaused, now);
      return listed.endsAt > now - LISTED_AFTER_END_MS && isSelected(selection, listed, state);
    });
    return selection.sort === '-startsAt' ? selected.reverse() : selected;
  }
}
