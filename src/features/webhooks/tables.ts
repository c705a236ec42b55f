import type { TableDefinition } from '../../platform/sql/table-definition.ts';

export interface WebhookRow {
  id: string;
  /** Rises whenever an operator changes or replays anything, which tells the sender to look again. */
  revision: number;
  url: string;
  /** JSON: a list of event types. */
  event_types: string;
  secret: string;
  old_secret: string;
  old_secret_until: number;
  disabled: number;
  created_at: number;
  lease_owner: string;
  lease_until: number;
}

/** How much of a sale's journal is in a webhook's outbox. Without a row, none of it is. */
export interface WebhookCursorRow {
  webhook_id: string;
  sale_id: string;
  entry_number: number;
  entry_id: string;
  /** Events to pass over in the next entry, after a replay from the middle of it. */
  skipped: number;
}

export type DeliveryState = 'new' | 'retrying' | 'failed';

/** An event that a webhook has yet to accept. The row goes when it does. */
export interface DeliveryRow {
  id: string;
  webhook_id: string;
  event_id: string;
  traceparent: string;
  body: string;
  state: DeliveryState;
  attempts: number;
  due_at: number;
  first_failed_at: number | null;
  last_failed_at: number | null;
  last_error: string | null;
}

export interface WebhookTables {
  spillway_webhooks: WebhookRow;
  spillway_webhook_cursors: WebhookCursorRow;
  spillway_deliveries: DeliveryRow;
}

export const WEBHOOK_TABLES: readonly TableDefinition[] = [
  {
    name: 'spillway_webhooks',
    columns: {
      id: 'key',
      revision: 'integer',
      url: 'text',
      event_types: 'text',
      secret: 'key',
      old_secret: 'key',
      old_secret_until: 'integer',
      disabled: 'integer',
      created_at: 'integer',
      lease_owner: 'key',
      lease_until: 'integer',
    },
    primaryKey: ['id'],
  },
  {
    name: 'spillway_webhook_cursors',
    columns: { webhook_id: 'key', sale_id: 'key', entry_number: 'integer', entry_id: 'key', skipped: 'integer' },
    primaryKey: ['webhook_id', 'sale_id'],
  },
  {
    name: 'spillway_deliveries',
    columns: {
      id: 'key',
      webhook_id: 'key',
      event_id: 'key',
      traceparent: 'key',
      body: 'text',
      state: 'key',
      attempts: 'integer',
      due_at: 'integer',
      first_failed_at: 'integer?',
      last_failed_at: 'integer?',
      last_error: 'key?',
    },
    primaryKey: ['id'],
    indexes: { by_due: ['webhook_id', 'state', 'due_at'], by_failure: ['webhook_id', 'first_failed_at'] },
  },
];
