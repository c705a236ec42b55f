// The promises that the rows alone can show to be broken. A drill makes no refunds.
import { type Breach, type Evidence, groupBy, type OrderRow } from './evidence.ts';

export function unitsOf(orders: OrderRow[], statuses = ['UNPAID', 'PAID']): number {
  return orders.reduce((sum, order) => sum + (statuses.includes(order.status) ? order.quantity : 0), 0);
}

/** The most that these orders held at any moment, and what they hold at the end, by their own timelines. */
function replay(orders: OrderRow[]): { peak: number; last: number } {
  const moves: [at: number, units: number][] = [];
  for (const { status, quantity, created_at, detail } of orders) {
    if (status === 'FAILED') continue;
    // An order that was lost has held its units in this ledger only since it was entered again.
    const reentered = detail?.steps?.find(({ type }) => type === 'order.reentered');
    moves.push([reentered?.at ?? created_at, quantity]);
    let holds = true;
    for (const { type, at } of detail?.steps ?? []) {
      // An order that is entered again as REFUND_DUE has no step for the expiry that came before.
      if (type === 'order.cancelled' || type === 'order.expired' || (type === 'order.refund_due' && holds)) {
        moves.push([at, -quantity]);
        holds = false;
      } else if (type === 'order.paid' && !holds) {
        moves.push([at, quantity]);
        holds = true;
      }
    }
  }
  // Within one commit, a unit may be given back and taken again.
  moves.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  let [peak, last] = [0, 0];
  for (const [, units] of moves) {
    last += units;
    peak = Math.max(peak, last);
  }
  return { peak, last };
}

export function* checkStock({ terms, orders, items, disagreements }: Evidence): Generator<Breach> {
  for (const { sku, stock } of terms.items) {
    const own = orders.filter((order) => order.sku === sku);
    const { peak, last } = replay(own);
    const held = unitsOf(own);
    if (peak > stock) yield { promise: 'never oversold', detail: `orders held ${peak} of ${stock} ${sku}` };
    if (held < stock) yield { promise: 'never undersold', detail: `only ${held} of ${stock} ${sku} could be sold` };
    if (last !== held) yield { promise: 'once', detail: `${sku} was taken and returned to ${last}, not ${held}` };

    const row = items.find((item) => item.sku === sku);
    const counted = [stock, stock - held, unitsOf(own, ['UNPAID']), unitsOf(own, ['PAID']), 0].join();
    const stored = [row?.stock, row?.available, row?.unpaid, row?.paid, row?.written_off].join();
    if (stored !== counted) yield { promise: 'never oversold', detail: `${sku} counts ${stored}; orders, ${counted}` };
  }
  for (const detail of disagreements) yield { promise: 'never undersold', detail };
}

export function* checkLimits({ terms, orders, holdings, payments }: Evidence): Generator<Breach> {
  for (const [buyerId, own] of groupBy(orders, (order) => order.buyer_id)) {
    if (replay(own).peak > terms.limitPerBuyer) yield { promise: 'once', detail: `${buyerId} went over the limit` };
    for (const { sku, limitPerBuyer = Number.POSITIVE_INFINITY } of terms.items) {
      if (replay(own.filter((order) => order.sku === sku)).peak > limitPerBuyer)
        yield { promise: 'once', detail: `${buyerId} went over the limit for ${sku}` };
    }
    const stored = holdings.find((holding) => holding.buyer_id === buyerId)?.units ?? 0;
    if (stored !== unitsOf(own)) yield { promise: 'once', detail: `${buyerId} is counted as holding ${stored}` };
  }
  for (const { id, status } of orders) {
    const applied = payments.filter((payment) => payment.order_id === id && payment.applied).length;
    if (applied !== Number(status === 'PAID' || status === 'REFUND_DUE'))
      yield { promise: 'once', detail: `${id} is ${status} with ${applied} payments` };
  }
}
