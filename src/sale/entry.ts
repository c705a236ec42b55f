import type { Holding, Result, Sale } from './model.ts';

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
] as const;

export type OrderEventType = (typeof ORDER_EVENT_TYPES)[number];
export type EventType = OrderEventType | 'request.failed';

/** Something that happened to a request, with the result as it stood just afterwards. */
export interface Event {
  type: EventType;
  result: Result;
  /** The units that it gave back to the stock, if any. */
  returned?: number | undefined;
}

/** A point in one sale's journal. The id tells apart two histories that have reached the same number. */
export interface Cursor {
  number: number;
  id: string;
}

export const START: Cursor = { number: 0, id: '' };

export const NO_ITEM_LIMIT = 0;

export interface ItemValue {
  sku: string;
  /** Units that the gate may offer. */
  available: number;
  /** The same figure before this entry, with which the audit steps back to the gate's position. */
  was: number;
  /** The item's own limit per buyer, or `NO_ITEM_LIMIT`. */
  limit: number;
  slot?: string | undefined;
}

/** One committed transaction: what happened, and the values that resulted. */
export interface Entry extends Cursor {
  saleId: string;
  parent: string;
  at: number;
  /** Results and buyers in the whole sale so far. */
  totals: { results: number; buyers: number };
  sale?: Sale | undefined;
  items: ItemValue[];
  removedSkus: string[];
  holdings: [buyerId: string, holding: Holding][];
  events: Event[];
}
