import type { Subscription } from '../../journal/subscriptions/runner.ts';
import { traceparentOf } from '../../platform/telemetry/trace.ts';
import { eventsOf } from '../events/events.ts';
import type { Context } from './context.ts';
import { addDeliveries, countWaiting } from './outbox.ts';
import { subscriptionName, withWebhook } from './store.ts';

/** A full outbox takes no more events. They stay in the journals, so none is lost. */
const OUTBOX = { maxWaiting: 200_000, recountMs: 5_000 };

/** Copies events from the journals into one webhook's outbox. The copies and the cursor commit together. */
export function fillOutbox(context: Context, webhookId: string, onFilled: () => void, limits = OUTBOX): Subscription {
  const { database, owner, inTurn, log } = context;
  // Counting is slow, so this only rises between counts, and the rows are counted again once it reaches the limit.
  let waitingAtMost = Number.POSITIVE_INFINITY;
  let countAt = 0;
  let wasFull = false;
  const hasRoom = async (): Promise<boolean> => {
    if (waitingAtMost >= limits.maxWaiting && performance.now() >= countAt) {
      waitingAtMost = await countWaiting(database, webhookId);
      const full = waitingAtMost >= limits.maxWaiting;
      if (full) countAt = performance.now() + limits.recountMs;
      if (full && !wasFull) log.warn({ webhookId }, "a webhook's outbox is full, so later events wait in the journals");
      wasFull = full;
    }
    return waitingAtMost < limits.maxWaiting;
  };
  const handle: Subscription['handle'] = async ({ sale, entries, skipped }, moveCursor) => {
    const stored = await inTurn(() =>
      withWebhook(database, webhookId, async (db, webhook) => {
        if (webhook.lease_owner !== owner || webhook.disabled || !(await moveCursor(db))) return false;
        const events = eventsOf(sale, entries, skipped, JSON.parse(webhook.event_types));
        const deliveries = Array.from(events, ({ id, entry, order, body }) => {
          return { eventId: id, traceparent: traceparentOf(order), body: JSON.stringify(body), at: entry.at };
        });
        await addDeliveries(database, db, webhookId, deliveries);
        waitingAtMost += deliveries.length;
        return true;
      }),
    );
    if (stored) onFilled();
    return stored === true;
  };
  return { name: subscriptionName(webhookId), everyMs: 100, salesAtOnce: 1, needsLease: false, hasRoom, handle };
}
