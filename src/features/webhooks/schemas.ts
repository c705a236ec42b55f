import Type, { type Static } from 'typebox';
import { Exact, Named, Next, OneOf, OrNull, RequestId, SaleId, Time, Whole } from '../../api/common.ts';
import { EventType, FeedCursor } from '../events/schemas.ts';

export const MAX_WEBHOOKS = 32;
export const DEFAULT_OVERLAP_SECONDS = 86_400;

export const WebhookId = SaleId;

export const WebhookInput = Exact({
  url: Type.String({ format: 'web-url' }),
  events: Type.Optional(Type.Array(EventType, { minItems: 1, maxItems: 100 })),
});
export type WebhookInput = Static<typeof WebhookInput>;

export const Webhook = Type.Object({
  id: WebhookId,
  url: Type.String(),
  events: Type.Array(EventType),
  disabled: Type.Boolean({ description: 'The endpoint answered 410. A PUT enables it again.' }),
  createdAt: Time,
  oldSecretUntil: OrNull(Type.String({ description: 'After a rotation: until when the old secret signs too.' })),
});
export type Webhook = Static<typeof Webhook>;

/** The worst that is true: it answered 410, a delivery has failed, or one has waited too long for its first answer. */
export const WebhookHealth = OneOf(['disabled', 'failing', 'late', 'ok']);
export type WebhookHealth = Static<typeof WebhookHealth>;

export const ListedWebhook = Named('ListedWebhook', { ...Webhook.properties, health: WebhookHealth });
export type ListedWebhook = Static<typeof ListedWebhook>;

export const WebhookList = Named('WebhookList', { webhooks: Type.Array(ListedWebhook) });

export const WebhookWithSecret = Named('WebhookWithSecret', { ...Webhook.properties, secret: Type.String() });
export type WebhookWithSecret = Static<typeof WebhookWithSecret>;

export const WebhookDetail = Named('WebhookDetail', {
  ...ListedWebhook.properties,
  deliveries: Type.Object({ new: Type.Integer(), retrying: Type.Integer(), failed: Type.Integer() }),
});
export type WebhookDetail = Static<typeof WebhookDetail>;

export const RotateInput = Exact({
  overlapSeconds: Type.Optional(Whole(0, 30 * 86_400, 'How long the old secret signs too. A day by default.')),
});

export const Failure = Named('WebhookFailure', {
  eventId: Type.String(),
  type: EventType,
  saleId: SaleId,
  orderId: Type.Optional(RequestId),
  state: OneOf(['retrying', 'failed']),
  attempts: Type.Integer(),
  error: Type.String({ description: 'Of the last attempt: `HTTP 500`, `timeout`, or a code such as `ECONNREFUSED`.' }),
  firstFailedAt: Time,
  lastFailedAt: Time,
  nextAttemptAt: OrNull(Type.String()),
});
export type Failure = Static<typeof Failure>;

export const FailurePage = Named('WebhookFailurePage', { failures: Type.Array(Failure), next: Next });
export type FailurePage = Static<typeof FailurePage>;

export const Replayed = Named('Replayed', { replayed: Type.Integer() });

export const ReplayInput = Exact({ saleId: SaleId, cursor: Type.Optional(FeedCursor) });
