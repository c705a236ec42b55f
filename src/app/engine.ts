import { Catalog } from '../catalog/catalog.ts';
import { Pages } from '../catalog/pages.ts';
import { Purchases } from '../checkout/admission/admission.ts';
import { FlowControl } from '../checkout/admission/flow.ts';
import { Funnels } from '../checkout/funnels.ts';
import { Tokens } from '../checkout/tokens.ts';
import { Auditor } from '../features/audit/auditor.ts';
import { ApiKeys } from '../features/keys/api-keys.ts';
import { Lines } from '../features/line/lines.ts';
import { Orders } from '../features/orders/orders.ts';
import { Feeds } from '../features/push/feeds.ts';
import { LiveSettings } from '../features/settings/live-settings.ts';
import type { Gate } from '../gate/gate.ts';
import { GateSync } from '../gate/sync.ts';
import type { Bell } from '../journal/notices.ts';
import { MAX_SILENCE_MS, Watcher } from '../journal/watcher.ts';
import { Committer } from '../ledger/commit/committer.ts';
import { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Deployment } from '../platform/sql/migrations/migrate.ts';
import type { Log } from '../platform/telemetry/log.ts';
import { Metrics } from '../platform/telemetry/metrics.ts';
import type { Tracing } from '../platform/telemetry/trace.ts';
import type { Broker } from '../queue/brokers/broker.ts';
import type { OrderQueue } from '../queue/queue.ts';
import { observe } from './observe.ts';

/** What the engine stands on. The gate, the queue and the bell come together, or not at all. */
export interface Stores {
  database: Database;
  deployment: Deployment;
  gate?: Gate | undefined;
  queue?: OrderQueue | undefined;
  bell?: Bell | undefined;
  broker?: Broker | undefined;
  tracing?: Tracing | undefined;
}

/** The use cases of one process. Routes and jobs each take the few that they need. */
export interface Engine extends Stores {
  log: Log;
  metrics: Metrics;
  funnels: Funnels;
  clock: Clock;
  settings: LiveSettings;
  watcher: Watcher;
  tokens: Tokens;
  keys: ApiKeys;
  catalog: Catalog;
  pages: Pages;
  feeds: Feeds;
  flow: FlowControl;
  committer: Committer;
  purchases: Purchases;
  orders: Orders;
  lines: Lines;
  auditor: Auditor;
  sync: GateSync | undefined;
}

export function createEngine(stores: Stores, log: Log): Engine {
  const { database, deployment, gate, bell } = stores;
  const clock = new Clock();
  const settings = new LiveSettings(database);
  const watcher = new Watcher(database, clock, settings);
  const catalog = new Catalog(database, clock.now);
  const pages = new Pages(database, gate, settings);
  const feeds = new Feeds(database);
  const flow = new FlowControl(settings, () => database.breaker.open || watcher.silenceMs > MAX_SILENCE_MS);
  const sync = gate && new GateSync(gate, database, () => clock.now() - settings.current.gateRetentionSeconds * 1_000);
  const committer = new Committer(database, sync);
  const metrics = new Metrics();
  settings.onChange = ({ breaker }) => {
    database.breaker.configure(breaker);
    gate?.breaker.configure(breaker);
  };
  watcher.onChange((head) => {
    catalog.noteRevision(head);
    pages.noteChange(head.saleId);
    feeds.wake(head.saleId, head.cursor.id);
  });
  committer.onEntry((entry) => {
    const { saleId, id, sale } = entry;
    if (sale) catalog.noteRevision({ saleId, revision: sale.revision });
    pages.noteChange(saleId);
    feeds.wake(saleId, id, entry);
    if (entry.events.length > 0) bell?.ring(saleId, id);
  });
  const engine: Engine = {
    ...stores,
    log,
    metrics,
    funnels: new Funnels(),
    clock,
    settings,
    watcher,
    catalog,
    pages,
    feeds,
    flow,
    committer,
    sync,
    tokens: new Tokens(deployment.tokenKey),
    keys: new ApiKeys(database),
    purchases: new Purchases({ database, committer, gate, flow, settings, clock, metrics }),
    orders: new Orders(database, committer),
    lines: new Lines(database, committer, gate),
    auditor: new Auditor(
      database,
      gate,
      sync &&
        ((saleId, findings) => {
          log.error({ saleId, findings }, 'a gate is wrong, and is being rebuilt');
          metrics.repairs.add('gate_rebuild');
          sync.rebuild(saleId).catch((err: unknown) => log.warn({ saleId, err }, 'a gate could not be rebuilt'));
        }),
    ),
  };
  observe(engine);
  return engine;
}
