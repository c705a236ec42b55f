// Connects the stores, the commits and the queue to the metrics, the traces and the log.
import type { FlowControl } from '../checkout/admission/flow.ts';
import type { Clock } from '../platform/clock.ts';
import type { Log } from '../platform/telemetry/log.ts';
import type { Metrics } from '../platform/telemetry/metrics.ts';
import { isSampled, type Tracing, traceIdOf } from '../platform/telemetry/trace.ts';
import type { Entry } from '../sale/entry.ts';
import type { Stores } from './stores.ts';

const SLOW_SQL_MS = 500;

export interface Telemetry {
  log: Log;
  metrics: Metrics;
  tracing: Tracing | undefined;
}

export function observeStores({ database, gate }: Stores, { metrics, log }: Telemetry): void {
  const sayOf = (open: boolean): string => (open ? 'a breaker has opened' : 'a breaker has closed');
  database.onChange = (state, err) => log.warn({ dependency: 'ledger', state, err }, sayOf(state !== 'up'));
  if (gate) gate.breaker.onChange = (open) => log.warn({ dependency: 'redis' }, sayOf(open));
  database.onDone = (kind, ms) => {
    metrics.sql.observe(kind, ms);
    if (ms > SLOW_SQL_MS) metrics.slowSql.add(kind);
  };
  if (gate) gate.onScript = (name, ms) => metrics.scripts.observe(name, ms);

  const open = (): Record<string, number> => ({
    ledger: Number(database.state !== 'up'),
    ...(gate && { redis: Number(gate.breaker.open) }),
  });
  metrics.gauge('spillway_breaker_open', '1 while calls to the dependency are being refused.', open, 'dependency');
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

export function observeBacklog(flow: FlowControl, metrics: Metrics): void {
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
}

export function commitReporter(clock: Clock, { metrics, tracing, log }: Telemetry): (entry: Entry) => void {
  return ({ saleId, number, at, events }) => {
    const everyEvent = log.isLevelEnabled('debug');
    for (const { type, result } of events) {
      metrics.events.add(type);
      const sampled = result.trace !== '' && isSampled(result.trace);
      if (!sampled && !everyEvent) continue;
      log[sampled ? 'info' : 'debug']({ saleId, requestId: result.id, traceId: traceIdOf(result) }, type);
      if (!sampled) continue;
      const span = tracing?.start(`commit ${type}`, 'CONSUMER', result.trace, Math.max(clock.now() - at, 0));
      span?.end({ 'spillway.sale': saleId, 'spillway.request': result.id, 'spillway.entry': number });
    }
  };
}
