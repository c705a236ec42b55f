import { isItem, nameOf, poolName } from './counters.ts';
import {
  type Counter,
  type Holding,
  onSale,
  type RefundRecord,
  type RequestLine,
  type Result,
  type Sale,
} from './model.ts';
import type { News } from './news.ts';

export const ORDER_EVENT_TYPES = [
  'order.created',
  'order.paid',
  'order.expired',
  'order.cancelled',
  'order.refund_due',
  'order.refunded',
  'order.extended',
  'order.payment_rejected',
  'order.payment_returned',
  'order.voided',
  'order.reduced',
] as const;

export type OrderEventType = (typeof ORDER_EVENT_TYPES)[number];
export type EventType = OrderEventType | 'request.failed';

/** Something that happened to a request, with the result as it stood just afterwards. */
export interface Event {
  type: EventType;
  result: Result;
  /** The units that it gave back to the stock, if any. */
  returned?: readonly RequestLine[] | undefined;
  /** On `order.refunded`, unless version 0.1.0 wrote the event. */
  refund?: RefundRecord | undefined;
}

/** A point in one sale's journal. The id tells apart two histories that have reached the same number. */
export interface Cursor {
  number: number;
  id: string;
}

export const START: Cursor = { number: 0, id: '' };

const NO_ITEM_LIMIT = 0;

/** What the gate knows of a counter. */
export interface ItemValue {
  /** The counter's name. */
  sku: string;
  /** Units that the gate may offer. */
  available: number;
  /** The same figure before this entry, with which the audit steps back to the gate's position. */
  was: number;
  /** The item's own limit per buyer, or `NO_ITEM_LIMIT`. */
  limit: number;
  slot?: string | undefined;
  /** The names of the item's pools. */
  pools?: readonly string[] | undefined;
  requires?: readonly string[] | undefined;
  cancelled?: true | undefined;
}

export function itemValueOf(counter: Counter, was: number): ItemValue {
  const item = isItem(counter) ? counter.terms : undefined;
  return {
    sku: nameOf(counter),
    available: onSale(counter),
    was,
    limit: item?.limitPerBuyer ?? NO_ITEM_LIMIT,
    slot: item?.slot,
    pools: item?.pools?.map(poolName),
    requires: item?.requires,
    cancelled: item?.cancelled,
  };
}

/** One committed transaction: what happened, and the values that resulted. */
export interface Entry extends Cursor {
  saleId: string;
  parent: string;
  at: number;
  /** Results and holders in the whole sale so far. */
  totals: { results: number; buyers: number };
  sale?: Sale | undefined;
  items: ItemValue[];
  removedSkus: string[];
  holdings: [holder: string, holding: Holding][];
  events: Event[];
  /** Absent if there is none. */
  news?: News[] | undefined;
}

/** Whether a purchase that had to be refused before this entry may win after it: the sale changed, or units came back. */
export function mayOpen({ sale, items }: Entry): boolean {
  return sale !== undefined || items.some(({ was, available }) => was === 0 && available > 0);
}
