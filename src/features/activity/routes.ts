import { DEFAULT_PAGE } from '../../api/common.ts';
import { type Http, pageOf } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import { ActivityPage, ActivityQuery } from './schemas.ts';
import { listActivity } from './store.ts';

export function activityRoute(http: Http, database: Database): void {
  http.get(
    '/admin/activity',
    {
      config: { sales: 'filtered' },
      schema: {
        summary: 'List who changed what, newest first',
        description: 'Payments and extensions are not listed. The timeline of each order has them.',
        querystring: ActivityQuery,
        response: { 200: ActivityPage },
      },
    },
    async ({ query: { saleId, actor, cursor, limit = DEFAULT_PAGE }, keyScope, keyLimits }) => {
      const sales = saleId === undefined ? keyLimits.sales : [saleId];
      const withSecrets = keyScope === 'admin' && keyLimits.sales === undefined;
      const found = await listActivity(database, { sales, actor, withSecrets, before: cursor }, limit + 1);
      const { rows, next } = pageOf(found, limit, (entry) => entry.id);
      return { activity: rows, next };
    },
  );
}
