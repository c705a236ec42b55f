import type { Http } from '../../http/routing.ts';
import { Findings, SearchQuery } from './schemas.ts';
import { type SearchNeeds, search } from './search.ts';

export function searchRoute(http: Http, needs: SearchNeeds): void {
  http.get(
    '/admin/search',
    {
      schema: {
        summary: 'Find the orders, places and purchases of an id',
        description: 'The id of a buyer, a payment, an order, a request or a place. It is compared exactly.',
        querystring: SearchQuery,
        response: { 200: Findings },
      },
    },
    ({ query }) => search(needs, query.id),
  );
}
