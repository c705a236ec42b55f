import { formatTime } from '../../api/strings.ts';
import { refundView, shopOrderView } from '../../api/views.ts';
import type { Entry } from '../../sale/entry.ts';
import type { Order, SaleWithItems } from '../../sale/model.ts';
import type { EventBody } from './schemas.ts';

/** An event as a shop sees it, whether it is pushed or pulled. */
export interface ShopEvent {
  /** Holds the entry's random id, so an event after a restored backup is never taken for one from before. */
  id: string;
  entry: Entry;
  index: number;
  order: Order;
  body: EventBody;
}

export function eventId(entry: Entry, index: number): string {
  return `evt_${entry.id}_${index}`;
}

/** The events of these types, but for the first `skipped` events of the first entry. */
export function* eventsOf(
  sale: SaleWithItems,
  entries: readonly Entry[],
  skipped: number,
  types: readonly string[],
): Generator<ShopEvent> {
  if (sale.terms.rehearsal) return;
  for (const entry of entries) {
    const timestamp = formatTime(entry.at);
    for (const [index, { type, result: order, refund }] of entry.events.entries()) {
      if (entry === entries[0] && index < skipped) continue;
      if (type === 'request.failed' || order.status === 'FAILED' || !types.includes(type)) continue;
      const body = { type, timestamp, data: shopOrderView(sale, order), refund: refundView(refund) };
      yield { id: eventId(entry, index), entry, index, order, body };
    }
  }
}
