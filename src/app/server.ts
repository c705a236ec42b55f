import { type FastifyInstance, fastify } from 'fastify';
import { CallRates } from '../checkout/admission/rates.ts';
import { proofRoute } from '../features/draw/routes.ts';
import { adminEventRoutes } from '../features/events/routes.ts';
import { adminOperationRoutes } from '../features/instances/routes.ts';
import { adminKeyRoutes } from '../features/keys/routes.ts';
import { lineRoutes } from '../features/line/routes.ts';
import { adminOrderRoutes } from '../features/orders/admin-routes.ts';
import { buyerOrderRoutes } from '../features/orders/buyer-routes.ts';
import { adminCheckoutRoutes } from '../features/orders/shop-routes.ts';
import { servePush } from '../features/push/sockets.ts';
import { adminRehearsalRoutes } from '../features/rehearsal/routes.ts';
import { adminReportRoutes } from '../features/reports/routes.ts';
import { adminSaleRoutes } from '../features/sales/routes.ts';
import { adminSettingsRoutes } from '../features/settings/routes.ts';
import { adminWebhookRoutes } from '../features/webhooks/routes.ts';
import { SERVER_OPTIONS, trackConnections } from '../http/connections.ts';
import { allowOrigin, useCors } from '../http/cors.ts';
import { Blocking } from '../http/identity/blocking.ts';
import { createIdentity, type IdentityConfig, withRehearsals } from '../http/identity/identity.ts';
import { requireAdmin, requireBuyer } from '../http/identity/require-buyer.ts';
import { measureRequests } from '../http/measuring.ts';
import { describeScope, useOpenApi } from '../http/openapi.ts';
import { errorHandler, sendProblem } from '../http/problems.ts';
import { catalogRoutes } from '../http/routes/catalog.ts';
import { purchaseRoutes } from '../http/routes/checkout.ts';
import { healthRoutes } from '../http/routes/health.ts';
import { metricsRoute } from '../http/routes/metrics.ts';
import { webRoutes } from '../http/routes/web.ts';
import type { Http } from '../http/routing.ts';
import { Shedder } from '../http/shedding.ts';
import { useValidation } from '../http/validation.ts';
import type { Role } from '../platform/roles.ts';
import { LIMITS } from '../sale/limits.ts';
import type { Engine } from './engine.ts';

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
