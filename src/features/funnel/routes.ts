import { IdParams } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import { addUp } from '../../checkout/funnels.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import { readSale } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import { uniqueIdOf } from '../../sale/model.ts';
import { listInstances } from '../instances/store.ts';
import { Funnel } from './schemas.ts';

export function funnelRoute(http: Http, database: Database, clock: Clock): void {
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
        ...addUp(reports, uniqueIdOf(sale)),
        ordered: total('orders'),
        paid: total('paid'),
      };
    },
  );
}
