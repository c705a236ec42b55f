import { type Buy, isRefusal, type Outcome, type Refusal } from './commands.ts';
import {
  awaitsDraw,
  BUYER,
  type Failure,
  type Holding,
  type Item,
  type OrderRecord,
  onSale,
  type Request,
  type Sale,
  type Terms,
  unitsHeld,
} from './model.ts';
import { itemState } from './slots.ts';
import type { WorkingState } from './working-state.ts';

// gate/lua/admit.lua refuses in the same order as this file. One table of test cases runs against both.

export const CLOSED = { SCHEDULED: 'not_started', PAUSED: 'paused', ENDED: 'ended' } as const;

export function buy(working: WorkingState, sale: Sale, command: Buy): Outcome<Buy> {
  const { request } = command;
  const known = working.result(request.id);
  if (known !== undefined) return replay(known, request);

  const item = judge(working, sale, command);
  if (!isRefusal(item)) return placeOrder(working, sale, item, request);
  return command.admitted ? fail(working, request, item.refused) : item;
}

export const isIdOnly = (known: Request): boolean => 'idOnly' in known;

/** The answer to a copy of a request that is known already. */
export function replay<K extends Request>(known: K, request: Request): K | Refusal {
  if (isIdOnly(known)) return known;
  return known.sku === request.sku && known.quantity === request.quantity ? known : { refused: 'token_reused' };
}

function judge(working: WorkingState, sale: Sale, { request, admitted, veto, early }: Buy): Item | Refusal {
  if (!admitted && sale.terms.visibility === 'draft') return { refused: 'unknown_sale' };
  if (veto !== undefined) return { refused: veto };
  const item = working.item(request.sku);
  if (item === undefined) return { refused: 'unknown_item' };
  const state = itemState(sale, item.terms, working.now, early);
  if (!admitted && state !== 'OPEN') return { refused: CLOSED[state] };
  if (awaitsDraw(sale)) return { refused: 'draw_only' };

  const overLimit = checkLimits(sale.terms, [item], working.holding(request.buyerId), request.quantity);
  if (overLimit) return overLimit;
  // The gate reserved these units before the line recalled them, so the request may take them.
  const available = onSale(item) + (admitted ? item.recalled : 0);
  return request.quantity > available ? { refused: 'sold_out', available } : item;
}

/** Refuses a quantity that the buyer may not order of each of these items, and names the tightest limit. */
export function checkLimits(terms: Terms, items: Item[], holding: Holding, quantity: number): Refusal | undefined {
  const allowance = Math.min(...items.map((item) => allowanceOf(terms, item, holding)));
  if (quantity <= allowance) return undefined;
  if (holding.lapses >= terms.lapsesPerBuyer) return { refused: 'limit_reached', allowance, limit: 'lapses' };
  const limit = allowance < terms.limitPerBuyer - unitsHeld(holding) ? 'item' : 'sale';
  return { refused: 'limit_reached', allowance, limit };
}

/** How many units of this item the buyer may order now. */
export function allowanceOf(terms: Terms, item: Item, holding: Holding): number {
  return holding.lapses >= terms.lapsesPerBuyer ? 0 : roomUnderLimits(terms, item, holding);
}

/** How many more units of this item the limits on units let the buyer hold. */
export function roomUnderLimits(terms: Terms, item: Item, holding: Holding): number {
  const inSale = terms.limitPerBuyer - unitsHeld(holding);
  const inItem = (item.terms.limitPerBuyer ?? Number.POSITIVE_INFINITY) - (holding.units.get(item.terms.sku) ?? 0);
  return Math.max(0, Math.min(inSale, inItem));
}

export function placeOrder(working: WorkingState, { terms }: Sale, item: Item, request: Request): OrderRecord {
  const payBy = working.now + terms.paymentWindowSeconds * 1_000;
  const order = working.record<OrderRecord>('order.created', {
    id: request.id,
    buyerId: request.buyerId,
    sku: request.sku,
    quantity: request.quantity,
    channel: request.channel,
    trace: request.trace,
    status: terms.requirePayment === false ? 'PAID' : 'UNPAID',
    version: 1,
    unitPrice: item.terms.price,
    currency: terms.currency,
    refundedQuantity: 0,
    createdAt: working.now,
    payBy,
    payments: [],
    expiresAt: payBy + terms.paymentGraceSeconds * 1_000,
    writtenOff: 0,
    steps: [],
  });
  if (order.status === 'UNPAID') return order;
  // Shops ship on `order.paid`, so an order that needs no payment has that event too.
  const steps = [{ type: 'order.paid', at: working.now, actor: BUYER }];
  return working.record<OrderRecord>('order.paid', { ...order, version: 2, steps });
}

export function fail(working: WorkingState, request: Request, code: string): Failure {
  // The request's reservation ends here. The units that it frees go to the line first.
  const item = working.item(request.sku);
  if (item?.wanted) working.offerItem(item, 0);
  return working.record<Failure>('request.failed', { ...request, status: 'FAILED', code, createdAt: working.now });
}

export function failById(working: WorkingState, id: string, code: string): Failure {
  const blank = { id, buyerId: '', sku: '', quantity: 1, channel: '', trace: '' };
  const failure: Failure = { ...blank, status: 'FAILED', code, createdAt: working.now, idOnly: true };
  return working.record('request.failed', failure);
}
