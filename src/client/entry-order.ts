// The engine sorts the orders of one call, and the client sorts a list that takes several calls.
// It is here because a page loads the client's folder alone.
import type { OrderStatus } from '../sale/model.ts';

/** Orders that give units back go first. If units are short, paid orders get them before unpaid ones. */
const TURNS: readonly OrderStatus[] = ['CANCELLED', 'EXPIRED', 'REFUND_DUE', 'PAID', 'UNPAID', 'REFUNDED'];

export function inEntryOrder<T extends { status: OrderStatus }>(orders: readonly T[]): T[] {
  return [...orders].sort((a, b) => TURNS.indexOf(a.status) - TURNS.indexOf(b.status));
}
