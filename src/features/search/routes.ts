import type { Http } from '../../http/routing.ts';
import { reaches } from '../keys/sale-limits.ts';
import { Findings, SearchQuery } from './schemas.ts';
import { type SearchNeeds, search } from './search.ts';

export function searchRoute(http: Http, needs: SearchNeeds): void {
  http.get(
    '/admin/search',
    {
      config: { sales: 'filtered' },
      schema: {
        summary: 'Find the orders, places and purchases of an id',
        description: 'The id of a buyer, a payment, an order, a request or a place. It is compared exactly.',
        querystring: SearchQuery,
        response: { 200: Findings },
      },
    },
    async ({ query, keyLimits }) => {
      const { orders, places, requests, ...rest } = await search(needs, query.id);
      const own = ({ saleId }: { saleId: string }): boolean => reaches(keyLimits, saleId);
      return { ...rest, orders: orders.filter(own), places: places.filter(own), requests: requests.filter(own) };
    },
  );
}
