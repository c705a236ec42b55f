// The books, and the cancels that are under way. The books start with the payments and refunds that the orders' timelines hold.
import { createTable, deriveRows, type Migration, type Row } from './steps.ts';

type OrderRow = { id: string; sale_id: string; currency: string; detail: string };

interface StoredStep {
  type: string;
  at: number;
  amount?: number;
  paymentId?: string;
  refundId?: string;
  code?: string;
}

const COLUMNS = {
  id: 'key',
  moved_at: 'integer',
  sale_id: 'key',
  order_id: 'key',
  kind: 'key',
  payment_id: 'key?',
  refund_id: 'key?',
  code: 'key?',
  currency: 'key',
  amount: 'integer',
  fee: 'integer',
} as const;

function moneyOf({ id, sale_id, currency, detail }: OrderRow): Row[] {
  const steps: StoredStep[] = JSON.parse(detail).steps ?? [];
  const amounts = new Map<string, number>();
  let paidBy: string | null = null;
  return steps.flatMap(({ type, at, amount = 0, paymentId, refundId, code }, index): Row[] => {
    const row = {
      // The first step made version 2 of its order.
      id: `${id}.${String(index + 2).padStart(7, '0')}.000`,
      moved_at: at,
      sale_id,
      order_id: id,
      payment_id: paymentId ?? paidBy,
      refund_id: refundId ?? null,
      code: code ?? null,
      currency,
      fee: 0,
    };
    if (refundId !== undefined) return [{ ...row, kind: 'refund', amount: 0 - amount }];
    if (paymentId === undefined) return [];
    if (type === 'order.payment_returned') return [{ ...row, kind: 'return', amount: 0 - amount }];
    if (type !== 'order.payment_rejected') paidBy = paymentId;
    const earlier = amounts.get(paymentId);
    amounts.set(paymentId, amount);
    if (earlier === undefined) return [{ ...row, kind: 'payment', amount }];
    return earlier === amount ? [] : [{ ...row, kind: 'correction', amount: amount - earlier }];
  });
}

export const money: Migration = [
  createTable({
    name: 'spillway_money',
    columns: COLUMNS,
    primaryKey: ['id'],
    indexes: { by_time: ['moved_at', 'id'], by_sale: ['sale_id', 'moved_at'] },
  }),
  createTable({
    name: 'spillway_cancellations',
    columns: { id: 'key', sale_id: 'key', skus: 'text?', actor: 'key', reason: 'text', due_at: 'integer' },
    primaryKey: ['id'],
  }),
  deriveRows<OrderRow>(
    'spillway_orders',
    {
      into: 'spillway_money',
      reads: ['sale_id', 'currency', 'detail'],
      where: 'detail is not null',
      writes: Object.keys(COLUMNS),
    },
    moneyOf,
  ),
];
