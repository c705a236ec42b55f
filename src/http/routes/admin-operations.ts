import Type from 'typebox';
import { DEFAULT_PAGE, PageQuery } from '../../api/common.ts';
import { formatTime } from '../../api/formats.ts';
import { DeadLetterPage, InstanceList } from '../../api/operations.ts';
import type { Engine } from '../../engine/engine.ts';
import { listDeadLetters } from '../../ledger/dead-letters.ts';
import { listInstances } from '../../ledger/instances.ts';
import { type Http, pageOf } from '../routing.ts';

export function adminOperationRoutes(http: Http, { database }: Pick<Engine, 'database'>): void {
  http.get(
    '/admin/dead-letters',
    {
      schema: {
        summary: 'List the requests that the workers gave up on, newest first',
        querystring: Type.Object(PageQuery),
        response: { 200: DeadLetterPage },
      },
    },
    async ({ query: { limit = DEFAULT_PAGE, cursor } }) => {
      const { rows, next } = pageOf(await listDeadLetters(database, cursor, limit + 1), limit, (row) => row.request.id);
      const deadLetters = rows.map(({ request: { id, buyerId, sku, quantity }, failedAt, ...rest }) => {
        return { ...rest, requestId: id, buyerId, sku, quantity, failedAt: formatTime(failedAt) };
      });
      return { deadLetters, next };
    },
  );

  http.get(
    '/admin/instances',
    { schema: { summary: 'List the running processes, oldest first', response: { 200: InstanceList } } },
    async () => ({
      instances: (await listInstances(database)).map(({ id, host, pid, roles, version, startedAt, seenAt }) => {
        return {
          id,
          host,
          pid,
          roles: [...roles],
          version,
          startedAt: formatTime(startedAt),
          seenAt: formatTime(seenAt),
        };
      }),
    }),
  );
}
