import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { type Dispatcher, request } from 'undici/index.js';
import { VERSION } from '../../platform/version.ts';
import type { DeliveryRow, WebhookRow } from './tables.ts';

const TIMEOUT_MS = 15_000;
/** An answer is read only so that its connection can be used again. Past this, the connection is closed. */
const MAX_ANSWER_BYTES = 64 * 1_024;

export const GONE = 'HTTP 410';

export function newSecret(): string {
  return `whsec_${randomBytes(32).toString('base64')}`;
}

/** One attempt. Gives undefined if it was accepted, and else the reason, which holds no text from the endpoint. */
export async function send(
  dispatcher: Dispatcher,
  webhook: Pick<WebhookRow, 'url' | 'secret' | 'old_secret' | 'old_secret_until'>,
  { event_id, traceparent, body }: Pick<DeliveryRow, 'event_id' | 'traceparent' | 'body'>,
  now: number,
  timeoutMs = TIMEOUT_MS,
): Promise<string | undefined> {
  const secrets = now < webhook.old_secret_until ? [webhook.secret, webhook.old_secret] : [webhook.secret];
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const answer = await request(webhook.url, {
      dispatcher,
      signal,
      method: 'POST',
      body,
      headers: {
        'content-type': 'application/json',
        'user-agent': `Spillway/${VERSION}`,
        'webhook-id': event_id,
        'webhook-timestamp': String(Math.floor(now / 1_000)),
        'webhook-signature': secrets.map((secret) => new Webhook(secret).sign(event_id, new Date(now), body)).join(' '),
        traceparent,
      },
    });
    await answer.body.dump({ limit: MAX_ANSWER_BYTES });
    return answer.statusCode >= 200 && answer.statusCode < 300 ? undefined : `HTTP ${answer.statusCode}`;
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    return signal.aborted ? 'timeout' : String(code ?? name);
  }
}
