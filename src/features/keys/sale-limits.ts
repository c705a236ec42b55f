// What a key that is limited to some sales may reach. A route is closed to it unless its path names a sale or an
// order, or the route says otherwise. So a new route cannot show or change another sale by oversight.
import type { FastifyRequest } from 'fastify';
import { couldExist } from '../../http/routing.ts';
import type { KeyLimits } from './schemas.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /**
     * Opens a route to keys that are limited to some sales. With `filtered`, the handler leaves out all that is not in
     * `request.keyLimits.sales`. With `none`, the route has nothing of any sale.
     */
    sales?: 'filtered' | 'none';
  }
}

export type SaleOfOrder = (orderId: string) => Promise<string | undefined>;

const BY_ID = /^\/admin\/(sales|orders)\/:(\w+)(\/|$)/;

export const reaches = ({ sales }: KeyLimits, saleId: string): boolean => sales?.includes(saleId) ?? true;

export async function checkSales(
  { routeOptions: { url = '', config }, params, query }: FastifyRequest,
  sales: readonly string[],
  saleOfOrder: SaleOfOrder | undefined,
): Promise<'allowed' | 'other sale' | 'all sales' | 'unknown order'> {
  const within = (saleId: unknown): 'allowed' | 'other sale' =>
    sales.some((each) => each === saleId) ? 'allowed' : 'other sale';
  const [, subject, param = ''] = BY_ID.exec(url) ?? [];
  const id = (params as Record<string, string>)[param] ?? '';
  if (subject === 'sales') return within(id);
  if (subject === 'orders' && saleOfOrder) {
    const saleId = couldExist(id) ? await saleOfOrder(id) : undefined;
    return saleId === undefined ? 'unknown order' : within(saleId);
  }
  if (config.sales === undefined) return 'all sales';
  const { saleId } = query as { saleId?: unknown };
  return saleId === undefined ? 'allowed' : within(saleId);
}
