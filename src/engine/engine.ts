import type { Gate } from '../gate/gate.ts';
import type { Database } from '../ledger/database.ts';
import type { Deployment } from '../ledger/migrate.ts';
import type { OrderQueue } from '../queue/queue.ts';
import type { Log } from '../telemetry/log.ts';
import { Auditor } from './audit.ts';
import { Catalog } from './catalog.ts';
import { Clock } from './clock.ts';
import { Committer } from './committer.ts';
import { ApiKeys } from './keys.ts';
import { Orders } from './orders.ts';
import { Purchases } from './purchases.ts';
import { LiveSettings } from './settings.ts';
import { GateSync } from './sync.ts';
import { Tokens } from './tokens.ts';
import { Watcher } from './watcher.ts';

/** What the engine stands on. The gate and the queue come together, or not at all. */
export interface Stores {
  database: Database;
  deployment: Deployment;
  gate?: Gate | undefined;
  queue?: OrderQueue | undefined;
}

/** The use cases of one process. Routes and jobs each take the few that they need. */
export interface Engine extends Stores {
  log: Log;
  clock: Clock;
  settings: LiveSettings;
  watcher: Watcher;
  tokens: Tokens;
  keys: ApiKeys;
  catalog: Catalog;
  committer: Committer;
  purchases: Purchases;
  orders: Orders;
  auditor: Auditor;
  sync: GateSync | undefined;
}

export function createEngine(stores: Stores, log: Log): Engine {
  const { database, deployment, gate } = stores;
  const clock = new Clock();
  const settings = new LiveSettings(database);
  const watcher = new Watcher(database, clock, settings);
  const catalog = new Catalog(database);
  const sync = gate && new GateSync(gate, database);
  const committer = new Committer(database, sync);
  watcher.onChange((head) => catalog.noteRevision(head.saleId, head.revision));
  committer.onEntry(({ sale }) => sale && catalog.noteRevision(sale.id, sale.revision));
  return {
    ...stores,
    log,
    clock,
    settings,
    watcher,
    catalog,
    committer,
    sync,
    tokens: new Tokens(deployment.tokenKey),
    keys: new ApiKeys(database),
    purchases: new Purchases(database, committer, gate),
    orders: new Orders(database, committer),
    auditor: new Auditor(database, gate),
  };
}
