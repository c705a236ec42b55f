import { DEFAULT_PAGE, IdParams } from '../../api/common.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http, sendJson } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import { readFeed } from './feed.ts';
import { DEFAULT_EVENT_TYPES, FeedPage, FeedQuery } from './schemas.ts';

export function eventRoutes(http: Http, { database, catalog }: { database: Database; catalog: Catalog }): void {
  http.get(
    '/admin/sales/:id/events',
    {
      schema: {
        summary: "Read a sale's events, oldest first",
        params: IdParams,
        querystring: FeedQuery,
        response: { 200: FeedPage },
      },
    },
    async ({ params: { id }, query: { limit = DEFAULT_PAGE, cursor = '0', events } }, reply) => {
      const sale = couldExist(id) ? await catalog.get(id) : undefined;
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const page = await readFeed(database, sale, { cursor, limit, types: events?.split(',') ?? DEFAULT_EVENT_TYPES });
      // Written as a webhook's body is. The schema's own writer would validate each event to tell which kind it is.
      return 'code' in page ? sendProblem(reply, page.code, page) : sendJson(reply, JSON.stringify(page));
    },
  );
}
