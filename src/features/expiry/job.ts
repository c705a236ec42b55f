import type { Committer } from '../../ledger/commit/committer.ts';
import { LEDGER_BATCH } from '../../ledger/commit/committer.ts';
import type { Clock } from '../../platform/clock.ts';
import { forEachSale } from '../../platform/each-sale.ts';
import type { Running } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { readDowntime, recordUptime } from './downtime.ts';
import { dueOrders, salesWithDueOrders } from './due.ts';

/** Enough to keep the ledger busy, and few enough that a purchase does not wait long behind them. */
const STEP = 3 * LEDGER_BATCH;

interface Needs {
  database: Database;
  committer: Committer;
  clock: Clock;
  log: Log;
}

/** Gives back the units of orders that nobody paid. The ledger judges each again, so several schedulers do no harm. */
export function startExpiry(needs: Needs, takesPayments: boolean): Running {
  const { database, committer, clock, log } = needs;
  const work = async (saleId: string, signal: AbortSignal): Promise<void> => {
    for (let more = true; more && !signal.aborted; ) {
      // An instance that takes payments itself need not wait for the next beat.
      const downtime = await (takesPayments ? recordUptime(database) : readDowntime(database));
      const ids = await dueOrders(database, saleId, downtime ?? { upAt: clock.now(), outages: [] }, STEP);
      await Promise.all(ids.map((orderId) => committer.submit(saleId, { type: 'expire', orderId })));
      more = ids.length === STEP;
    }
  };
  return forEachSale(
    { name: 'expiry', everyMs: 400, find: () => salesWithDueOrders(database, clock.now()), work },
    log,
  );
}
