import { Tokens } from '../../checkout/tokens.ts';
import { recordActivity } from '../../features/activity/record.ts';
import { activityRoute } from '../../features/activity/routes.ts';
import { createAuditor } from '../../features/audit/auditor.ts';
import { auditRoute } from '../../features/audit/routes.ts';
import { blockRoutes } from '../../features/blocks/routes.ts';
import { buyerRoutes } from '../../features/buyers/routes.ts';
import { cancellationRoute } from '../../features/cancellation/routes.ts';
import { codeRoutes } from '../../features/codes/routes.ts';
import { beaconRoute } from '../../features/draw/admin-routes.ts';
import { DrawSigner } from '../../features/draw/signer.ts';
import { entrantRoutes } from '../../features/entrants/routes.ts';
import { eventRoutes } from '../../features/events/routes.ts';
import { funnelRoute } from '../../features/funnel/routes.ts';
import { healthRoute } from '../../features/health/routes.ts';
import { instanceRoutes } from '../../features/instances/routes.ts';
import type { ApiKeys } from '../../features/keys/api-keys.ts';
import { requireAdmin } from '../../features/keys/require-key.ts';
import { keyRoutes } from '../../features/keys/routes.ts';
import { Lines } from '../../features/line/lines.ts';
import { adminOrderRoutes } from '../../features/orders/admin-routes.ts';
import { Orders } from '../../features/orders/orders.ts';
import { payManyRoute } from '../../features/orders/pay-many.ts';
import { shopOrderRoutes } from '../../features/orders/shop-routes.ts';
import { quarantineRoutes } from '../../features/quarantine/routes.ts';
import { rehearsalRoutes } from '../../features/rehearsal/routes.ts';
import { reportRoutes } from '../../features/reports/routes.ts';
import { requestRoutes } from '../../features/requests/routes.ts';
import { retentionRoutes } from '../../features/retention/routes.ts';
import { adminRoomRoute } from '../../features/room/routes.ts';
import { saleRoutes } from '../../features/sales/routes.ts';
import { searchRoute } from '../../features/search/routes.ts';
import { settingsRoutes } from '../../features/settings/routes.ts';
import { signingKeyRoutes } from '../../features/signing-keys/routes.ts';
import { webhookRoutes } from '../../features/webhooks/routes.ts';
import type { Blocking } from '../../http/identity/blocking.ts';
import type { Server } from '../../http/server.ts';
import { LIMITS } from '../../sale/limits.ts';
import type { Chain } from '../../sale/line/beacon.ts';
import type { Core } from '../core.ts';
import type { Telemetry } from '../observe.ts';
import type { Stores } from '../stores.ts';

/** All that operators and the shop's servers call. It is never shed, so they get in under any crowd. */
export function addAdmin(
  server: Server,
  { database, deployment, gate }: Stores,
  { catalog, committer, settings, blocks, clock, sync, watcher, quarantine }: Core,
  { log, metrics }: Telemetry,
  { adminKey, keys, blocking, chain }: { adminKey: string; keys: ApiKeys; blocking: Blocking; chain: Chain },
): void {
  const signer = new DrawSigner(deployment.tokenKey);
  server.addScope({ tag: 'admin', login: 'admin' }, (scope) => {
    const orders = new Orders(database, committer);
    requireAdmin(scope, adminKey, keys, (orderId) => orders.saleOf(orderId));
    recordActivity(scope, { database, clock, log });
    scope.addHook('onRoute', (route) => {
      route.bodyLimit ??= LIMITS.adminBodyBytes;
    });
    saleRoutes(scope, { database, committer, gate, sync, settings, clock, beacon: { chain, key: signer.publicKey } });
    retentionRoutes(scope, { database, committer, catalog, gate, sync }, clock);
    entrantRoutes(scope, { database, committer, clock, log });
    beaconRoute(scope, { database, committer });
    auditRoute(scope, createAuditor({ database, gate, sync, log, metrics }));
    adminOrderRoutes(scope, { database, catalog });
    shopOrderRoutes(scope, { catalog, orders });
    payManyRoute(scope, { catalog, orders });
    cancellationRoute(scope, { database, committer });
    requestRoutes(scope, { database, gate });
    searchRoute(scope, {
      database,
      gate,
      catalog,
      clock,
      blocking,
      signer,
      lines: new Lines(database, committer, gate),
    });
    buyerRoutes(scope, { database, gate, sync, catalog, clock });
    healthRoute(scope, { database, gate, watcher, clock });
    webhookRoutes(scope, { database, catalog, clock });
    eventRoutes(scope, { database, catalog });
    reportRoutes(scope, { database, catalog, log });
    activityRoute(scope, database);
    keyRoutes(scope, { keys, log });
    signingKeyRoutes(scope, database, log);
    adminRoomRoute(scope, { database, settings, clock });
    codeRoutes(scope, { database, clock, log });
    funnelRoute(scope, database, clock);
    instanceRoutes(scope, database);
    rehearsalRoutes(scope, { database, deployment, committer, catalog, gate, clock }, log);
    quarantineRoutes(scope, { database, committer, tokens: new Tokens(deployment.tokenKey), quarantine, sync, log });
    settingsRoutes(scope, { database, settings, blocks, blocking });
    blockRoutes(scope, { database, settings, blocks, blocking });
  });
}
