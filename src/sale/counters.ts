// Stock is kept in counters: each item's own, and the pools. A line of an order takes from every counter of its item.
import { LIMITS } from './limits.ts';
import {
  type Counter,
  type Item,
  type ItemTerms,
  type OrderRecord,
  type OrderStatus,
  onSale,
  type Pool,
  type RecordedLine,
  type ResultRecord,
  type Taken,
} from './model.ts';

/** An item's counter is named by its SKU. No SKU has a control character, so a pool's name starts with one. */
const POOL_MARK = '\u001f';

export const poolName = (id: string): string => POOL_MARK + id;
export const isPoolName = (name: string): boolean => name.startsWith(POOL_MARK);

export const isItem = (counter: Counter): counter is Item => 'sku' in counter.terms;
export const isPool = (counter: Counter): counter is Pool => !isItem(counter);

export function nameOf({ terms }: Pick<Counter, 'terms'>): string {
  return 'sku' in terms ? terms.sku : poolName(terms.id);
}

/** A counter's name as a message shows it. */
export function labelOf(name: string): string {
  return isPoolName(name) ? `pool ${JSON.stringify(name.slice(POOL_MARK.length))}` : JSON.stringify(name);
}

/** The names of the counters that an item takes from. */
export function counterNames({ sku, pools }: ItemTerms): string[] {
  return pools === undefined ? [sku] : [sku, ...pools.map(poolName)];
}

/** An item without stock of its own counts down from the most that a pool can have, so only its pools limit it. */
export const stockOf = ({ stock }: Counter['terms']): number => stock ?? LIMITS.stock;

/** An item has as many units as the lowest of its counters. */
export function leastOf(counters: readonly Counter[], unitsIn: (counter: Counter) => number = onSale): number {
  let least = Number.POSITIVE_INFINITY;
  for (const counter of counters) least = Math.min(least, unitsIn(counter));
  return least;
}

export const availableIn = (counter: Counter): number => counter.available;

/** For a sale as it was read: gives the counters of each of its items. */
export function countersIn({ pools }: { pools: readonly Pool[] }): (item: Item) => Counter[] {
  const byId = new Map(pools.map((pool) => [pool.terms.id, pool]));
  return (item) => [item, ...(item.terms.pools ?? []).flatMap((id) => byId.get(id) ?? [])];
}

export interface LineMove extends Taken {
  sku: string;
}

/** The units that a line keeps off sale. Every stock figure and holding is a sum of these. */
export function takenBy(status: OrderStatus, line: RecordedLine): LineMove {
  return {
    sku: line.sku,
    unpaid: status === 'UNPAID' ? line.quantity : 0,
    paid: status === 'PAID' ? line.quantity - line.refundedQuantity : 0,
    writtenOff: line.writtenOff,
  };
}

/** How the taken units of each SKU move when an order is made or changed. */
export function movement(before: ResultRecord | undefined, after: OrderRecord): LineMove[] {
  const moves = after.lines.map((line) => takenBy(after.status, line));
  if (before === undefined || before.status === 'FAILED') return moves;
  for (const line of before.lines) {
    const { sku, unpaid, paid, writtenOff } = takenBy(before.status, line);
    const move = moves.find((each) => each.sku === sku) ?? { sku, unpaid: 0, paid: 0, writtenOff: 0 };
    if (!moves.includes(move)) moves.push(move);
    move.unpaid -= unpaid;
    move.paid -= paid;
    move.writtenOff -= writtenOff;
  }
  return moves;
}
