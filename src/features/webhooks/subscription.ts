import type { Subscription } from '../../journal/subscriptions/runner.ts';
import { traceparentOf } from '../../platform/telemetry/trace.ts';
import { eventsOf } from '../events/events.ts';
import type { Context } from './context.ts';
import { addDeliveries } from './outbox.ts';
import { subscriptionName, withWebhook } from './store.ts';

/** Copies events from the journals into one webhook's outbox. The copies and the cursor commit together. */
export function fillOutbox(context: Context, webhookId: string, onFilled: () => void): Subscription {
  const { database, owner, inTurn } = context;
  const handle: Subscription['handle'] = async ({ sale, entries, skipped }, moveCursor) => {
    const stored = await inTurn(() =>
      withWebhook(database, webhookId, async (db, webhook) => {
        if (webhook.lease_owner !== owner || webhook.disabled || !(await moveCursor(db))) return false;
        const events = eventsOf(sale, entries, skipped, JSON.parse(webhook.event_types));
        const deliveries = Array.from(events, ({ id, entry, order, body }) => {
          return { eventId: id, traceparent: traceparentOf(order), body: JSON.stringify(body), at: entry.at };
        });
        await addDeliveries(database, db, webhookId, deliveries);
        return true;
      }),
    );
    if (stored) onFilled();
    return stored === true;
  };
  return { name: subscriptionName(webhookId), everyMs: 100, salesAtOnce: 1, needsLease: false, handle };
}
