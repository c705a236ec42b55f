// The rows of the books.
import type { Tables } from '../platform/sql/table.ts';
import type { OrderRecord } from '../sale/model.ts';
import type { MoneyMove } from '../sale/money.ts';

/** The rows for what one commit did to an order. Their ids sort in the order of the moves. */
export function fromMoney(saleId: string, order: OrderRecord, moves: readonly MoneyMove[]): Tables['spillway_money'][] {
  return moves.map((move, index) => ({
    id: `${order.id}.${String(order.version).padStart(7, '0')}.${String(index).padStart(3, '0')}`,
    moved_at: move.at,
    sale_id: saleId,
    order_id: order.id,
    kind: move.type,
    payment_id: move.paymentId ?? null,
    refund_id: move.refundId ?? null,
    code: move.code ?? null,
    currency: order.currency,
    amount: move.amount,
    fee: move.fee ?? 0,
  }));
}
