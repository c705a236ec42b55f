import { readSale } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import { loop, type Running } from '../../platform/loop.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { logByScheduler } from '../activity/by-scheduler.ts';
import { inputsOf } from '../activity/redact.ts';
import { type CancelNeeds, withdrawOrders } from './cancel-sale.ts';
import { abandonedCancellations, type Cancellation, forgetCancellation } from './store.ts';

const EVERY_MS = 2_000;

interface Needs extends CancelNeeds {
  clock: Clock;
  log: Log;
}

/** Finishes the cancels whose callers have gone away, so that no paid order of a cancelled item waits to be shipped. */
export function startFinishingCancels(needs: Needs): Running {
  const { database, clock, log } = needs;
  return loop('cancels', EVERY_MS, log, async (signal) => {
    const now = Math.floor(clock.now());
    for (const cancellation of await abandonedCancellations(database, now)) {
      await finish(needs, cancellation, signal);
      if (signal.aborted) return;
      await forgetCancellation(database, cancellation, now);
    }
  });
}

async function finish(needs: Needs, cancellation: Cancellation, signal: AbortSignal): Promise<void> {
  const { database, clock } = needs;
  const { saleId, skus, reason } = cancellation;
  const sale = await readSale(database, saleId);
  // A call that failed before it marked the items has cancelled nothing, and must not take effect later.
  if (!sale?.items.some(({ terms }) => terms.cancelled)) return;
  const goesOn = (): boolean => !signal.aborted;
  const { cancelled, refundDue } = await withdrawOrders(needs, cancellation, { dryRun: false, goesOn });
  if (cancelled + refundDue === 0) return;
  const changes = inputsOf({ reason, ...(skus && { skus }), cancelled, refundDue });
  await logByScheduler(database, clock.now(), { kind: 'general', action: 'sale.cancel', saleId, changes });
}
