// The rules' values as the API shows them.

import { amountOf, onlyLine, plainLines, quantityOf, refundedAmountOf, refundedQuantityOf } from '../sale/basket.ts';
import { availableIn, countersIn, leastOf, stockOf } from '../sale/counters.ts';
import { roundDueAt } from '../sale/line/beacon.ts';
import type { Line } from '../sale/line/place.ts';
import type * as model from '../sale/model.ts';
import { BUYER, endOf, itemTermsIn, shownState } from '../sale/model.ts';
import type { DrawState } from './draws.ts';
import type { Order, OrderDetail, Refund, Result } from './orders.ts';
import type { AdminSale, PublicSale } from './sales.ts';
import { formatTime } from './strings.ts';

type StockedSale = model.SaleWithItems & { pools: readonly model.Pool[]; line: Line };

export function orderView(sale: { id: string; terms: Pick<model.Terms, 'checkoutUrl'> }, order: model.Order): Order {
  const only = onlyLine(order);
  return {
    id: order.id,
    version: order.version,
    saleId: sale.id,
    buyerId: order.buyerId,
    sku: only?.sku ?? null,
    quantity: quantityOf(order),
    refundedQuantity: refundedQuantityOf(order),
    unitPrice: only?.unitPrice ?? null,
    amount: amountOf(order),
    refundedAmount: refundedAmountOf(order),
    lines: order.lines.map(({ sku, quantity, refundedQuantity, unitPrice }) => {
      return { sku, quantity, refundedQuantity, unitPrice, amount: unitPrice * quantity };
    }),
    currency: order.currency,
    channel: order.channel || null,
    status: order.status,
    createdAt: formatTime(order.createdAt),
    payBy: formatTime(order.payBy),
    // Neither id has a character that a URL would need escaped.
    checkoutUrl: sale.terms.checkoutUrl?.replaceAll('{orderId}', order.id).replaceAll('{saleId}', sale.id) ?? null,
    payments: order.payments.map((payment) => ({ ...payment, receivedAt: formatTime(payment.receivedAt) })),
  };
}

/** An order with its items' metadata, for admin answers and webhooks. It must never reach a buyer. */
export function shopOrderView(sale: model.SaleWithItems, order: model.Order): Order {
  const view = orderView(sale, order);
  return { ...view, lines: view.lines.map((line) => ({ ...line, metadata: itemTermsIn(sale, line.sku)?.metadata })) };
}

/** What a request asked for. Only a basket has `lines`, and it has no `sku`. */
export function askedView(request: model.Request): {
  sku: string | null;
  quantity: number;
  lines?: model.RequestLine[];
} {
  const only = onlyLine(request);
  if (only) return { sku: only.sku, quantity: only.quantity };
  return {
    sku: null,
    quantity: quantityOf(request),
    lines: plainLines(request),
  };
}

export function refundView(refund: model.RefundRecord | undefined): Refund | undefined {
  return refund && { ...refund, lines: plainLines(refund) };
}

export function timelineView(order: model.OrderRecord): OrderDetail['timeline'] {
  return [{ type: 'order.created', at: order.createdAt, actor: BUYER }, ...order.steps].map(
    ({ at, payBy, lines, ...step }: model.Step) => ({
      ...step,
      lines: lines && [...lines],
      at: formatTime(at),
      payBy: payBy === undefined ? undefined : formatTime(payBy),
    }),
  );
}

export function resultView(sale: model.Sale, result: model.Result | { status: 'PROCESSING'; id: string }): Result {
  const requestId = result.id;
  if (result.status === 'PROCESSING') return { requestId, status: result.status };
  if (result.status === 'FAILED') return { requestId, status: result.status, code: result.code };
  return { requestId, status: 'SUCCESS', order: orderView(sale, result) };
}

/** Field by field: the seed beside them is secret. */
export function drawStateView({ stage, seedHash, beacon, head }: model.Draw): DrawState {
  if (beacon === undefined) return { stage, seedHash };
  const { chain, round, key } = beacon;
  return { stage, seedHash, beacon: { chain, round, dueAt: formatTime(roundDueAt(chain, round)) }, key, head };
}

type LineTimes = Pick<AdminSale, 'drawAt' | 'entriesCloseAt' | 'lineClosesAt'>;

function lineView({
  terms,
  draw,
}: model.Sale): Pick<AdminSale, 'beacon' | 'draw'> & Record<keyof LineTimes, string | undefined> {
  const time = (name: keyof LineTimes): string | undefined =>
    terms[name] === undefined ? undefined : formatTime(terms[name]);
  return {
    drawAt: time('drawAt'),
    entriesCloseAt: time('entriesCloseAt'),
    lineClosesAt: time('lineClosesAt'),
    beacon: terms.beacon,
    draw: draw && drawStateView(draw),
  };
}

function slotsView({ slots }: model.Terms): AdminSale['slots'] {
  return slots?.map((slot) => ({ ...slot, startsAt: formatTime(slot.startsAt), endsAt: formatTime(slot.endsAt) }));
}

function roomView({ room }: model.Terms): AdminSale['room'] {
  return room && { ...room, opensAt: formatTime(room.opensAt) };
}

type Counts = Omit<NonNullable<AdminSale['pools']>[number], keyof model.PoolTerms>;

function countsView({ unpaid, paid, writtenOff, kept, recalled }: model.Counter, available: number): Counts {
  return { available, unpaid, paid, writtenOff, kept: Math.min(kept + recalled, available) };
}

/** `allPaused` is the live setting that pauses every sale. */
export function adminSaleView(sale: StockedSale, allPaused: boolean, now: number): AdminSale {
  const { id, revision, paused, terms, pools } = sale;
  const countersOf = countersIn(sale);
  return {
    ...terms,
    id,
    revision,
    paused,
    state: shownState(sale, allPaused, now),
    serverTime: formatTime(now),
    startsAt: formatTime(terms.startsAt),
    endsAt: formatTime(endOf(sale)),
    plannedEndsAt: sale.earlyEnd && formatTime(terms.endsAt),
    ...lineView(sale),
    slots: slotsView(sale.terms),
    waiting: sale.line.waiting,
    room: roomView(terms),
    requirePayment: terms.requirePayment ?? true,
    presale: terms.presale && { ...terms.presale, startsAt: formatTime(terms.presale.startsAt) },
    pools:
      pools.length === 0 ? undefined : pools.map((pool) => ({ ...pool.terms, ...countsView(pool, pool.available) })),
    items: sale.items.map((item) => ({ ...item.terms, ...countsView(item, leastOf(countersOf(item), availableIn)) })),
  };
}

/** All of a sale's page but its `serverTime`. `onOffer` has a figure for each of the sale's items. */
export function publicSaleView(
  sale: StockedSale,
  state: model.SaleState,
  onOffer: readonly number[],
): Omit<PublicSale, 'serverTime'> {
  const { title, description, currency, limitPerBuyer, paymentWindowSeconds, presale, showStock } = sale.terms;
  const countersOf = countersIn(sale);
  return {
    id: sale.id,
    state,
    title,
    description,
    startsAt: formatTime(sale.terms.startsAt),
    endsAt: formatTime(endOf(sale)),
    mode: sale.terms.mode,
    waitlist: sale.terms.waitlist || sale.draw !== undefined,
    ...lineView(sale),
    slots: slotsView(sale.terms),
    loginUrl: sale.terms.loginUrl,
    room: roomView(sale.terms),
    presaleStartsAt: presale && formatTime(presale.startsAt),
    restricted: sale.terms.eligibility !== undefined,
    currency,
    limitPerBuyer,
    limitBy: sale.terms.limitBy?.slice(),
    linesPerOrder: sale.terms.linesPerOrder,
    paymentWindowSeconds,
    requirePayment: sale.terms.requirePayment ?? true,
    items: sale.items.map((counter, index) => {
      const { stock: own, metadata: _private, pools: _pools, ...item } = counter.terms;
      const stock = own ?? leastOf(countersOf(counter), ({ terms }) => stockOf(terms));
      const available = item.cancelled ? 0 : (onOffer[index] ?? 0);
      return { ...item, ...(showStock && { stock, available }), soldOut: available === 0 };
    }),
  };
}
