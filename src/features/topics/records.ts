// The journal's events as the records of the results and stock-returns topics. docs/brokers.md describes them.
import { formatTime } from '../../api/strings.ts';
import { askedView, orderView, resultView } from '../../api/views.ts';
import { traceparentOf } from '../../platform/telemetry/trace.ts';
import { MAX_RECORD_BYTES, type Topic } from '../../queue/brokers/broker.ts';
import type { Entry } from '../../sale/entry.ts';
import type { Sale } from '../../sale/model.ts';
import { eventId } from '../events/events.ts';

/** Each record carries many events, since RocketMQ sends one record a call. */
export function recordsOf(sale: Sale, entries: readonly Entry[]): { topic: Topic; value: string }[] {
  const results: object[] = [];
  const returns: object[] = [];
  for (const entry of entries) {
    for (const [index, { type, result, returned, refund }] of entry.events.entries()) {
      const { buyerId, channel } = result;
      const { sku, lines } = askedView(result);
      const timestamp = formatTime(entry.at);
      const event = {
        id: eventId(entry, index),
        type,
        timestamp,
        buyerId,
        sku,
        channel: channel || null,
        traceparent: traceparentOf(result),
      };
      if (type === 'order.created' || type === 'request.failed')
        results.push({ ...event, lines, ...resultView(sale, result) });
      if (result.status === 'FAILED') continue;
      // A basket returns stock once for each SKU, so a consumer adds up `units` by `sku` whatever the order was.
      for (const [at, line] of (returned ?? []).entries()) {
        const id = at === 0 ? event.id : `${event.id}_${at}`;
        returns.push({ ...event, id, sku: line.sku, units: line.quantity, order: orderView(sale, result), refund });
      }
    }
  }
  return [
    ...pack(sale.id, results).map((value) => ({ topic: 'results' as const, value })),
    ...pack(sale.id, returns).map((value) => ({ topic: 'stock-returns' as const, value })),
  ];
}

function pack(saleId: string, events: readonly object[]): string[] {
  const records: string[][] = [];
  let room = 0;
  for (const event of events) {
    const json = JSON.stringify(event);
    const bytes = Buffer.byteLength(json) + 1;
    if (bytes > room) {
      records.push([]);
      room = MAX_RECORD_BYTES;
    }
    records.at(-1)?.push(json);
    room -= bytes;
  }
  return records.map((parts) => `{"saleId":"${saleId}","events":[${parts.join()}]}`);
}
