import { Gauge, Registry } from 'prom-client';
import { Counter, type Description, Histogram } from './instruments.ts';

const QUICK_MS = [0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 10_000];
const SLOW_MS = [5, 10, 25, 50, 100, 150, 250, 500, 1_000, 2_500, 5_000, 15_000, 60_000];
const SIZES = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1_000];

/** What one process counts. No label holds a sale, a buyer or anything else that a user names. */
export class Metrics {
  readonly registry = new Registry();

  readonly requests = this.#seconds(QUICK_MS, {
    name: 'spillway_http_request_duration_seconds',
    help: 'From the headers of a request until its answer is ready. The outcome is the problem code, the result, or ok.',
    labels: ['method', 'route', 'outcome'],
  });
  readonly gateOutcomes = new Counter(this.registry, {
    name: 'spillway_gate_outcomes_total',
    help: "Purchases by the gate's answer.",
    labels: ['outcome'],
    series: ['admitted', 'sold_out', 'rate_limited', 'direct'],
  });
  readonly memoryRefusals = new Counter(this.registry, {
    name: 'spillway_memory_refusals_total',
    help: 'Purchases that a gateway refused without asking Redis or SQL.',
    labels: ['outcome'],
    series: ['sold_out'],
  });
  readonly scripts = this.#seconds(QUICK_MS, {
    name: 'spillway_gate_script_duration_seconds',
    help: 'Round trips of the Lua scripts.',
    labels: ['script'],
    series: ['admit', 'apply'],
  });
  readonly batchSize = new Histogram(
    this.registry,
    {
      name: 'spillway_batch_size',
      help: 'Requests in a call to the gate, and commands in a transaction.',
      labels: ['stage'],
      series: ['gate', 'ledger'],
    },
    SIZES,
  );
  readonly timeToOrder = this.#seconds(SLOW_MS, {
    name: 'spillway_time_to_order_seconds',
    help: 'From the admission of a purchase until its result is committed.',
    labels: ['path'],
    series: ['queue', 'direct'],
  });
  readonly sql = this.#seconds(QUICK_MS, {
    name: 'spillway_sql_duration_seconds',
    help: 'Reads, snapshots and transactions, with their wait for a connection.',
    labels: ['kind'],
  });
  readonly slowSql = new Counter(this.registry, {
    name: 'spillway_sql_slow_total',
    help: 'Those that took over half a second.',
    labels: ['kind'],
    series: ['read', 'snapshot', 'write'],
  });
  readonly events = new Counter(this.registry, {
    name: 'spillway_events_total',
    help: 'Events committed, by type. Expiries are order.expired.',
    labels: ['type'],
    series: [
      'order.created',
      'order.paid',
      'order.expired',
      'order.refund_due',
      'order.payment_rejected',
      'request.failed',
    ],
  });
  readonly retries = new Counter(this.registry, {
    name: 'spillway_queue_retries_total',
    help: 'Requests that a worker must try again, after an outage or after the database rejected them.',
    labels: ['reason'],
    series: ['outage', 'rejected'],
  });
  readonly repairs = new Counter(this.registry, {
    name: 'spillway_repairs_total',
    help: 'Reservations compensated, requests kept as dead letters, and gates rebuilt because they were wrong.',
    labels: ['kind'],
    series: ['compensation', 'dead_letter', 'gate_rebuild'],
  });
  readonly webhooks = new Counter(this.registry, {
    name: 'spillway_webhook_attempts_total',
    help: 'Attempts to deliver a webhook.',
    labels: ['outcome'],
    series: ['accepted', 'failed'],
  });
  /** By sale, as the scheduler last saw them. Only their sum is published. */
  readonly longPending = new Map<string, number>();
  /** By sale, for the draws that wait for their beacon: the milliseconds since the round was due. */
  readonly beaconWaits = new Map<string, number>();

  constructor() {
    this.gauge(
      'spillway_beacon_wait_seconds',
      'How long ago the round was due, for the draw that has waited longest for its beacon.',
      () => Math.max(0, ...this.beaconWaits.values()) / 1_000,
    );
    this.gauge('spillway_long_pending_requests', 'Reservations older than ten seconds, in the pages last read.', () =>
      [...this.longPending.values()].reduce((sum, count) => sum + count, 0),
    );
  }

  /** A figure that is read at each scrape. With a label, `read` gives a figure for each of its values. */
  gauge(
    name: string,
    help: string,
    read: () => number | Record<string, number>,
    label?: string,
    aggregator: 'max' | 'sum' = 'max',
  ): void {
    new Gauge({
      name,
      help,
      aggregator,
      labelNames: label === undefined ? [] : [label],
      registers: [this.registry],
      collect(): void {
        const figures = read();
        if (typeof figures === 'number') this.set(figures);
        else for (const [value, figure] of Object.entries(figures)) this.labels(value).set(figure);
      },
    });
  }

  #seconds(boundsMs: readonly number[], description: Description): Histogram {
    return new Histogram(this.registry, description, boundsMs, 1_000);
  }
}
