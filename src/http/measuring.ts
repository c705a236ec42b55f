import type { FastifyInstance } from 'fastify';
import type { Metrics } from '../platform/telemetry/metrics.ts';

declare module 'fastify' {
  interface FastifyReply {
    /** For the metrics: a problem's code, a purchase's status, or `ok`. */
    outcome: string;
    arrivedAt: number;
  }
}

/** Times every request. It must come before any hook that can answer. */
export function measureRequests(http: FastifyInstance, { requests }: Metrics): void {
  // Keyed by the route's own object, so that no name is built for each request.
  const routes = new Map<object, Map<string, Float64Array>>();
  http.decorateReply('outcome', 'ok');
  http.decorateReply('arrivedAt', 0);
  http.addHook('onRequest', (_request, reply, done) => {
    reply.arrivedAt = performance.now();
    done();
  });
  http.addHook('onSend', (request, { outcome, arrivedAt }, _payload, done) => {
    const { config } = request.routeOptions;
    let outcomes = routes.get(config);
    if (outcomes === undefined) {
      outcomes = new Map();
      routes.set(config, outcomes);
    }
    let counts = outcomes.get(outcome);
    if (counts === undefined) {
      counts = requests.counts(config.url ? `${config.method} ${config.url} ${outcome}` : `any none ${outcome}`);
      outcomes.set(outcome, counts);
    }
    if (arrivedAt > 0) requests.record(counts, performance.now() - arrivedAt);
    done();
  });
}
