import Type, { type Static } from 'typebox';
import { Metadata, OneOf, OpaqueId, OrNull, PageQuery, SaleId, Time } from '../../api/common.ts';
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
export const EventBody = Type.Object({
  type: OneOf(ORDER_EVENT_TYPES),
  timestamp: Time,
  data: Order,
  refund: Type.Optional(Refund),
});
export type EventBody = Static<typeof EventBody>;

export const PlaceEvent = Type.Object({
  type: OneOf(PLACE_EVENT_TYPES),
  timestamp: Time,
  data: Type.Object({
    ...Type.Omit(Place, ['position', 'receipt']).properties,
    buyerId: OpaqueId,
    channel: OrNull(Type.String()),
    rank: OrNull(Type.Integer({ description: 'In the draw, from 1.' })),
    reason: Type.Optional(Type.String({ description: 'With `place.removed`.' })),
  }),
});
export type PlaceEvent = Static<typeof PlaceEvent>;

export const SaleEvent = Type.Object({
  type: OneOf(SALE_EVENT_TYPES),
  timestamp: Time,
  data: Type.Object({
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
  [EventBody, PlaceEvent, SaleEvent].map(({ properties }) => Type.Object({ id: EventId, ...properties })),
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

export const FeedPage = Type.Object({
  events: Type.Array(FeedEvent),
  next: Type.String({ description: 'Where to go on from, now or later. Never null.' }),
  more: Type.Boolean({ description: 'False once the end of the journal is reached.' }),
});
export type FeedPage<Body = EventBody> = Omit<Static<typeof FeedPage>, 'events'> & { events: FeedEvent<Body>[] };
