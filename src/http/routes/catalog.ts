import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, PageQuery } from '../../api/common.ts';
import { PublicSale, PublicSalePage } from '../../api/sales.ts';
import { publicSaleView } from '../../api/views.ts';
import type { Engine } from '../../engine/engine.ts';
import { listSales, readStockedSale } from '../../ledger/sales.ts';
import { sendProblem } from '../problems.ts';
import { couldExist, type Http, pageOf } from '../routing.ts';

const LISTED_AFTER_END_MS = 24 * 3_600_000;

export function catalogRoutes(http: Http, engine: Pick<Engine, 'database' | 'settings' | 'clock'>): void {
  const { database, settings, clock } = engine;

  http.get(
    '/seckill/sales',
    {
      schema: {
        summary: 'List the public sales, until a day after their end',
        querystring: Type.Object(PageQuery),
        response: { 200: PublicSalePage },
      },
    },
    async ({ query: { limit = DEFAULT_PAGE, cursor } }) => {
      const filter = { after: cursor, limit: limit + 1, listedAt: clock.now() - LISTED_AFTER_END_MS };
      const { rows, next } = pageOf(await listSales(database, filter), limit, (sale) => sale.id);
      return { sales: rows.map((sale) => publicSaleView(sale, settings.current.paused, clock.now())), next };
    },
  );

  http.get(
    '/seckill/sales/:id',
    { schema: { summary: 'Read a sale', params: IdParams, response: { 200: PublicSale } } },
    async ({ params: { id } }, reply) => {
      const sale = couldExist(id) ? await readStockedSale(database, id) : undefined;
      if (sale === undefined || sale.terms.visibility === 'draft') return sendProblem(reply, 'unknown_sale');
      return publicSaleView(sale, settings.current.paused, clock.now());
    },
  );
}
