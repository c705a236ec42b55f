import Type, { type Static } from 'typebox';
import { Metadata, Named, OneOf, OpaqueId, OrNull, PageQuery, SaleId, Time } from '../../api/common.ts';
import { DrawHead } from '../../api/draws.ts';
import { Order, Refund } from '../../api/orders.ts';
import { FEED_CURSOR_PATTERN } from '../../formats/cursors.ts';
import { ORDER_EVENT_TYPES, type OrderEventType } from '../../sale/entry.ts';
import { PLACE_EVENT_TYPES, SALE_EVENT_TYPES } from '../../sale/news.ts';
import { Place } from '../line/schemas.ts';

/** What a shop gets unless it names others. */
export const DEFAULT_EVENT_TYPES: readonly OrderEventType[] = [
  'order.created',
  'order.paid',
  'order.expired',
  'order.cancelled',
  'order.refund_due',
  'order.refunded',
];

export const EVENT_TYPES = [...ORDER_EVENT_TYPES, ...PLACE_EVENT_TYPES, ...SALE_EVENT_TYPES] as const;
export const EventType = OneOf(EVENT_TYPES);
export type EventType = Static<typeof EventType>;

/** The body of a webhook about an order. */
export const EventBody = Named('OrderEvent', {
  type: OneOf(ORDER_EVENT_TYPES),
  timestamp: Time,
  data: Order,
  refund: Type.Optional(Refund),
});
export type EventBody = Static<typeof EventBody>;

export const PlaceEvent = Named('PlaceEvent', {
  type: OneOf(PLACE_EVENT_TYPES),
  timestamp: Time,
  data: Named('EventPlace', {
    ...Type.Omit(Place, ['position', 'receipt']).properties,
    buyerId: OpaqueId,
    channel: OrNull(Type.String()),
    rank: OrNull(Type.Integer({ description: 'In the draw, from 1.' })),
    reason: Type.Optional(Type.String({ description: 'With `place.removed`.' })),
  }),
});
export type PlaceEvent = Static<typeof PlaceEvent>;

export const SaleEvent = Named('SaleEvent', {
  type: OneOf(SALE_EVENT_TYPES),
  timestamp: Time,
  data: Named('EventSale', {
    saleId: SaleId,
    title: Type.String(),
    startsAt: Time,
    endsAt: Time,
    metadata: Type.Optional(Metadata),
    // The rest is only for the events of a draw.
    places: Type.Optional(Type.Integer()),
    seedHash: Type.Optional(Type.String()),
    head: Type.Optional(DrawHead),
  }),
});
export type SaleEvent = Static<typeof SaleEvent>;

export type AnyEvent = EventBody | PlaceEvent | SaleEvent;

/** The bodies that events of these types have. */
export type BodyOf<T extends EventType> = T extends OrderEventType
  ? EventBody
  : T extends PlaceEvent['type']
    ? PlaceEvent
    : SaleEvent;

const EventId = Type.String({ description: "The same as the webhook's `webhook-id`." });
const FeedEvent = Type.Union(
  [
    Named('OrderFeedEvent', { id: EventId, ...EventBody.properties }),
    Named('PlaceFeedEvent', { id: EventId, ...PlaceEvent.properties }),
    Named('SaleFeedEvent', { id: EventId, ...SaleEvent.properties }),
  ],
  { title: 'FeedEvent' },
);
export type FeedEvent<Body = EventBody> = Body & { id: string };

const ANY_TYPE = `(${EVENT_TYPES.join('|').replaceAll('.', '\\.')})`;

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
      description: `a comma-separated list of ${EVENT_TYPES.join(', ')}`,
    }),
  ),
});

export const FeedPage = Named('FeedPage', {
  events: Type.Array(FeedEvent),
  next: Type.String({ description: 'Where to go on from, now or later. Never null.' }),
  more: Type.Boolean({ description: 'False once the end of the journal is reached.' }),
});
export type FeedPage<Body = EventBody> = Omit<Static<typeof FeedPage>, 'events'> & { events: FeedEvent<Body>[] };
