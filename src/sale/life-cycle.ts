// What can happen to an order once it is made. docs/orders.md draws it.
import { roomUnderLimits } from './buy.ts';
import type { Cancel, Extend, OrderCommand, Pay, Refund, Refusal } from './commands.ts';
import type { OrderEventType } from './entry.ts';
import { LIMITS } from './limits.ts';
import { BUYER, type OrderRecord, onSale, type Payment, type Sale, type Step } from './model.ts';
import type { WorkingState } from './working-state.ts';

type Outcome = OrderRecord | Refusal;

export function changeOrder(working: WorkingState, sale: Sale, command: OrderCommand): Outcome {
  const order = working.result(command.orderId);
  if (order === undefined || order.status === 'FAILED') return { refused: 'unknown_order' };
  switch (command.type) {
    case 'pay':
      return pay(working, sale, order, command);
    case 'cancel':
      return cancel(working, order, command);
    case 'extend':
      return extend(working, sale, order, command);
    case 'refund':
      return refund(working, order, command);
    case 'expire':
      // A payment or an extension may have come since the scheduler looked.
      if (order.status !== 'UNPAID' || working.now < order.expiresAt) return order;
      return advance(working, order, { status: 'EXPIRED' }, { type: 'order.expired', actor: 'scheduler' }, 1);
  }
}

function advance(
  working: WorkingState,
  order: OrderRecord,
  change: Partial<OrderRecord>,
  step: Omit<Step, 'at'> & { type: OrderEventType },
  lapses = 0,
): OrderRecord {
  const steps = [...order.steps, { ...step, at: working.now }];
  return working.record(step.type, { ...order, ...change, version: order.version + 1, steps }, lapses);
}

function invalidState(order: OrderRecord, action: string): Refusal {
  return { refused: 'invalid_state', detail: `An order that is ${order.status} cannot be ${action}.` };
}

/** Limits the steps that could be repeated for ever. A step that changes the order's status is never refused. */
function historyFull(order: OrderRecord): Refusal | undefined {
  if (order.steps.length < LIMITS.stepsPerOrder) return undefined;
  const detail = `This order has had ${LIMITS.stepsPerOrder} changes. This one was not recorded.`;
  return { refused: 'too_many_changes', detail };
}

function pay(working: WorkingState, sale: Sale, order: OrderRecord, { paymentId, amount: given, actor }: Pay): Outcome {
  const earlier = order.payments.find((payment) => payment.paymentId === paymentId);
  if (earlier?.applied) return order;

  const due = order.unitPrice * order.quantity;
  const amount = given ?? earlier?.amount ?? due;
  // One id is one sum of money, so a corrected notice replaces the earlier one. The steps keep both.
  const keeping = (payment: Pick<Payment, 'applied' | 'code'>): Payment[] => [
    ...order.payments.filter((other) => other !== earlier),
    { paymentId, amount, receivedAt: working.now, ...payment },
  ];
  const step = { actor, paymentId, amount };

  const paidAlready = order.payments.some((payment) => payment.applied);
  if (paidAlready || amount !== due) {
    const code = paidAlready ? 'already_paid' : 'amount_mismatch';
    if (earlier?.amount !== amount) {
      const full = historyFull(order);
      if (full) return full;
      const payments = keeping({ applied: false, code });
      advance(working, order, { payments }, { ...step, type: 'order.payment_rejected', code });
    }
    const cause = paidAlready ? 'Another payment has paid this order.' : `The order is for ${due}, not ${amount}.`;
    return { refused: code, detail: `${cause} This payment is recorded on the order, and should be returned.` };
  }

  const payments = keeping({ applied: true });
  if (order.status !== 'UNPAID' && !canRevive(working, sale, order)) {
    return advance(working, order, { status: 'REFUND_DUE', payments }, { ...step, type: 'order.refund_due' });
  }
  // A buyer who paid after all was not hoarding, and gets the lapse back.
  const lapses = order.status === 'UNPAID' ? 0 : -1;
  return advance(working, order, { status: 'PAID', payments }, { ...step, type: 'order.paid' }, lapses);
}

/** Whether an order that gave its units back can take them again. The window and the pause do not matter. */
function canRevive(working: WorkingState, { terms }: Sale, order: OrderRecord): boolean {
  if (working.isBlocked(order.buyerId)) return false;
  if (order.steps.some((step) => step.type === 'order.cancelled' && step.actor !== BUYER)) return false;
  const item = working.item(order.sku);
  if (item === undefined) return false;
  return order.quantity <= Math.min(onSale(item), roomUnderLimits(terms, item, working.holding(order.buyerId)));
}

function cancel(working: WorkingState, order: OrderRecord, { actor, buyerId }: Cancel): Outcome {
  if (actor === BUYER && buyerId !== order.buyerId) return { refused: 'unknown_order' };
  if (order.status === 'PAID') return invalidState(order, 'cancelled');
  if (order.status !== 'UNPAID') return order;
  return advance(working, order, { status: 'CANCELLED' }, { type: 'order.cancelled', actor }, actor === BUYER ? 1 : 0);
}

function extend(working: WorkingState, { terms }: Sale, order: OrderRecord, { payBy, actor }: Extend): Outcome {
  if (order.status !== 'UNPAID') return invalidState(order, 'extended');
  if (payBy === order.payBy) return order;
  if (payBy < order.payBy || payBy > working.now + LIMITS.windowSeconds * 1_000) {
    const detail = `payBy must be later than the order's, and at most ${LIMITS.windowSeconds} seconds from now.`;
    return { refused: 'invalid_request', field: 'payBy', detail };
  }
  const expiresAt = Math.max(order.expiresAt, payBy + terms.paymentGraceSeconds * 1_000);
  return historyFull(order) ?? advance(working, order, { payBy, expiresAt }, { type: 'order.extended', actor, payBy });
}

function refund(working: WorkingState, order: OrderRecord, command: Refund): Outcome {
  const { refundId, actor } = command;
  if (order.steps.some((step) => step.refundId === refundId)) return order;
  if (order.status !== 'PAID' && order.status !== 'REFUND_DUE') return invalidState(order, 'refunded');

  const left = order.quantity - order.refundedQuantity;
  const { quantity = left } = command;
  if (quantity > left) {
    return {
      refused: 'invalid_state',
      field: 'quantity',
      detail: `quantity is more than the ${left} not yet refunded.`,
    };
  }
  const full = quantity < left ? historyFull(order) : undefined;
  if (full) return full;

  // An order that is due a refund holds no units, so none can be put back or written off.
  const holdsUnits = order.status === 'PAID';
  const restock = holdsUnits && command.restock;
  const change = {
    status: quantity === left ? 'REFUNDED' : order.status,
    refundedQuantity: order.refundedQuantity + quantity,
    writtenOff: order.writtenOff + (holdsUnits && !restock ? quantity : 0),
  } as const;
  const amount = quantity * order.unitPrice;
  return advance(working, order, change, { type: 'order.refunded', actor, refundId, quantity, amount, restock });
}
