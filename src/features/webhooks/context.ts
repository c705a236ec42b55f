import type { RunnerNeeds } from '../../journal/subscriptions/runner.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import type { Tracing } from '../../platform/telemetry/trace.ts';

/** What the parts that serve webhooks in one scheduler share. */
export interface Context extends RunnerNeeds {
  metrics: Metrics;
  tracing: Tracing | undefined;
  /** This scheduler's name on its leases. */
  owner: string;
  /** Runs writes one at a time, so that however many webhooks there are, an order waits behind one at most. */
  inTurn<T>(write: () => Promise<T>): Promise<T>;
}
