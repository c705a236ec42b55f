// What can happen to an order once it is made. docs/orders.md draws it.
import { amountOf, linesLeft } from './basket.ts';
import { cancelledSku, withdraw } from './cancel-items.ts';
import type { Cancel, Extend, OrderCommand, Pay, Refusal, Reinstate, ReturnPayment } from './commands.ts';
import { checkLimits, checkStock, withoutLapseLimit } from './fit.ts';
import { LIMITS } from './limits.ts';
import { BUYER, type OrderRecord, onSale, type Payment, type Sale, tookMoney } from './model.ts';
import { reduce } from './reduce.ts';
import { refund } from './refund.ts';
import { itemEndOf } from './slots.ts';
import { advance, countsAsLapse, historyFull, invalidState } from './steps.ts';
import type { WorkingState } from './working-state.ts';

type Outcome = OrderRecord | Refusal;

export function changeOrder(working: WorkingState, sale: Sale, command: OrderCommand): Outcome {
  const order = working.result(command.orderId);
  if (order === undefined || order.status === 'FAILED') return { refused: 'unknown_order' };
  switch (command.type) {
    case 'pay':
      return pay(working, sale, order, command);
    case 'reinstate':
      return reinstate(working, sale, order, command);
    case 'cancel':
      return cancel(working, order, command);
    case 'extend':
      return extend(working, sale, order, command);
    case 'reduce':
      return reduce(working, order, command);
    case 'refund':
      return refund(working, order, command);
    case 'returnPayment':
      return returnPayment(working, order, command);
    case 'withdraw':
      return withdraw(working, order, command);
    case 'expire':
      // A payment or an extension may have come since the scheduler looked.
      if (order.status !== 'UNPAID' || working.now < order.expiresAt) return order;
      return advance(working, order, { status: 'EXPIRED' }, { type: 'order.expired', actor: 'scheduler' }, 1);
  }
}

function pay(working: WorkingState, sale: Sale, order: OrderRecord, { paymentId, amount: given, actor }: Pay): Outcome {
  const earlier = order.payments.find((payment) => payment.paymentId === paymentId);
  if (earlier?.applied) return order;
  // The buyer has this money back, so not even a corrected notice may pay the order with it.
  if (earlier?.returned) {
    const detail = 'This payment was rejected, and has been returned already.';
    return { refused: earlier.code ?? 'invalid_state', detail };
  }

  const due = amountOf(order);
  const amount = given ?? earlier?.amount ?? due;
  // One id is one sum of money, so a corrected notice replaces the earlier one. The steps keep both.
  const keeping = (payment: Pick<Payment, 'applied' | 'code'>): Payment[] => [
    ...order.payments.filter((other) => other !== earlier),
    { paymentId, amount, receivedAt: working.now, ...payment },
  ];
  const step = { actor, paymentId, amount };

  const needless = sale.terms.requirePayment === false;
  const paidAlready = needless || tookMoney(order);
  if (paidAlready || amount !== due) {
    const code = paidAlready ? 'already_paid' : 'amount_mismatch';
    if (earlier?.amount !== amount) {
      const full = historyFull(order);
      if (full) return full;
      const payments = keeping({ applied: false, code });
      advance(working, order, { payments }, { ...step, type: 'order.payment_rejected', code });
    }
    const paidBy = needless ? 'This sale requires no payment.' : 'Another payment has paid this order.';
    const cause = paidAlready ? paidBy : `The order is for ${due}, not ${amount}.`;
    return { refused: code, detail: `${cause} This payment is recorded on the order, and should be returned.` };
  }

  const payments = keeping({ applied: true });
  const filled = order.status === 'UNPAID' ? !cancelledSku(working, order) : canRevive(working, sale, order);
  if (!filled) {
    return advance(working, order, { status: 'REFUND_DUE', payments }, { ...step, type: 'order.refund_due' });
  }
  // A buyer who paid after all was not hoarding, and gets the lapse back.
  const lapses = order.status === 'UNPAID' ? 0 : -1;
  return advance(working, order, { status: 'PAID', payments }, { ...step, type: 'order.paid' }, lapses);
}

/**
 * Whether a late payment takes its order's units again. After the end, the shop may have sold them elsewhere. During a
 * quarantine, a unit that looks free may belong to an order that the ledger has lost.
 */
function canRevive(working: WorkingState, sale: Sale, order: OrderRecord): boolean {
  if (working.quarantined) return false;
  const open = order.lines.every(({ sku }) => working.now < itemEndOf(sale, working.item(sku)?.terms));
  return open && !shopCancelled(order) && checkRetake(working, sale, order) === undefined;
}

function shopCancelled({ steps }: OrderRecord): boolean {
  return steps.some(({ type, actor }) => type === 'order.voided' || (type === 'order.cancelled' && actor !== BUYER));
}

/** Why an order that gave its units back cannot take them again. The window and the pause do not matter. */
function checkRetake(working: WorkingState, { terms }: Sale, order: OrderRecord): Refusal | undefined {
  if (working.isBlocked(order.buyerId)) {
    return { refused: 'invalid_state', detail: 'This buyer is blocked. Unblock the buyer first, or refund the order.' };
  }
  const sku = cancelledSku(working, order);
  if (sku !== undefined) {
    return { refused: 'invalid_state', sku, detail: `The item ${JSON.stringify(sku)} is cancelled. Refund it first.` };
  }
  const lines = linesLeft(order);
  const over = checkLimits(working, withoutLapseLimit(terms), order, lines);
  if (over) return { ...over, detail: 'The buyer would be over a limit. Raise the limit first, or refund the order.' };
  const short = checkStock(working, lines, onSale);
  return short && { ...short, detail: 'Too few units are on sale. Raise the stock first, or refund the order.' };
}

/** The shop chooses to fill an order instead of refunding it. Its event is `order.paid`, on which every shop ships. */
function reinstate(working: WorkingState, sale: Sale, order: OrderRecord, { actor }: Reinstate): Outcome {
  if (order.status === 'PAID') return order;
  if (order.status !== 'REFUND_DUE') return invalidState(order, 'reinstated');
  const refusal = checkRetake(working, sale, order);
  if (refusal) return refusal;
  const { paymentId, amount } = order.payments.find((payment) => payment.applied) ?? {};
  const step = { type: 'order.paid', actor, paymentId, amount, reinstated: true } as const;
  return advance(working, order, { status: 'PAID' }, step, countsAsLapse(order) ? -1 : 0);
}

function cancel(working: WorkingState, order: OrderRecord, { actor, buyerId }: Cancel): Outcome {
  const byBuyer = actor === BUYER;
  if (byBuyer && buyerId !== order.buyerId) return { refused: 'unknown_order' };
  if (order.status === 'PAID') return invalidState(order, 'cancelled');
  if (order.status === 'UNPAID') {
    return advance(working, order, { status: 'CANCELLED' }, { type: 'order.cancelled', actor }, byBuyer ? 1 : 0);
  }
  // The order lapsed first. The shop's cancel is still recorded, so that no payment revives the order.
  const lapsed = order.status === 'EXPIRED' || order.status === 'CANCELLED';
  if (byBuyer || !lapsed || shopCancelled(order)) return order;
  return advance(working, order, {}, { type: 'order.voided', actor });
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

/** Each rejected payment is returned at most once, so this needs no limit of its own. */
function returnPayment(working: WorkingState, order: OrderRecord, { paymentId, actor }: ReturnPayment): Outcome {
  const payment = order.payments.find((each) => each.paymentId === paymentId);
  if (payment === undefined || payment.applied) {
    const detail = payment ? 'This payment paid the order. Record a refund instead.' : 'The order has no such payment.';
    return { refused: 'invalid_state', field: 'paymentId', detail };
  }
  if (payment.returned) return order;
  const payments = order.payments.map((each): Payment => (each === payment ? { ...each, returned: true } : each));
  const { amount } = payment;
  return advance(working, order, { payments }, { type: 'order.payment_returned', actor, paymentId, amount });
}
