import { DEFAULT_PAGE, IdParams } from '../../api/common.ts';
import { DEFAULT_EVENT_TYPES, FeedPage, FeedQuery } from '../../api/events.ts';
import type { Engine } from '../../engine/engine.ts';
import { readFeed } from '../../webhooks/feed.ts';
import { sendProblem } from '../problems.ts';
import { couldExist, type Http } from '../routing.ts';

export function adminEventRoutes(http: Http, { database, catalog }: Pick<Engine, 'database' | 'catalog'>): void {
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
      return page ?? sendProblem(reply, 'cursor_diverged');
    },
  );
}
