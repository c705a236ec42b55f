import { Readable } from 'node:stream';
import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, readCursor } from '../../api/common.ts';
import { OrderPage } from '../../api/orders.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { parseSearchCursor, searchCursor } from '../../formats/cursors.ts';
import { watchDownload } from '../../http/download.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import { orderViews } from '../orders/views.ts';
import { ordersCsv } from './orders-csv.ts';
import { ExportQuery, OrderSearch, SaleTotals } from './schemas.ts';
import { countOrders, pagesOfOrders, searchOrders } from './search.ts';
import { readTotals } from './totals.ts';

interface Needs {
  database: Database;
  catalog: Catalog;
  log: Log;
}

export const MAX_EXPORTS = 4;

export function reportRoutes(http: Http, needs: Needs): void {
  const { database, catalog } = needs;

  http.get(
    '/admin/orders',
    {
      config: { sales: 'filtered' },
      schema: { summary: 'Search orders across sales', querystring: OrderSearch, response: { 200: OrderPage } },
    },
    async ({ query: { limit = DEFAULT_PAGE, cursor, ...asked }, keyLimits }) => {
      const filter = { ...asked, sales: keyLimits.sales };
      const orders = await searchOrders(database, filter, readCursor(cursor, parseSearchCursor), limit + 1);
      const { rows, next } = pageOf(orders, limit, searchCursor);
      return { orders: await orderViews(catalog, rows, 'shop'), next };
    },
  );

  http.get(
    '/admin/sales/:id/totals',
    { schema: { summary: "Add up a sale's orders and money", params: IdParams, response: { 200: SaleTotals } } },
    async ({ params: { id } }, reply) => {
      if (!couldExist(id)) return sendProblem(reply, 'unknown_sale');
      const totals = await readTotals(database, id);
      return isRefusal(totals) ? sendRefusal(reply, totals) : totals;
    },
  );

  exportRoute(http, needs);
}

function exportRoute(http: Http, { database, log }: Needs): void {
  let running = 0;

  http.get(
    '/admin/sales/:id/orders.csv',
    {
      // Fastify answers HEAD by reading the whole stream and throwing it away.
      exposeHeadRoute: false,
      schema: {
        summary: "Export a sale's orders",
        description: 'The header `Spillway-Order-Count` says how many rows follow the heading.',
        params: IdParams,
        querystring: ExportQuery,
        response: { 200: { description: 'The orders', content: { 'text/csv': { schema: Type.Unknown() } } } },
      },
    },
    async ({ params: { id }, query: { verbatim = false }, socket }, reply) => {
      const count = couldExist(id) ? await countOrders(database, id) : undefined;
      if (count === undefined) return sendProblem(reply, 'unknown_sale');
      if (running >= MAX_EXPORTS) {
        return sendProblem(reply, 'busy', { detail: `${MAX_EXPORTS} exports are running. Try again when one ends.` });
      }

      const file = Readable.from(ordersCsv(pagesOfOrders(database, id, count), verbatim), { objectMode: false });
      running++;
      file.once('close', () => running--);
      file.once('error', (error) => log.error({ err: error, saleId: id }, 'an export failed'));
      watchDownload(file, socket);
      return reply
        .type('text/csv; charset=utf-8')
        .header('content-disposition', `attachment; filename="${id}-orders.csv"`)
        .header('cache-control', 'no-store')
        .header('spillway-order-count', count)
        .send(file);
    },
  );
}
