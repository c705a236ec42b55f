import { IdParams } from '../../api/common.ts';
import { readKeptLines, readRefundLines } from '../../api/lines.ts';
import { ExtendInput, Order, PayInput, ReduceInput, RefundInput, ReturnInput } from '../../api/orders.ts';
import { parseTime } from '../../api/strings.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Http } from '../../http/routing.ts';
import { changeOrder } from './change-order.ts';
import type { Orders } from './orders.ts';

const ON_ORDER = { params: IdParams, response: { 200: Order } };

/** What a shop's checkout tells the engine. Each call can be repeated safely. */
export function shopOrderRoutes(http: Http, needs: { orders: Orders; catalog: Catalog }): void {
  http.post(
    '/admin/orders/:id/pay',
    { config: { activity: 'timeline' }, schema: { ...ON_ORDER, summary: 'Record a payment', body: PayInput } },
    ({ params, body, actor }, reply) => changeOrder(needs, reply, { ...body, type: 'pay', orderId: params.id, actor }),
  );

  http.post(
    '/admin/orders/:id/reinstate',
    { schema: { ...ON_ORDER, summary: 'Fill an order that is due a refund, if stock and limits allow' } },
    ({ params, actor }, reply) => changeOrder(needs, reply, { type: 'reinstate', orderId: params.id, actor }),
  );

  http.post(
    '/admin/orders/:id/cancel',
    { schema: { ...ON_ORDER, summary: 'Cancel an unpaid order, for good' } },
    ({ params, actor }, reply) => changeOrder(needs, reply, { type: 'cancel', orderId: params.id, actor }),
  );

  http.post(
    '/admin/orders/:id/extend',
    { config: { activity: 'timeline' }, schema: { ...ON_ORDER, summary: 'Give more time to pay', body: ExtendInput } },
    ({ params, body, actor }, reply) =>
      changeOrder(needs, reply, { type: 'extend', orderId: params.id, actor, payBy: parseTime(body.payBy) }),
  );

  http.post(
    '/admin/orders/:id/reduce',
    { schema: { ...ON_ORDER, summary: 'Keep only a part of an unpaid order', body: ReduceInput } },
    ({ params, body, actor }, reply) =>
      changeOrder(needs, reply, { type: 'reduce', orderId: params.id, actor, lines: readKeptLines(body) }),
  );

  http.post(
    '/admin/orders/:id/refund',
    { schema: { ...ON_ORDER, summary: 'Record a refund, whole or in part', body: RefundInput } },
    ({ params, body, actor }, reply) =>
      changeOrder(needs, reply, { ...body, type: 'refund', orderId: params.id, actor, lines: readRefundLines(body) }),
  );

  http.post(
    '/admin/orders/:id/return-payment',
    { schema: { ...ON_ORDER, summary: 'Record that a rejected payment was given back', body: ReturnInput } },
    ({ params, body, actor }, reply) =>
      changeOrder(needs, reply, { ...body, type: 'returnPayment', orderId: params.id, actor }),
  );
}
