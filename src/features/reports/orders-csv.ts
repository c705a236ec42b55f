import { stringify } from 'csv-stringify/sync';
import { formatTime } from '../../api/strings.ts';
import { CSV_FORMAT, keepAsText } from '../../formats/spreadsheet.ts';
import type { SaleOrder } from '../../ledger/orders.ts';
import { amountOf, onlyLine, quantityOf, refundedAmountOf, refundedQuantityOf } from '../../sale/basket.ts';
import type { OrderRecord, Payment } from '../../sale/model.ts';

type Cell = string | number | bigint | undefined;
type Guard = (text: string) => string;

const applied = (order: OrderRecord): Payment | undefined => order.payments.find((payment) => payment.applied);

const COLUMNS: Readonly<Record<string, (order: OrderRecord, text: Guard, saleId: string) => Cell>> = {
  id: (order, text) => text(order.id),
  saleId: (_order, text, saleId) => text(saleId),
  buyerId: (order, text) => text(order.buyerId),
  sku: (order, text) => text(onlyLine(order)?.sku ?? ''),
  status: (order) => order.status,
  quantity: quantityOf,
  refundedQuantity: refundedQuantityOf,
  currency: (order) => order.currency,
  unitPrice: (order) => onlyLine(order)?.unitPrice,
  amount: amountOf,
  refundedAmount: (order) => (applied(order) ? refundedAmountOf(order) : 0),
  rejectedAmount: (order) => order.payments.reduce((sum, each) => (each.applied ? sum : sum + BigInt(each.amount)), 0n),
  channel: (order, text) => text(order.channel),
  createdAt: (order) => formatTime(order.createdAt),
  payBy: (order) => formatTime(order.payBy),
  paymentId: (order, text) => text(applied(order)?.paymentId ?? ''),
  paidAt: (order) => {
    const payment = applied(order);
    return payment && formatTime(payment.receivedAt);
  },
};

/** The file, a page at a time. `verbatim` is for programs: it leaves out all that is there for a spreadsheet's sake. */
export async function* ordersCsv(pages: AsyncIterable<SaleOrder[]>, verbatim: boolean): AsyncGenerator<string> {
  const guard: Guard = verbatim ? (text) => text : keepAsText;
  const cells = Object.values(COLUMNS);
  // Without the byte order mark, Excel reads the file in the system's legacy encoding.
  yield stringify([Object.keys(COLUMNS)], { ...CSV_FORMAT, bom: !verbatim });
  for await (const page of pages) {
    const rows = page.map(({ order, saleId }) => cells.map((cell) => cell(order, guard, saleId)));
    yield stringify(rows, CSV_FORMAT);
  }
}
