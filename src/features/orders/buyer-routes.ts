import Type from 'typebox';
import { IdParams, SaleId } from '../../api/common.ts';
import { readKeptLines } from '../../api/lines.ts';
import { Order, OrderList, ReduceInput } from '../../api/orders.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { sendProblem } from '../../http/problems.ts';
import type { Http } from '../../http/routing.ts';
import { lapsesOfBuyer, ordersOfBuyer } from '../../ledger/orders.ts';
import type { Database } from '../../platform/sql/database.ts';
import { LIMITS } from '../../sale/limits.ts';
import { BUYER } from '../../sale/model.ts';
import { changeOrder } from './change-order.ts';
import type { Orders } from './orders.ts';
import { orderViews } from './views.ts';

export function buyerOrderRoutes(http: Http, needs: { database: Database; catalog: Catalog; orders: Orders }): void {
  const { database, catalog } = needs;

  http.get(
    '/seckill/orders',
    {
      config: { limitedAs: 'orders' },
      schema: {
        summary: "List the buyer's own orders, newest first",
        querystring: Type.Object({ saleId: Type.Optional(SaleId) }),
        response: { 200: OrderList },
      },
    },
    async ({ query: { saleId }, buyer }, reply) => {
      reply.header('cache-control', 'no-store');
      const sale = saleId === undefined ? undefined : await catalog.visible(saleId);
      if (saleId !== undefined && sale === undefined) return sendProblem(reply, 'unknown_sale');
      const found = await ordersOfBuyer(database, buyer.id, saleId, LIMITS.page);
      const orders = await orderViews(catalog, found, 'buyer');
      if (sale === undefined) return { orders };
      // Most buyers have no order that could have lapsed, and are spared the second read.
      const clean =
        orders.length < LIMITS.page && orders.every(({ status }) => status === 'UNPAID' || status === 'PAID');
      const lapses = clean ? 0 : await lapsesOfBuyer(database, buyer.id, sale.id);
      return { orders, lapsesLeft: Math.max(0, sale.terms.lapsesPerBuyer - lapses) };
    },
  );

  http.post(
    '/seckill/orders/:id/cancel',
    {
      config: { limitedAs: 'orders' },
      schema: { summary: "Cancel one of the buyer's unpaid orders", params: IdParams, response: { 200: Order } },
    },
    ({ params, buyer }, reply) =>
      changeOrder(needs, reply, { type: 'cancel', orderId: params.id, actor: BUYER, buyerId: buyer.id }),
  );

  http.post(
    '/seckill/orders/:id/reduce',
    {
      config: { limitedAs: 'orders' },
      schema: {
        summary: "Keep only a part of one of the buyer's unpaid orders",
        params: IdParams,
        body: ReduceInput,
        response: { 200: Order },
      },
    },
    ({ params, body, buyer }, reply) => {
      const lines = readKeptLines(body);
      return changeOrder(needs, reply, { type: 'reduce', orderId: params.id, actor: BUYER, buyerId: buyer.id, lines });
    },
  );
}
