import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, PageQuery, readCursor } from '../../api/common.ts';
import { OrderDetail, OrderPage } from '../../api/orders.ts';
import { timelineView } from '../../api/views.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { orderCursor, parseOrderCursor } from '../../formats/cursors.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import { listOrders, readOrder } from '../../ledger/orders.ts';
import type { Database } from '../../platform/sql/database.ts';
import { traceIdOf } from '../../platform/telemetry/trace.ts';
import { orderViews, viewOf } from './views.ts';

export function adminOrderRoutes(http: Http, { database, catalog }: { database: Database; catalog: Catalog }): void {
  http.get(
    '/admin/sales/:id/orders',
    {
      schema: {
        summary: "List a sale's orders, oldest first",
        params: IdParams,
        querystring: Type.Object(PageQuery),
        response: { 200: OrderPage },
      },
    },
    async ({ params: { id }, query: { limit = DEFAULT_PAGE, cursor } }, reply) => {
      const after = readCursor(cursor, parseOrderCursor) ?? 0;
      if (!couldExist(id) || (await catalog.get(id)) === undefined) return sendProblem(reply, 'unknown_sale');
      const orders = await listOrders(database, id, after, limit + 1);
      const { rows, next } = pageOf(orders, limit, orderCursor);
      return { orders: await orderViews(catalog, rows, 'shop'), next };
    },
  );

  http.get(
    '/admin/orders/:id',
    { schema: { summary: 'Read an order and its timeline', params: IdParams, response: { 200: OrderDetail } } },
    async ({ params: { id } }, reply) => {
      const found = couldExist(id) ? await readOrder(database, id) : undefined;
      if (found === undefined) return sendProblem(reply, 'unknown_order');
      return {
        ...(await viewOf(catalog, found, 'shop')),
        traceId: traceIdOf(found.order),
        timeline: timelineView(found.order),
      };
    },
  );
}
