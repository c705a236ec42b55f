import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, PageQuery } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import type { Engine } from '../../app/engine.ts';
import { addUp } from '../../checkout/funnels.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import { readSale } from '../../ledger/sales.ts';
import { listDeadLetters } from '../../queue/dead-letters.ts';
import { DeadLetterPage, Funnel, InstanceList } from './schemas.ts';
import { listInstances } from './store.ts';

export function adminOperationRoutes(http: Http, { database, clock }: Pick<Engine, 'database' | 'clock'>): void {
  http.get(
    '/admin/sales/:id/funnel',
    {
      schema: {
        summary: "Count a sale's purchases at each step, over all instances",
        params: IdParams,
        response: { 200: Funnel },
      },
    },
    async ({ params: { id } }, reply) => {
      const sale = couldExist(id) ? await readSale(database, id) : undefined;
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const reports = (await listInstances(database)).map((instance) => instance.stats);
      const total = (count: 'orders' | 'paid'): number => sale.items.reduce((sum, item) => sum + item[count], 0);
      return {
        serverTime: formatTime(clock.now()),
        ...addUp(reports, id),
        ordered: total('orders'),
        paid: total('paid'),
      };
    },
  );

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
