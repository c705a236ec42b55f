import { readEntries } from '../../journal/read.ts';
import type { Subscription, Unread } from '../../journal/subscriptions/runner.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import { traceparentOf } from '../../platform/telemetry/trace.ts';
import type { Entry } from '../../sale/entry.ts';
import { readEvents } from '../events/events.ts';
import type { Context } from './context.ts';
import { type Lane, PLACES_LANE, subscriptionName, typesIn, wantsPlaces } from './lanes.ts';
import { addDeliveries, countWaiting, hasBacklog } from './outbox.ts';
import { withWebhook } from './store.ts';

/** A full outbox takes no more events. They stay in the journals, so none is lost. */
const OUTBOX = { maxWaiting: 200_000, recountMs: 5_000 };

/** The events of places are copied only this far ahead of the endpoint. The rest wait where they are, at no cost. */
export const PLACES_AHEAD = 2_000;

/** Once a sale has ended, an erasure may have rewritten the entries since they were read. They are then read again. */
async function afterErasures(db: Db, dialect: Dialect, { sale, entries }: Unread): Promise<readonly Entry[]> {
  const sales = db.selectFrom('spillway_sales').select('id').where('id', '=', sale.id);
  if (!(await sales.where('ends_at', '<=', dialect.now).executeTakeFirst())) return entries;
  return readEntries(db, sale.id, entries[0]?.number ?? 0, entries.at(-1)?.number ?? 0);
}

/** Copies events from the journals into one lane of a webhook's outbox. The copies and the cursor commit together. */
export function fillOutbox(
  context: Context,
  webhookId: string,
  lane: Lane,
  onFilled: () => void,
  limits = OUTBOX,
): Subscription {
  const { database, owner, inTurn, log } = context;
  // Counting is slow, so this only rises between counts, and the rows are counted again once it reaches the limit.
  let waitingAtMost = Number.POSITIVE_INFINITY;
  let countAt = 0;
  let wasFull = false;
  const hasRoom = async (): Promise<boolean> => {
    if (lane === PLACES_LANE && (await hasBacklog(database, webhookId, lane, PLACES_AHEAD))) return false;
    if (waitingAtMost >= limits.maxWaiting && performance.now() >= countAt) {
      waitingAtMost = await countWaiting(database, webhookId, lane);
      const full = waitingAtMost >= limits.maxWaiting;
      if (full) countAt = performance.now() + limits.recountMs;
      if (full && !wasFull) log.warn({ webhookId }, "a webhook's outbox is full, so later events wait in the journals");
      wasFull = full;
    }
    return waitingAtMost < limits.maxWaiting;
  };
  const handle: Subscription['handle'] = async (unread, moveCursor) => {
    const stored = await inTurn(() =>
      withWebhook(database, webhookId, async (db, webhook) => {
        if (webhook.lease_owner !== owner || webhook.disabled || (lane === PLACES_LANE && !wantsPlaces(webhook)))
          return false;
        const entries = await afterErasures(db, database.dialect, unread);
        const { events, stop } = await readEvents(db, { ...unread, entries, types: typesIn(webhook, lane) });
        const to = stop && {
          after: { number: stop.entry.number - 1, id: stop.entry.parent },
          skipped: stop.eventsRead,
        };
        if (!(await moveCursor(db, to))) return false;
        const deliveries = Array.from(events, ({ id, entry, traced, body }) => {
          return { eventId: id, traceparent: traceparentOf(traced), body: JSON.stringify(body), at: entry.at };
        });
        await addDeliveries(database, db, webhookId, deliveries, lane);
        waitingAtMost += deliveries.length;
        return true;
      }),
    );
    if (stored) onFilled();
    return stored === true;
  };
  return { name: subscriptionName(webhookId, lane), everyMs: 100, salesAtOnce: 1, needsLease: false, hasRoom, handle };
}
