// Entering an order again, under its own id, after the ledger has lost it or has lost a change to it.
import { amountOf, isPartOf, plainLines, refundedQuantityOf, sameLines } from './basket.ts';
import { orderLine } from './buy.ts';
import type { Outcome, Reenter, Refusal } from './commands.ts';
import type { OrderEventType } from './entry.ts';
import { checkLimits, checkStock, withoutLapseLimit } from './fit.ts';
import { takeOut } from './line/join.ts';
import type { Place } from './line/place.ts';
import type { Counter, OrderRecord, Sale, Step } from './model.ts';
import { keeping } from './reduce.ts';
import { countsAsLapse } from './steps.ts';
import type { WorkingState } from './working-state.ts';

type Status = Exclude<Reenter['status'], 'REFUNDED'>;

/** An order only moves forward through these stages, so entering old news changes nothing. */
const STAGE = { UNPAID: 0, EXPIRED: 1, CANCELLED: 1, PAID: 2, REFUND_DUE: 2, REFUNDED: 2 } as const;

const EVENT: Readonly<Record<Status, OrderEventType>> = {
  UNPAID: 'order.created',
  EXPIRED: 'order.expired',
  CANCELLED: 'order.cancelled',
  PAID: 'order.paid',
  REFUND_DUE: 'order.refund_due',
};

/** The window and the pause do not matter, because the buyer met them the first time. Stock and limits do. */
export function reenter(working: WorkingState, sale: Sale, command: Reenter): Outcome<Reenter> {
  const { request, actor } = command;
  // Only the shop knows a refund's id, and whether its units went back on sale. So the shop repeats the refund.
  const said = command.status === 'REFUNDED' ? 'PAID' : command.status;
  const isCancelled = request.lines.some(({ sku }) => working.item(sku)?.terms.cancelled);
  const paysAny = command.payments.some((payment) => payment.applied);
  const withdrawn = isCancelled && (said === 'UNPAID' || said === 'PAID');
  const status = withdrawn ? (paysAny ? 'REFUND_DUE' : 'CANCELLED') : said;
  const known = working.result(request.id);
  if (known?.status === 'FAILED') return { refused: 'invalid_state', detail: 'This request has failed since.' };
  if (known && (known.buyerId !== request.buyerId || !isSameOrder(known, command))) {
    return { refused: 'invalid_state', detail: 'The ledger has this order with another buyer, SKU or quantity.' };
  }
  const stillUnpaid = known?.status === 'UNPAID' && status === 'UNPAID';
  const extended = stillUnpaid && (command.payBy ?? 0) > known.payBy;
  const reduced = known !== undefined && !isPartOf(known, request);
  const isNews = extended || (stillUnpaid && reduced) || (known && !withdrawn && wasFilled(known, command));
  if (known && STAGE[status] <= STAGE[known.status] && !isNews) return known;

  if (request.lines.some(({ sku }) => working.item(sku) === undefined)) {
    return { refused: 'unknown_item', detail: 'The sale has no such item. Add it first.' };
  }
  // The order came from the line, and the ledger still has its place. Serving that place would make the order again.
  const waiting = working.place(request.buyerId);
  const place = waiting?.id === request.id && waiting.status === 'WAITING' ? waiting : undefined;
  const before = reduced ? keeping(known, request.lines) : (known ?? newOrder(working, sale, command, place));
  const takesUnits = (status === 'UNPAID' || status === 'PAID') && known?.status !== 'UNPAID';
  const refusal =
    (known || place ? undefined : checkPersons(sale, command)) ??
    checkMoney(sale, before, command) ??
    checkDraw(sale) ??
    (takesUnits ? checkRoom(working, sale, before, place) : undefined);
  if (refusal) return refusal;

  if (place) takeOut(working, place, 'SERVED');
  const type = extended ? 'order.extended' : stillUnpaid ? 'order.reduced' : EVENT[status];
  const payBy = Math.max(before.payBy, command.payBy ?? 0);
  const paid = command.payments.find((payment) => payment.applied);
  const steps: Step[] = known ? [...known.steps] : [{ type: 'order.reentered', at: working.now, actor }];
  if (reduced) {
    steps.push({ type: 'order.reduced', at: working.now, actor, lines: plainLines(before), amount: amountOf(before) });
  }
  if (type !== 'order.created' && type !== 'order.reduced') {
    const facts = paid ? { paymentId: paid.paymentId, amount: paid.amount } : extended ? { payBy } : {};
    steps.push({ type, at: working.now, actor, ...facts });
  }
  const payments = new Map(before.payments.map((payment) => [payment.paymentId, payment]));
  for (const payment of command.payments) {
    // A payment that was given back is final.
    if (payments.get(payment.paymentId)?.returned && !payment.applied) continue;
    payments.set(payment.paymentId, { receivedAt: working.now, ...payment });
  }
  const order: OrderRecord = {
    ...before,
    status,
    // The shop ignores news with a lower version than it has seen.
    version: Math.max(before.version + 1, command.version ?? 0),
    payBy,
    expiresAt: payBy + sale.terms.paymentGraceSeconds * 1_000,
    payments: [...payments.values()],
    steps,
  };
  const forgiven = status === 'PAID' && known && countsAsLapse(known) && working.holding(request.buyerId).lapses > 0;
  return working.record(type, order, status === 'EXPIRED' ? 1 : forgiven ? -1 : 0);
}

/** The ledger may have lost a reduction, or the entry may be from before one that the ledger has. */
function isSameOrder(known: OrderRecord, { request, status }: Reenter): boolean {
  if (sameLines(known, request)) return true;
  if (isPartOf(request, known)) return STAGE[known.status] < STAGE.PAID;
  return status === 'UNPAID' && isPartOf(known, request) && isPartOf(request, { lines: known.asked ?? known.lines });
}

/** A late payment that is repeated during a quarantine takes no units, although it took them the first time. */
function wasFilled(known: OrderRecord, { status, payments }: Reenter): boolean {
  if (status !== 'PAID' || known.status !== 'REFUND_DUE' || refundedQuantityOf(known) > 0) return false;
  const paidBy = known.payments.find((payment) => payment.applied)?.paymentId;
  return payments.some(({ applied, paymentId }) => applied && paymentId === paidBy);
}

function newOrder(working: WorkingState, { terms }: Sale, command: Reenter, place: Place | undefined): OrderRecord {
  const { now } = working;
  const { request, unitPrices } = command;
  const payBy = command.payBy ?? now + terms.paymentWindowSeconds * 1_000;
  return {
    ...request,
    persons: request.persons?.length ? request.persons : place?.persons,
    lines: request.lines.map((line) => orderLine(working, line, unitPrices?.get(line.sku))),
    asked: command.asked,
    status: 'UNPAID',
    version: 0,
    currency: terms.currency,
    createdAt: command.createdAt ?? now,
    payBy,
    payments: [],
    expiresAt: payBy,
    steps: [],
  };
}

/** An order that counted against no person would let that person buy the whole limit a second time. */
function checkPersons({ terms: { limitBy } }: Sale, { request }: Reenter): Refusal | undefined {
  if (limitBy === undefined || request.persons !== undefined) return undefined;
  const detail = `No gate knew this order. Add "claims" with the buyer's ${limitBy.join(', ')}. Give null for a value that you lack.`;
  return { refused: 'invalid_request', detail };
}

function checkMoney({ terms }: Sale, order: OrderRecord, { status, payments, currency }: Reenter): Refusal | undefined {
  if (currency !== undefined && currency !== order.currency) {
    return { refused: 'invalid_request', detail: `The sale is in ${order.currency}, not ${currency}.` };
  }
  if (new Set(payments.map((payment) => payment.paymentId)).size < payments.length) {
    return { refused: 'invalid_request', detail: 'Two payments have the same paymentId.' };
  }
  const applied = payments.filter((payment) => payment.applied);
  const isPaid = STAGE[status] === STAGE.PAID && terms.requirePayment !== false;
  if (applied.length !== (isPaid ? 1 : 0)) {
    const detail = `An order that is ${status} has ${isPaid ? 'exactly one' : 'no'} applied payment.`;
    return { refused: 'invalid_request', detail };
  }
  const due = amountOf(order);
  const wrong = applied.find((payment) => payment.amount !== due);
  return wrong && { refused: 'amount_mismatch', detail: `The order is for ${due}, not ${wrong.amount}.` };
}

/** A closed draw is worked out from the list and the stock, so neither may change until it is drawn. */
function checkDraw({ draw }: Sale): Refusal | undefined {
  if (draw?.stage !== 'closed') return undefined;
  const detail = 'The draw is not finished. It will give the same orders again, and you can then enter this one.';
  return { refused: 'drawing', detail };
}

function checkRoom(
  working: WorkingState,
  { terms }: Sale,
  order: OrderRecord,
  place: Place | undefined,
): Refusal | undefined {
  // This buyer came before all who are still waiting, but cannot take what a draw gave to someone else.
  const won = place?.won ? working.countersOf(place.won) : [];
  const free = (counter: Counter): number =>
    counter.available - counter.allotted + (place && won.includes(counter) ? place.quantity : 0);
  if (checkStock(working, order.lines, free)) {
    const detail = 'Too few units are left. Enter refunds first, cancel an unpaid order, or raise the stock.';
    return { refused: 'sold_out', detail };
  }
  if (!checkLimits(working, withoutLapseLimit(terms), order, order.lines)) return undefined;
  const detail = "The buyer would be over a limit. Enter refunds first, cancel the buyer's other order, or raise it.";
  return { refused: 'limit_reached', detail };
}
