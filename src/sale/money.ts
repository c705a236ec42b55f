// The books: one record for each time that money came in or went out. A record never changes, so the books of a day
// that is over stay as they are.
import type { OrderRecord, Payment } from './model.ts';

/** A `correction` is a new notice with another amount for a rejected payment. A `return` gives such a payment back. */
export type MoneyType = 'payment' | 'correction' | 'refund' | 'return';

export interface MoneyMove {
  type: MoneyType;
  at: number;
  /** Negative for money that went out. */
  amount: number;
  /** For a refund, the payment that it comes from, if the order took one. */
  paymentId: string | undefined;
  /** Why the payment was not applied at that time. */
  code?: Payment['code'];
  refundId?: string;
  fee?: number | undefined;
}

/** The money that moved between two states of an order. */
export function moneyMoves(before: OrderRecord | undefined, after: OrderRecord, now: number): MoneyMove[] {
  const moves: MoneyMove[] = [];
  for (const { paymentId, amount, receivedAt: at, code, returned } of after.payments) {
    const earlier = before?.payments.find((payment) => payment.paymentId === paymentId);
    if (earlier === undefined) moves.push({ type: 'payment', at, amount, paymentId, code });
    else if (earlier.amount !== amount) {
      moves.push({ type: 'correction', at, amount: amount - earlier.amount, paymentId, code });
    }
    if (returned && !earlier?.returned) moves.push({ type: 'return', at: now, amount: 0 - amount, paymentId, code });
  }
  for (const { refundId, at, amount = 0, fee } of after.steps.slice(before?.steps.length)) {
    if (refundId === undefined) continue;
    const paymentId = after.payments.find((payment) => payment.applied)?.paymentId;
    moves.push({ type: 'refund', at, amount: 0 - amount, paymentId, refundId, fee });
  }
  return moves;
}
