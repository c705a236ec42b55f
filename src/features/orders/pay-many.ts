import { type OrderPayment, PayManyInput, type PayResult, PayResults } from '../../api/orders.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { problemOf } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import { BusyError } from '../../platform/errors.ts';
import { isRefusal } from '../../sale/commands.ts';
import { reaches } from '../keys/sale-limits.ts';
import type { KeyLimits } from '../keys/schemas.ts';
import type { Orders } from './orders.ts';
import { viewOf } from './views.ts';

type Answer = Pick<PayResult, 'order' | 'problem'>;

/** The payments are sent on together, so those of one sale share a commit. Each stands alone, in the order given. */
export function payManyRoute(http: Http, { orders, catalog }: { orders: Orders; catalog: Catalog }): void {
  const pay = async (payment: OrderPayment, actor: string, limits: KeyLimits): Promise<Answer> => {
    const saleId = couldExist(payment.orderId) ? await orders.saleOf(payment.orderId) : undefined;
    if (saleId === undefined) return { problem: problemOf('unknown_order') };
    if (!reaches(limits, saleId)) {
      return { problem: problemOf('forbidden', { detail: 'This order is in a sale that this key is not for.' }) };
    }
    const outcome = await orders.changeIn(saleId, { ...payment, type: 'pay', actor });
    if (!isRefusal(outcome)) return { order: await viewOf(catalog, outcome, 'shop') };
    const { refused, ...extra } = outcome;
    return { problem: problemOf(refused, extra) };
  };

  http.post(
    '/admin/orders/pay',
    {
      config: { activity: 'timeline', sales: 'filtered' },
      schema: {
        summary: 'Record many payments',
        description: 'Answers with one result for each payment, in the same order. Safe to repeat.',
        body: PayManyInput,
        response: { 200: PayResults },
      },
    },
    async ({ body, actor, keyLimits }) => {
      const results = body.payments.map(async (payment): Promise<PayResult> => {
        const answer = await pay(payment, actor, keyLimits).catch((error: unknown): Answer => {
          if (error instanceof BusyError) return { problem: problemOf('busy') };
          throw error;
        });
        return { orderId: payment.orderId, paymentId: payment.paymentId, ...answer };
      });
      return { results: await Promise.all(results) };
    },
  );
}
