import { type FastifyInstance, fastify } from 'fastify';
import type { Log } from '../platform/telemetry/log.ts';
import type { Metrics } from '../platform/telemetry/metrics.ts';
import { LIMITS } from '../sale/limits.ts';
import { Connections, SERVER_OPTIONS } from './connections.ts';
import { allowOrigin, type CorsSettings, useCors } from './cors.ts';
import { measureRequests } from './measuring.ts';
import { describeScope, useOpenApi } from './openapi/document.ts';
import { limitPipelining } from './pipelining.ts';
import { errorHandler, sendProblem } from './problems.ts';
import type { Http } from './routing.ts';
import { type LoadLimits, Shedder } from './shedding.ts';
import { useValidation } from './validation.ts';

/** A server without routes. Each role adds its own. */
export interface Server {
  http: FastifyInstance;
  shedder: Shedder;
  connections: Connections;
  /** Adds routes that share their hooks, and their tag and login in the OpenAPI document. */
  addScope(about: { tag: string; login?: 'buyer' | 'admin' }, addRoutes: (scope: Http) => void): void;
}

export async function createServer(settings: CorsSettings & LoadLimits, metrics: Metrics, log: Log): Promise<Server> {
  const onError = errorHandler(log);
  const http = fastify({
    ...SERVER_OPTIONS,
    bodyLimit: LIMITS.buyerBodyBytes,
    // A path can hold a buyer's id. The router counts after it has decoded the escapes.
    routerOptions: { maxParamLength: LIMITS.idBytes },
    // A request that arrives on an open connection during the drain is answered properly, and the connection closed.
    return503OnClosing: false,
    // These are raised before any hook runs.
    frameworkErrors: (error, request, reply) => {
      allowOrigin(request, reply, settings.current.corsOrigins);
      onError(error, request, reply);
    },
  });
  const connections = new Connections(http, log);
  const shedder = new Shedder(http, settings, connections);
  http.setErrorHandler(onError);
  http.setNotFoundHandler((_request, reply) => sendProblem(reply, 'not_found'));
  limitPipelining(http);
  measureRequests(http, metrics);
  useCors(http, settings);
  useValidation(http);
  await useOpenApi(http);

  const addScope: Server['addScope'] = ({ tag, login }, addRoutes) => {
    void http.register(async (scope) => {
      describeScope(scope, tag, login);
      addRoutes(scope);
    });
  };
  return { http, shedder, connections, addScope };
}
