import Type from 'typebox';
import { SaleId } from '../../api/common.ts';
import { OrderList } from '../../api/orders.ts';
import type { Engine } from '../../engine/engine.ts';
import { ordersOfBuyer } from '../../ledger/orders.ts';
import { LIMITS } from '../../sale/limits.ts';
import { orderViews } from '../order-views.ts';
import { sendProblem } from '../problems.ts';
import type { Http } from '../routing.ts';

export function buyerOrderRoutes(http: Http, { database, catalog }: Pick<Engine, 'database' | 'catalog'>): void {
  http.get(
    '/seckill/orders',
    {
      schema: {
        summary: "List the buyer's own orders, newest first",
        querystring: Type.Object({ saleId: Type.Optional(SaleId) }),
        response: { 200: OrderList },
      },
    },
    async ({ query: { saleId }, buyer }, reply) => {
      reply.header('cache-control', 'no-store');
      if (saleId !== undefined && (await catalog.visible(saleId)) === undefined)
        return sendProblem(reply, 'unknown_sale');
      return { orders: await orderViews(catalog, await ordersOfBuyer(database, buyer.id, saleId, LIMITS.page)) };
    },
  );
}
