// A sale with baskets, and ways to read its figures.
import { parse } from 'csv-parse/sync';
import { type Api, bodyOf, item, type Json, type Sale } from '../../support/api.ts';
import { linesOf } from '../../support/model.ts';

export const basket = (units: Record<string, number>, more: Json = {}) => ({
  sku: undefined,
  lines: linesOf(units),
  ...more,
});

export const FESTIVAL = {
  limitPerBuyer: 6,
  linesPerOrder: 3,
  pools: [{ id: 'hall', stock: 10 }],
  items: [
    item('adult', { price: 5000, stock: undefined, pools: ['hall'] }),
    item('child', { price: 2000, stock: 5, pools: ['hall'] }),
    item('parking', { price: 700, stock: 3, requires: ['adult'] }),
  ],
};

export function figuresOf(api: Api) {
  const get = async (path: string) => bodyOf(await api.admin('GET', `/admin/${path}`));
  return {
    get,
    csv: async (path: string): Promise<Json[]> => parse(await get(path), { columns: true }),
    money: async (sale: Sale) => (await get(`sales/${sale.id}/totals`)).money,
    events: async (sale: Sale, type: string) => (await get(`sales/${sale.id}/events?events=${type}`)).events,
    /** The available units of each item, and then of each pool. */
    async left(sale: Sale) {
      const { items, pools = [] } = await get(`sales/${sale.id}`);
      return [...items, ...pools].map(({ available }) => available);
    },
  };
}
