import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, InvalidInput, readCursor } from '../../api/common.ts';
import { OrderPage } from '../../api/orders.ts';
import { parseTime } from '../../api/strings.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { parseSearchCursor, searchCursor } from '../../formats/cursors.ts';
import { watchDownload } from '../../http/download.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import { orderViews } from '../orders/views.ts';
import { moneyCsv } from './money-csv.ts';
import { ordersCsv } from './orders-csv.ts';
import { ExportQuery, MoneyQuery, OrderSearch, SaleTotals } from './schemas.ts';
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

  exportRoutes(http, needs);
}

function exportRoutes(http: Http, { database, catalog, log }: Needs): void {
  let running = 0;
  const send = (reply: FastifyReply, name: string, content: AsyncIterable<string>, count?: number): FastifyReply => {
    if (running >= MAX_EXPORTS) {
      return sendProblem(reply, 'busy', { detail: `${MAX_EXPORTS} exports are running. Try again when one ends.` });
    }
    const file = Readable.from(content, { objectMode: false });
    running++;
    file.once('close', () => running--);
    file.once('error', (error) => log.error({ err: error, file: name }, 'an export failed'));
    watchDownload(file, reply.request.socket);
    if (count !== undefined) reply.header('spillway-order-count', count);
    return reply
      .type('text/csv; charset=utf-8')
      .header('content-disposition', `attachment; filename="${name}"`)
      .header('cache-control', 'no-store')
      .send(file);
  };

  http.get(
    '/admin/sales/:id/orders.csv',
    {
      // Fastify answers HEAD by reading the whole stream and throwing it away.
      exposeHeadRoute: false,
      schema: {
        summary: "Export a sale's orders",
        description: 'The header `Spillway-Order-Count` says how many orders follow the heading.',
        params: IdParams,
        querystring: ExportQuery,
        response: { 200: { description: 'The orders', content: { 'text/csv': { schema: Type.Unknown() } } } },
      },
    },
    async ({ params: { id }, query: { verbatim = false, rows = 'orders' } }, reply) => {
      const count = couldExist(id) ? await countOrders(database, id) : undefined;
      if (count === undefined) return sendProblem(reply, 'unknown_sale');
      return send(reply, `${id}-${rows}.csv`, ordersCsv(pagesOfOrders(database, id, count), rows, verbatim), count);
    },
  );

  http.get(
    '/admin/money.csv',
    {
      exposeHeadRoute: false,
      config: { sales: 'filtered' },
      schema: {
        summary: 'Export the payments and refunds of all sales',
        description: 'Oldest first, from the time `from` until just before `to`.',
        querystring: MoneyQuery,
        response: { 200: { description: 'The books', content: { 'text/csv': { schema: Type.Unknown() } } } },
      },
    },
    async ({ query: { saleId, verbatim = false, ...times }, keyLimits }, reply) => {
      const from = times.from === undefined ? 0 : parseTime(times.from);
      const to = times.to === undefined ? Number.MAX_SAFE_INTEGER : parseTime(times.to);
      if (to <= from) throw new InvalidInput('to', 'must be after from');
      if (saleId !== undefined && (await catalog.get(saleId)) === undefined) return sendProblem(reply, 'unknown_sale');
      // What is recorded during the export is left out, so that the export ends while a sale runs.
      const now = await database.read((db) => readClock(db, database.dialect));
      const filter = { from, to: Math.min(to, now + 1), sales: saleId === undefined ? keyLimits.sales : [saleId] };
      return send(reply, 'money.csv', moneyCsv(database, filter, verbatim));
    },
  );
}
