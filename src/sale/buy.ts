import { type Buy, isRefusal, type Outcome, type Refusal } from './commands.ts';
import type { Draft } from './draft.ts';
import {
  awaitsDraw,
  type Failure,
  type Holding,
  type Item,
  type OrderRecord,
  onSale,
  type Request,
  type Sale,
  saleState,
  type Terms,
  unitsHeld,
} from './model.ts';

// gate/lua/admit.lua refuses in the same order as this file. One table of test cases runs against both.

export const CLOSED = { SCHEDULED: 'not_started', PAUSED: 'paused', ENDED: 'ended' } as const;

export function buy(draft: Draft, sale: Sale, command: Buy): Outcome<Buy> {
  const { request } = command;
  const known = draft.result(request.id);
  if (known !== undefined) return replay(known, request);

  const item = judge(draft, sale, command);
  if (!isRefusal(item)) return placeOrder(draft, sale, item, request);
  return command.admitted ? fail(draft, request, item.refused) : item;
}

/** A failure that could be stored only by its id. It tells nothing of its buyer, and answers whoever knows that id. */
export const isBare = (known: Request): boolean => known.buyerId === '';

/** The answer to a copy of a request that is known already. */
export function replay<K extends Request>(known: K, request: Request): K | Refusal {
  if (isBare(known)) return known;
  return known.sku === request.sku && known.quantity === request.quantity ? known : { refused: 'token_reused' };
}

function judge(draft: Draft, sale: Sale, { request, admitted, veto, early }: Buy): Item | Refusal {
  if (!admitted && sale.terms.visibility === 'draft') return { refused: 'unknown_sale' };
  if (veto !== undefined) return { refused: veto };
  const item = draft.item(request.sku);
  if (item === undefined) return { refused: 'unknown_item' };
  const state = saleState(sale, draft.now, early);
  if (!admitted && state !== 'OPEN') return { refused: CLOSED[state] };
  if (awaitsDraw(sale)) return { refused: 'draw_only' };

  const allowance = allowanceOf(sale.terms, item, draft.holding(request.buyerId));
  if (request.quantity > allowance) return { refused: 'limit_reached', allowance };
  // A reservation came before any recall.
  const available = onSale(item) + (admitted ? item.recalled : 0);
  return request.quantity > available ? { refused: 'sold_out', available } : item;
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

export function placeOrder(draft: Draft, { terms }: Sale, item: Item, request: Request): OrderRecord {
  const payBy = draft.now + terms.paymentWindowSeconds * 1_000;
  return draft.record<OrderRecord>('order.created', {
    id: request.id,
    buyerId: request.buyerId,
    sku: request.sku,
    quantity: request.quantity,
    channel: request.channel,
    trace: request.trace,
    status: 'UNPAID',
    version: 1,
    unitPrice: item.terms.price,
    currency: terms.currency,
    refundedQuantity: 0,
    createdAt: draft.now,
    payBy,
    payments: [],
    expiresAt: payBy + terms.paymentGraceSeconds * 1_000,
    writtenOff: 0,
    steps: [],
  });
}

export function fail(draft: Draft, request: Request, code: string): Failure {
  // Its reservation ends, and the line comes first for those units too.
  const item = draft.item(request.sku);
  if (item?.wanted) draft.offerItem(item, 0);
  return draft.record<Failure>('request.failed', { ...request, status: 'FAILED', code, createdAt: draft.now });
}
