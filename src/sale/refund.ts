// Recording a refund: of a whole order or of some units, at their price or less a fee.
import { linesLeft, onlyLine, quantityOf, sameLines, sumOf, unitsOf } from './basket.ts';
import { isRefusal, type Outcome, type Refund, type Refusal } from './commands.ts';
import { type Order, type OrderRecord, type RefundRecord, type RequestLine, tookMoney } from './model.ts';
import { advance, historyFull, invalidState } from './steps.ts';
import type { WorkingState } from './working-state.ts';

type Refundable = Pick<Order, 'status' | 'lines'> & { payments: readonly { applied: boolean }[] };
export type RefundTerms = Pick<Refund, 'refundId' | 'restock' | 'lines' | 'quantity' | 'amount'>;

export function refund(working: WorkingState, order: OrderRecord, command: Refund): Outcome<Refund> {
  if (order.steps.some((step) => step.refundId === command.refundId)) return order;
  const record = workOutRefund(order, command);
  if (isRefusal(record)) return record;
  const whole = sameLines(record, { lines: linesLeft(order) });
  const full = whole ? undefined : historyFull(order);
  if (full) return full;

  const { refundId, amount, fee, restock } = record;
  const writesOff = order.status === 'PAID' && !restock;
  const lines = order.lines.map((line) => {
    const units = unitsOf(record, line.sku);
    const writtenOff = line.writtenOff + (writesOff ? units : 0);
    return { ...line, refundedQuantity: line.refundedQuantity + units, writtenOff };
  });
  const fees = (order.fees ?? 0) + fee || undefined;
  const step = { actor: command.actor, refundId, quantity: quantityOf(record), amount, restock };
  const more = { ...(lines.length > 1 && { lines: record.lines }), ...(fee > 0 && { fee }) };
  const change = { status: whole ? 'REFUNDED' : order.status, lines, fees } as const;
  return advance(working, order, change, { type: 'order.refunded', ...step, ...more }, 0, record);
}

/** What this refund would be. The CLI asks too, to check a whole file before it records any of it. */
export function workOutRefund(order: Refundable, terms: RefundTerms): RefundRecord | Refusal {
  if (order.status !== 'PAID' && order.status !== 'REFUND_DUE') return invalidState(order, 'refunded');
  const lines = terms.lines ? checkLines(order, terms.lines) : linesFor(order, terms.quantity);
  if (isRefusal(lines)) return lines;
  const price = tookMoney(order) ? sumOf(order, ({ sku, unitPrice }) => unitPrice * unitsOf({ lines }, sku)) : 0;
  const { refundId, amount = price } = terms;
  if (amount > price) {
    const detail = `amount is ${amount}, but ${price} was paid for the units of this refund.`;
    return { refused: 'invalid_request', field: 'amount', detail };
  }
  // An order that is due a refund holds no units, so none can be put back.
  return { refundId, lines, amount, fee: price - amount, restock: order.status === 'PAID' && terms.restock };
}

function checkLines(order: Refundable, lines: readonly RequestLine[]): readonly RequestLine[] | Refusal {
  const rest = { lines: linesLeft(order) };
  for (const { sku, quantity } of lines) {
    const [name, left] = [JSON.stringify(sku), unitsOf(rest, sku)];
    if (unitsOf(order, sku) === 0) {
      return { refused: 'invalid_request', field: 'lines', sku, detail: `The order has no line for ${name}.` };
    }
    if (quantity > left) {
      const detail = `${quantity} of ${name} is more than the ${left} not yet refunded.`;
      return { refused: 'invalid_state', field: 'lines', sku, detail };
    }
  }
  return lines;
}

function linesFor(order: Refundable, quantity: number | undefined): readonly RequestLine[] | Refusal {
  const lines = linesLeft(order);
  const left = quantityOf({ lines });
  if (quantity === undefined || quantity === left) return lines;
  if (quantity > left) {
    const detail = `quantity is more than the ${left} not yet refunded.`;
    return { refused: 'invalid_state', field: 'quantity', detail };
  }
  const only = onlyLine(order);
  if (only) return [{ sku: only.sku, quantity }];
  const detail = 'quantity cannot say which units of an order with several lines are meant. Name their SKUs.';
  return { refused: 'invalid_request', field: 'quantity', detail };
}
