import { type RowOf, table } from '../../platform/sql/table.ts';

export const WEBHOOKS = table('spillway_webhooks', {
  id: 'key',
  /** Rises whenever an operator changes or replays anything, which tells the sender to look again. */
  revision: 'integer',
  url: 'text',
  /** JSON: a list of event types. */
  event_types: 'text',
  secret: 'key',
  old_secret: 'key',
  old_secret_until: 'integer',
  disabled: 'integer',
  created_at: 'integer',
  lease_owner: 'key',
  lease_until: 'integer',
});
export type WebhookRow = RowOf<typeof WEBHOOKS>;

/** An event that a webhook has yet to accept. The row goes when it does. */
export const DELIVERIES = table('spillway_deliveries', {
  id: 'key',
  webhook_id: 'key',
  lane: 'integer',
  event_id: 'key',
  traceparent: 'key',
  body: 'text',
  state: 'key',
  attempts: 'integer',
  due_at: 'integer',
  first_failed_at: 'integer?',
  last_failed_at: 'integer?',
  last_error: 'key?',
});
export type DeliveryRow = RowOf<typeof DELIVERIES> & { state: DeliveryState };

export type DeliveryState = 'new' | 'retrying' | 'failed';

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_webhooks: WebhookRow;
    spillway_deliveries: DeliveryRow;
  }
}
