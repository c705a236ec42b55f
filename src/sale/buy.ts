import { atFault, sameLines } from './basket.ts';
import type { Buy, Outcome, Refusal } from './commands.ts';
import { checkLimits, checkStock, lacksPersons } from './fit.ts';
import { issuedAt } from './ids.ts';
import { nothingFreed, offer } from './line/offer.ts';
import {
  awaitsDraw,
  BUYER,
  type Counter,
  type Failure,
  type Order,
  type OrderRecord,
  onSale,
  type RecordedLine,
  type Request,
  type RequestLine,
  type Sale,
} from './model.ts';
import { itemState } from './slots.ts';
import type { WorkingState } from './working-state.ts';

// gate/lua/admit.lua refuses in the same order as this file. One table of test cases runs against both.

export const CLOSED = { SCHEDULED: 'not_started', PAUSED: 'paused', ENDED: 'ended' } as const;

export function buy(working: WorkingState, sale: Sale, command: Buy): Outcome<Buy> {
  const { request } = command;
  const known = working.result(request.id);
  if (known !== undefined) return replay(known, request);

  const refusal = judgePurchase(working, sale, command);
  if (refusal === undefined) return placeOrder(working, sale, request);
  return command.admitted ? fail(working, request, refusal.refused) : refusal;
}

export const isIdOnly = (known: Request): boolean => 'idOnly' in known;

/** The answer to a copy of a request that is known already. */
export function replay<K extends Request & Pick<Order, 'asked'>>(known: K, request: Request): K | Refusal {
  if (isIdOnly(known)) return known;
  return sameLines({ lines: known.asked ?? known.lines }, request) ? known : { refused: 'token_reused' };
}

/** Why a request that has no result cannot become an order, if it cannot. It changes nothing. */
export function judgePurchase(
  working: WorkingState,
  sale: Sale,
  { request, admitted, veto, early }: Buy,
): Refusal | undefined {
  const { lines } = request;
  if (!admitted && sale.terms.visibility === 'draft') return { refused: 'unknown_sale' };
  if (veto !== undefined) return { refused: veto };
  // The gate of a deleted sale with this id admitted it, and it has waited in the queue since.
  if (admitted && sale.reusedAfter && issuedAt(request.id) < sale.reusedAfter) return { refused: 'ended' };
  if (!admitted && lacksPersons(sale.terms, request)) return { refused: 'busy' };
  const unknown = lines.find(({ sku }) => working.item(sku) === undefined);
  if (unknown) return { refused: 'unknown_item', sku: atFault(lines, unknown.sku) };
  // Unlike an end, a cancel also stops the requests that the gate has admitted.
  const cancelled = lines.find(({ sku }) => working.item(sku)?.terms.cancelled);
  if (cancelled) return { refused: 'ended', sku: atFault(lines, cancelled.sku) };
  const closed = admitted ? undefined : checkTimes(working, sale, lines, early);
  if (closed) return closed;
  if (awaitsDraw(sale)) return { refused: 'draw_only' };
  return (
    checkRequires(working, lines) ??
    checkLimits(working, sale.terms, request, lines) ??
    checkStock(working, lines, admitted ? onSaleOrRecalled : onSale)
  );
}

/** The gate reserved an admitted request's units before the line recalled them, so the request may take them. */
const onSaleOrRecalled = (counter: Counter): number => onSale(counter) + counter.recalled;

function checkTimes(working: WorkingState, sale: Sale, lines: Request['lines'], early?: boolean): Refusal | undefined {
  for (const { sku } of lines) {
    const item = working.item(sku)?.terms;
    const state = itemState(sale, item, working.now, early);
    if (state === 'OPEN') continue;
    return {
      refused: CLOSED[state],
      sku: item?.slot === undefined || state === 'PAUSED' ? undefined : atFault(lines, sku),
    };
  }
  return undefined;
}

function checkRequires(working: WorkingState, lines: Request['lines']): Refusal | undefined {
  for (const { sku } of lines) if (lacksRequired(working, sku, lines)) return { refused: 'requires_item', sku };
  return undefined;
}

/** Whether `sku` is an add-on, and these lines have none of the items that it requires. */
export function lacksRequired(working: WorkingState, sku: string, lines: Request['lines']): boolean {
  const requires = working.item(sku)?.terms.requires;
  return requires !== undefined && !lines.some((line) => requires.includes(line.sku));
}

/** The line of a new order, at its item's price unless another is given. */
export function orderLine(working: WorkingState, { sku, quantity }: RequestLine, price?: number): RecordedLine {
  const unitPrice = price ?? working.item(sku)?.terms.price;
  if (unitPrice === undefined) throw new Error(`the item ${JSON.stringify(sku)} was not loaded`);
  return { sku, quantity, unitPrice, refundedQuantity: 0, writtenOff: 0 };
}

export function placeOrder(working: WorkingState, { terms }: Sale, request: Request): OrderRecord {
  const payBy = working.now + terms.paymentWindowSeconds * 1_000;
  const order = working.record<OrderRecord>('order.created', {
    id: request.id,
    buyerId: request.buyerId,
    persons: request.persons,
    lines: request.lines.map((line) => orderLine(working, line)),
    channel: request.channel,
    trace: request.trace,
    status: terms.requirePayment === false ? 'PAID' : 'UNPAID',
    version: 1,
    currency: terms.currency,
    createdAt: working.now,
    payBy,
    payments: [],
    expiresAt: payBy + terms.paymentGraceSeconds * 1_000,
    steps: [],
  });
  if (order.status === 'UNPAID') return order;
  // Shops ship on `order.paid`, so an order that needs no payment has that event too.
  const steps = [{ type: 'order.paid', at: working.now, actor: BUYER }];
  return working.record<OrderRecord>('order.paid', { ...order, version: 2, steps });
}

export function fail(working: WorkingState, request: Request, code: string): Failure {
  // The request's reservation ends here. The units that it frees go to the line first.
  offer(working, nothingFreed(working.countersAskedBy(request)));
  const { id, buyerId, lines, channel, trace } = request;
  const failure: Failure = { id, buyerId, lines, channel, trace, status: 'FAILED', code, createdAt: working.now };
  return working.record('request.failed', failure);
}

export function failById(working: WorkingState, id: string, code: string): Failure {
  const blank = { id, buyerId: '', lines: [{ sku: '', quantity: 1 }], channel: '', trace: '' };
  const failure: Failure = { ...blank, status: 'FAILED', code, createdAt: working.now, idOnly: true };
  return working.record('request.failed', failure);
}
