import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import type { Tracing } from '../../platform/telemetry/trace.ts';
import type { Sale } from '../../sale/model.ts';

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
