import type { FlowControl } from '../checkout/admission/flow.ts';
import type { Gate } from '../gate/gate.ts';
import type { Committer } from '../ledger/commit/committer.ts';
import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Log } from '../platform/telemetry/log.ts';
import type { Metrics } from '../platform/telemetry/metrics.ts';
import { isSampled, type Tracing, traceIdOf } from '../platform/telemetry/trace.ts';

const SLOW_SQL_MS = 500;

interface Parts {
  metrics: Metrics;
  database: Database;
  gate?: Gate | undefined;
  committer: Committer;
  flow: FlowControl;
  clock: Clock;
  tracing?: Tracing | undefined;
  log: Log;
}

/** Connects the stores and the committer to the metrics, the traces and the log. */
export function observe({ metrics, database, gate, committer, flow, clock, tracing, log }: Parts): void {
  const breakers = Object.entries({ ledger: database.breaker, ...(gate && { redis: gate.breaker }) });
  for (const [dependency, breaker] of breakers) {
    breaker.onChange = (open) => log.warn({ dependency }, open ? 'a breaker has opened' : 'a breaker has closed');
  }
  database.onDone = (kind, ms) => {
    metrics.sql.observe(kind, ms);
    if (ms > SLOW_SQL_MS) metrics.slowSql.add(kind);
  };
  if (gate) gate.onScript = (name, ms) => metrics.scripts.observe(name, ms);
  committer.onBatch = (size) => metrics.batchSize.observe('ledger', size);
  committer.onEntry(({ saleId, number, at, events }) => {
    const everyEvent = log.isLevelEnabled('debug');
    for (const { type, result } of events) {
      metrics.events.add(type);
      const sampled = result.trace !== '' && isSampled(result.trace);
      if (!sampled && !everyEvent) continue;
      log[sampled ? 'info' : 'debug']({ saleId, requestId: result.id, traceId: traceIdOf(result) }, type);
      const attributes = { 'spillway.sale': saleId, 'spillway.request': result.id, 'spillway.entry': number };
      if (sampled)
        tracing?.start(`commit ${type}`, 'CONSUMER', result.trace, Math.max(clock.now() - at, 0)).end(attributes);
    }
  });

  const open = (): Record<string, number> =>
    Object.fromEntries(breakers.map(([name, breaker]) => [name, Number(breaker.open)]));
  metrics.gauge('spillway_breaker_open', '1 while calls to the dependency are being refused.', open, 'dependency');
  metrics.gauge(
    'spillway_queue_backlog_messages',
    'Messages that no worker has finished, as a gateway sees it.',
    () => flow.backlog.messages,
  );
  metrics.gauge(
    'spillway_queue_backlog_age_seconds',
    'The age of the oldest of them.',
    () => Math.max(0, ...flow.backlog.agesMs) / 1_000,
  );
  metrics.gauge(
    'spillway_sql_pool_demand',
    'Callers that hold a connection or wait for one.',
    () => database.demand,
    'pool',
    'sum',
  );
  metrics.gauge(
    'spillway_sql_pool_size',
    'The most connections that a pool opens.',
    () => database.dialect.poolSizes,
    'pool',
    'sum',
  );
}
