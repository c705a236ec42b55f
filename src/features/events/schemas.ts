import Type, { type Static } from 'typebox';
import { OneOf, PageQuery, Time } from '../../api/common.ts';
import { Order, Refund } from '../../api/orders.ts';
import { FEED_CURSOR_PATTERN } from '../../formats/cursors.ts';
import { ORDER_EVENT_TYPES, type OrderEventType } from '../../sale/entry.ts';

/** What a shop gets unless it names others. */
export const DEFAULT_EVENT_TYPES: readonly OrderEventType[] = [
  'order.created',
  'order.paid',
  'order.expired',
  'order.cancelled',
  'order.refund_due',
  'order.refunded',
];

export const EventType = OneOf(ORDER_EVENT_TYPES);

/** The body of a webhook. */
export const EventBody = Type.Object({ type: EventType, timestamp: Time, data: Order, refund: Type.Optional(Refund) });
export type EventBody = Static<typeof EventBody>;

export const FeedEvent = Type.Object({
  id: Type.String({ description: "The same as the webhook's `webhook-id`." }),
  ...EventBody.properties,
});
export type FeedEvent = Static<typeof FeedEvent>;

const ANY_TYPE = `(${ORDER_EVENT_TYPES.join('|').replaceAll('.', '\\.')})`;

export const FeedCursor = Type.String({
  pattern: FEED_CURSOR_PATTERN,
  description: "a `next` from the sale's events",
});

export const FeedQuery = Type.Object({
  limit: PageQuery.limit,
  cursor: Type.Optional(FeedCursor),
  events: Type.Optional(
    Type.String({
      pattern: `^${ANY_TYPE}(,${ANY_TYPE})*$`,
      description: `a comma-separated list of ${ORDER_EVENT_TYPES.join(', ')}`,
    }),
  ),
});

export const FeedPage = Type.Object({
  events: Type.Array(FeedEvent),
  next: Type.String({ description: 'Where to go on from, now or later. Never null.' }),
  more: Type.Boolean({ description: 'False once the end of the journal is reached.' }),
});
export type FeedPage = Static<typeof FeedPage>;
