// The two lists of sales: what can be asked of them, and their answers.
import Type, { type Static } from 'typebox';
import { buyable } from '../sale/add-ons.ts';
import { SALE_SORTS, type SaleSort, type Selection } from '../sale/listing.ts';
import { SALE_STATES, type SaleState } from '../sale/model.ts';
import { InvalidInput, Named, Next, OneOf, PageQuery, Time } from './common.ts';
import { AdminSale, PublicSale } from './sales.ts';
import { parseTime } from './strings.ts';

const STATE = `(${SALE_STATES.join('|')})`;

export const SaleQuery = Type.Object({
  state: Type.Optional(
    Type.String({
      pattern: `^${STATE}(,${STATE}){0,9}$`,
      description: `one of ${SALE_STATES.join(', ')}, or several with commas between them`,
    }),
  ),
  from: Type.Optional(Type.String({ ...Time, description: 'Only the sales that end after this time.' })),
  to: Type.Optional(Type.String({ ...Time, description: 'Only the sales that start before this time.' })),
  view: Type.Optional(OneOf(['full', 'summary'])),
  sort: Type.Optional(OneOf(SALE_SORTS)),
  ...PageQuery,
});
export type SaleQuery = Static<typeof SaleQuery>;

/** The query as the clients take it. */
export interface SaleFilter {
  state?: SaleState | readonly SaleState[] | undefined;
  /** RFC 3339 times. The list has the sales that overlap the time between them. */
  from?: string | undefined;
  to?: string | undefined;
  sort?: SaleSort;
}

export function toSelection(query: SaleQuery): Omit<Selection, 'after'> {
  const [from, to] = [query.from, query.to].map((time) => (time === undefined ? undefined : parseTime(time)));
  if (from !== undefined && to !== undefined && to < from) throw new InvalidInput('to', 'must not be before from');
  return { states: query.state?.split(',') as SaleState[] | undefined, from, to, sort: query.sort };
}

const Count = Type.Integer();
const Shared = Type.Integer({ description: 'Units that items share in a pool count once.' });

const AdminSums = Type.Object({
  itemCount: Count,
  units: Named('SaleUnits', { stock: Shared, available: Shared, unpaid: Count, paid: Count }),
});
export type AdminSaleSummary = Omit<AdminSale, 'items' | 'pools'> & Static<typeof AdminSums>;

const PublicSums = Type.Object({
  itemCount: Count,
  lowestPrice: Count,
  highestPrice: Count,
  imageUrl: Type.Optional(Type.String({ description: 'Of the first item that has one.' })),
  soldOut: Type.Boolean(),
});
export type PublicSaleSummary = Omit<PublicSale, 'items'> & Static<typeof PublicSums>;

const LISTED = {
  description: 'With `view=summary`, a sale has `itemCount` and the fields after it in place of `items`.',
};

export const AdminSalePage = Named('AdminSalePage', {
  sales: Type.Array(
    Named(
      'ListedSale',
      {
        ...AdminSale.properties,
        items: Type.Optional(AdminSale.properties.items),
        ...Type.Partial(AdminSums).properties,
      },
      LISTED,
    ),
  ),
  next: Next,
});

export const PublicSalePage = Named('PublicSalePage', {
  sales: Type.Array(
    Named(
      'ListedPublicSale',
      {
        ...PublicSale.properties,
        items: Type.Optional(PublicSale.properties.items),
        ...Type.Partial(PublicSums).properties,
      },
      LISTED,
    ),
  ),
  next: Next,
});

export function publicSummaryView(
  { items, ...sale }: Omit<PublicSale, 'serverTime'>,
  endedSlots: ReadonlySet<string | undefined>,
): Omit<PublicSaleSummary, 'serverTime'> {
  // Once every slot has ended, the summary says whether all was sold.
  const live = items.filter((item) => !endedSlots.has(item.slot));
  const stocked = (live.length > 0 ? live : items).filter((item) => !item.soldOut);
  const prices = items.map((item) => item.price);
  return {
    ...sale,
    itemCount: items.length,
    lowestPrice: Math.min(...prices),
    highestPrice: Math.max(...prices),
    imageUrl: items.find((item) => item.imageUrl)?.imageUrl,
    soldOut: buyable(stocked).length === 0,
  };
}
