import { type FastifyInstance, fastify } from 'fastify';
import type { Engine } from '../engine/engine.ts';
import { CallRates } from '../engine/rates.ts';
import { LIMITS } from '../sale/limits.ts';
import type { Role } from '../support/roles.ts';
import { requireAdmin, requireBuyer } from './auth.ts';
import { Blocking } from './blocking.ts';
import { SERVER_OPTIONS, trackConnections } from './connections.ts';
import { allowOrigin, useCors } from './cors.ts';
import { createIdentity, type IdentityConfig, withRehearsals } from './identity.ts';
import { measureRequests } from './measuring.ts';
import { describeScope, useOpenApi } from './openapi.ts';
import { errorHandler, sendProblem } from './problems.ts';
import { servePush } from './push/sockets.ts';
import { adminCheckoutRoutes } from './routes/admin-checkout.ts';
import { adminEventRoutes } from './routes/admin-events.ts';
import { adminKeyRoutes } from './routes/admin-keys.ts';
import { adminOperationRoutes } from './routes/admin-operations.ts';
import { adminOrderRoutes } from './routes/admin-orders.ts';
import { adminRehearsalRoutes } from './routes/admin-rehearsals.ts';
import { adminReportRoutes } from './routes/admin-reports.ts';
import { adminSaleRoutes } from './routes/admin-sales.ts';
import { adminSettingsRoutes } from './routes/admin-settings.ts';
import { adminWebhookRoutes } from './routes/admin-webhooks.ts';
import { buyerOrderRoutes } from './routes/buyer-orders.ts';
import { catalogRoutes } from './routes/catalog.ts';
import { healthRoutes } from './routes/health.ts';
import { lineRoutes } from './routes/line.ts';
import { metricsRoute } from './routes/metrics.ts';
import { proofRoute } from './routes/proof.ts';
import { purchaseRoutes } from './routes/purchase.ts';
import { webRoutes } from './routes/web.ts';
import type { Http } from './routing.ts';
import { Shedder } from './shedding.ts';
import { useValidation } from './validation.ts';

export interface HttpConfig {
  roles: ReadonlySet<Role>;
  adminKey: string;
  trustedProxies: readonly string[];
  identity?: IdentityConfig | undefined;
}

export async function buildServer(engine: Engine, config: HttpConfig): Promise<FastifyInstance> {
  const onError = errorHandler(engine.log);
  const http = fastify({
    ...SERVER_OPTIONS,
    bodyLimit: LIMITS.buyerBodyBytes,
    // A request that arrives on an open connection during the drain is answered properly, and the connection closed.
    return503OnClosing: false,
    // These are raised before any hook runs.
    frameworkErrors: (error, request, reply) => {
      allowOrigin(request, reply, engine.settings.current.corsOrigins);
      onError(error, request, reply);
    },
  });
  const connections = trackConnections(http);
  const shedder = new Shedder(http, engine.settings, connections);
  http.setErrorHandler(onError);
  http.setNotFoundHandler((_request, reply) => sendProblem(reply, 'not_found'));
  measureRequests(http, engine.metrics);
  useCors(http, engine.settings);
  useValidation(http);
  await useOpenApi(http);

  const scope = (register: (scope: Http) => void): void => void http.register(async (child) => register(child));
  const { roles } = config;
  const { settings, clock } = engine;
  const doorway = config.identity && {
    identity: withRehearsals(createIdentity(config.identity, clock.now), engine.deployment.tokenKey, clock.now),
    blocking: new Blocking(settings, config.trustedProxies),
    calls: new CallRates(settings),
    now: clock.now,
  };
  scope((health) => {
    describeScope(health, 'health');
    healthRoutes(health, engine);
  });
  scope((metrics) => {
    describeScope(metrics, 'health', 'admin');
    requireAdmin(metrics, config.adminKey, engine.keys);
    metricsRoute(metrics, engine);
  });
  void http.register((web) => webRoutes(web, roles));
  if (roles.has('catalog')) {
    scope((catalog) => {
      describeScope(catalog, 'catalog');
      shedder.guard(catalog);
      catalogRoutes(catalog, engine);
      proofRoute(catalog, engine);
    });
  }
  if (roles.has('gateway') && doorway) {
    scope((buyer) => {
      describeScope(buyer, 'buyer', 'buyer');
      shedder.guard(buyer);
      requireBuyer(buyer, doorway);
      purchaseRoutes(buyer, engine);
      buyerOrderRoutes(buyer, engine);
      lineRoutes(buyer, engine);
    });
  }
  if (roles.has('push') && doorway) {
    servePush(http, { ...doorway, catalog: engine.catalog, feeds: engine.feeds, settings, shedder, connections });
  }
  if (roles.has('admin')) {
    scope((admin) => {
      describeScope(admin, 'admin', 'admin');
      requireAdmin(admin, config.adminKey, engine.keys);
      admin.addHook('onRoute', (route) => {
        route.bodyLimit ??= LIMITS.adminBodyBytes;
      });
      adminSaleRoutes(admin, engine);
      adminOrderRoutes(admin, engine);
      adminCheckoutRoutes(admin, engine);
      adminWebhookRoutes(admin, engine);
      adminEventRoutes(admin, engine);
      adminReportRoutes(admin, engine);
      adminKeyRoutes(admin, engine);
      adminOperationRoutes(admin, engine);
      adminRehearsalRoutes(admin, engine);
      adminSettingsRoutes(admin, engine);
    });
  }
  return http;
}
