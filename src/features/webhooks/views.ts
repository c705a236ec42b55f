import { formatTime } from '../../api/strings.ts';
import type { AnyEvent } from '../events/schemas.ts';
import type { Failure, Webhook } from './schemas.ts';
import type { DeliveryRow, WebhookRow } from './tables.ts';

export function webhookView(row: WebhookRow, now: number): Webhook {
  return {
    id: row.id,
    url: row.url,
    events: JSON.parse(row.event_types),
    disabled: row.disabled === 1,
    createdAt: formatTime(row.created_at),
    oldSecretUntil: now < row.old_secret_until ? formatTime(row.old_secret_until) : null,
  };
}

export function failureView(row: DeliveryRow): Failure {
  const { type, data }: AnyEvent = JSON.parse(row.body);
  const givenUp = row.state === 'failed';
  return {
    eventId: row.event_id,
    type,
    saleId: data.saleId,
    orderId: 'lines' in data ? data.id : undefined,
    state: givenUp ? 'failed' : 'retrying',
    attempts: row.attempts,
    error: row.last_error as string,
    firstFailedAt: formatTime(row.first_failed_at as number),
    lastFailedAt: formatTime(row.last_failed_at as number),
    nextAttemptAt: givenUp ? null : formatTime(row.due_at),
  };
}
