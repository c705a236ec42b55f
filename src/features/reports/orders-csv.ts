import { formatTime } from '../../api/strings.ts';
import type { SaleOrder } from '../../ledger/orders.ts';
import { amountOf, onlyLine, quantityOf, refundedAmountOf, refundedQuantityOf } from '../../sale/basket.ts';
import type { OrderLine, OrderRecord, Payment } from '../../sale/model.ts';
import { type Columns, csvFile } from './csv.ts';

const applied = (order: OrderRecord): Payment | undefined => order.payments.find((payment) => payment.applied);

/** Rejected payments can have any amount, so their sum can pass 2^53. */
function paymentsThat(order: OrderRecord, count: (payment: Payment) => boolean | undefined): bigint {
  return order.payments.reduce((sum, payment) => (count(payment) ? sum + BigInt(payment.amount) : sum), 0n);
}

const ORDER_COLUMNS: Columns<SaleOrder> = {
  id: ({ order }, text) => text(order.id),
  saleId: ({ saleId }, text) => text(saleId),
  buyerId: ({ order }, text) => text(order.buyerId),
  sku: ({ order }, text) => text(onlyLine(order)?.sku ?? ''),
  status: ({ order }) => order.status,
  quantity: ({ order }) => quantityOf(order),
  refundedQuantity: ({ order }) => refundedQuantityOf(order),
  currency: ({ order }) => order.currency,
  unitPrice: ({ order }) => onlyLine(order)?.unitPrice,
  amount: ({ order }) => amountOf(order),
  refundedAmount: ({ order }) => refundedAmountOf(order),
  rejectedAmount: ({ order }) => paymentsThat(order, (payment) => !payment.applied),
  channel: ({ order }, text) => text(order.channel),
  createdAt: ({ order }) => formatTime(order.createdAt),
  payBy: ({ order }) => formatTime(order.payBy),
  paymentId: ({ order }, text) => text(applied(order)?.paymentId ?? ''),
  paidAt: ({ order }) => {
    const payment = applied(order);
    return payment && formatTime(payment.receivedAt);
  },
  fees: ({ order }) => order.fees ?? 0,
  returnedAmount: ({ order }) => paymentsThat(order, (payment) => payment.returned),
  lines: ({ order }) =>
    onlyLine(order) ? '' : order.lines.map(({ sku, quantity }) => `${quantity} × ${sku}`).join(', '),
};

/** Every figure is the line's own, so that each column can be added up. */
const LINE_COLUMNS: Columns<SaleOrder & { line: OrderLine }> = {
  orderId: ({ order }, text) => text(order.id),
  saleId: ({ saleId }, text) => text(saleId),
  buyerId: ({ order }, text) => text(order.buyerId),
  sku: ({ line }, text) => text(line.sku),
  status: ({ order }) => order.status,
  quantity: ({ line }) => line.quantity,
  refundedQuantity: ({ line }) => line.refundedQuantity,
  currency: ({ order }) => order.currency,
  unitPrice: ({ line }) => line.unitPrice,
  amount: ({ line }) => line.unitPrice * line.quantity,
  channel: ({ order }, text) => text(order.channel),
  createdAt: ({ order }) => formatTime(order.createdAt),
};

async function* linesOf(pages: AsyncIterable<SaleOrder[]>): AsyncGenerator<(SaleOrder & { line: OrderLine })[]> {
  for await (const page of pages) yield page.flatMap((found) => found.order.lines.map((line) => ({ ...found, line })));
}

export function ordersCsv(
  pages: AsyncIterable<SaleOrder[]>,
  rows: 'orders' | 'lines',
  verbatim: boolean,
): AsyncGenerator<string> {
  return rows === 'lines' ? csvFile(LINE_COLUMNS, linesOf(pages), verbatim) : csvFile(ORDER_COLUMNS, pages, verbatim);
}
