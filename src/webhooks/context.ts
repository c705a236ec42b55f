import type { Database } from '../ledger/database.ts';
import type { Sale } from '../sale/model.ts';
import type { Log } from '../telemetry/log.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import type { Tracing } from '../telemetry/trace.ts';

/** What the parts that serve webhooks in one scheduler share. */
export interface Context {
  database: Database;
  log: Log;
  metrics: Metrics;
  tracing: Tracing | undefined;
  /** This scheduler's name on its leases. */
  owner: string;
  now(): number;
  sale(saleId: string): Promise<Sale | undefined>;
  /** Runs writes one at a time, so that however many webhooks there are, an order waits behind one at most. */
  inTurn<T>(write: () => Promise<T>): Promise<T>;
}
