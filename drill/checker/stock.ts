// The promises that the rows alone can show to be broken. Every refund of a drill puts its unit back on sale.
import { type Breach, type Evidence, groupBy, type OrderRow, type Terms } from './evidence.ts';

type Holder = Pick<OrderRow, 'status' | 'lines'>;

/** An item's own stock, or a pool: its name in the ledger, and the SKUs that take from it. */
interface Stock {
  label: string;
  name: string;
  stock: number | undefined;
  skus: string[];
}

function stocksOf({ items, pools }: Terms): Stock[] {
  const inPool = (id: string): string[] => items.filter((item) => item.pools?.includes(id)).map(({ sku }) => sku);
  return [
    ...items.map(({ sku, stock }) => ({ label: sku, name: sku, stock, skus: [sku] })),
    ...pools.map(({ id, stock }) => ({ label: `the pool ${id}`, name: `\u001f${id}`, stock, skus: inPool(id) })),
  ];
}

/** Without `skus`, every line counts. */
function unitsIn(lines: OrderRow['lines'], skus?: string[]): number {
  const counted = lines.filter(({ sku }) => skus?.includes(sku) ?? true);
  return counted.reduce((sum, { quantity, refunded = 0 }) => sum + quantity - refunded, 0);
}

function unitsOf(orders: Holder[], skus?: string[], statuses = ['UNPAID', 'PAID']): number {
  return orders.reduce((sum, order) => sum + (statuses.includes(order.status) ? unitsIn(order.lines, skus) : 0), 0);
}

/** What could still be sold of an item, by its own stock and its pools. */
export function freeUnits(terms: Terms, orders: Holder[], sku: string): number {
  const own = stocksOf(terms).filter(({ skus }) => skus.includes(sku));
  return Math.min(...own.map(({ stock = Number.POSITIVE_INFINITY, skus }) => stock - unitsOf(orders, skus)));
}

/** Those that are on sale when the drill ends. */
export function itemsAtTheEnd({ items, slots, endsAt }: Terms): Terms['items'] {
  return items.filter(({ slot }) => (slots.find(({ id }) => id === slot)?.endsAt ?? endsAt) === endsAt);
}

/** The most that these orders held at any moment, and what they hold at the end, by their own timelines. */
function replay(orders: OrderRow[], skus?: string[]): { peak: number; last: number } {
  const moves: [at: number, units: number][] = [];
  for (const order of orders) {
    const { status, created_at, detail } = order;
    if (status === 'FAILED') continue;
    const asked = detail?.asked ?? order.lines.map(({ sku, quantity }) => ({ sku, quantity }));
    let quantity = unitsIn(asked, skus);
    // An order that was lost has held its units in this ledger only since it was entered again.
    const reentered = detail?.steps?.find(({ type }) => type === 'order.reentered');
    moves.push([reentered?.at ?? created_at, quantity]);
    let holds = true;
    for (const { type, at, lines, quantity: units = 0 } of detail?.steps ?? []) {
      if (type === 'order.reduced' || type === 'order.refunded') {
        // A refund of an order with one line names only a quantity.
        const named = unitsIn(lines ?? order.lines.map(({ sku }) => ({ sku, quantity: units })), skus);
        const returned = type === 'order.reduced' ? quantity - named : named;
        moves.push([at, -returned]);
        quantity -= returned;
      }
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
  for (const { label, name, skus, ...defined } of stocksOf(terms)) {
    const row = items.find((item) => item.sku === name);
    // An item that has only pools counts down from a figure of the engine's choice.
    const stock = defined.stock ?? row?.stock ?? 0;
    const { peak, last } = replay(orders, skus);
    const held = unitsOf(orders, skus);
    if (peak > stock) yield { promise: 'never oversold', detail: `orders held ${peak} of ${stock} in ${label}` };
    if (last !== held) yield { promise: 'once', detail: `${label} was taken and returned to ${last}, not ${held}` };

    const counted = [stock, stock - held, unitsOf(orders, skus, ['UNPAID']), unitsOf(orders, skus, ['PAID']), 0].join();
    const stored = [row?.stock, row?.available, row?.unpaid, row?.paid, row?.written_off].join();
    if (stored !== counted)
      yield { promise: 'never oversold', detail: `${label} counts ${stored}; orders, ${counted}` };
  }
  for (const { sku } of itemsAtTheEnd(terms)) {
    const free = freeUnits(terms, orders, sku);
    if (free > 0) yield { promise: 'never undersold', detail: `${free} of ${sku} could not be sold` };
  }
  for (const detail of disagreements) yield { promise: 'never undersold', detail };
}

export function* checkLimits(evidence: Evidence): Generator<Breach> {
  const { orders, phones, payments } = evidence;
  const made = orders.filter(({ status }) => status !== 'FAILED');
  for (const [buyerId, own] of groupBy(orders, (order) => order.buyer_id))
    yield* checkHolder(evidence, buyerId, buyerId, own);
  for (const [phone, own] of groupBy(made, (order) => String(phones[order.buyer_id]))) {
    const [name, other] = new Set(own.map((order) => order.persons));
    if (!name || other !== undefined) yield { promise: 'once', detail: `the orders of ${phone} are not one person's` };
    yield* checkHolder(evidence, phone, name ?? '', own);
  }
  for (const { id, status } of orders) {
    const applied = payments.filter((payment) => payment.order_id === id && payment.applied).length;
    if (applied !== Number(status === 'PAID' || status === 'REFUND_DUE'))
      yield { promise: 'once', detail: `${id} is ${status} with ${applied} payments` };
  }
}

/** `name` is the holder's in the ledger. */
function* checkHolder({ terms, holdings }: Evidence, label: string, name: string, own: OrderRow[]): Generator<Breach> {
  if (replay(own).peak > terms.limitPerBuyer) yield { promise: 'once', detail: `${label} went over the limit` };
  for (const { sku, limitPerBuyer = Number.POSITIVE_INFINITY } of terms.items) {
    if (replay(own, [sku]).peak > limitPerBuyer)
      yield { promise: 'once', detail: `${label} went over the limit for ${sku}` };
  }
  const stored = holdings.find((holding) => holding.buyer_id === name)?.units ?? 0;
  if (stored !== unitsOf(own)) yield { promise: 'once', detail: `${label} is counted as holding ${stored}` };
}
