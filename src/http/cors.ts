// Not @fastify/cors, which merges its options anew for every request, with an Origin or without.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { sendProblem } from './problems.ts';

export type CorsSettings = { readonly current: { corsOrigins: readonly string[] } };

const BUYER_PATH = /^\/seckill(?:[/?]|$)/;

const PREFLIGHT = {
  'access-control-allow-methods': 'GET, POST, DELETE',
  // The wildcard admits a shop's tracing headers. It does not cover Authorization.
  'access-control-allow-headers': 'authorization, content-type, prefer, *',
  // The longest that Chromium honours.
  'access-control-max-age': '7200',
};

/** Lets the page that sent a request to a buyers' route read the answer, if its origin is listed. Says whether it is. */
export function allowOrigin(request: FastifyRequest, reply: FastifyReply, origins: readonly string[]): boolean {
  if (origins.length === 0) return false;
  const { origin } = request.headers;
  if ((origin === undefined && request.method === 'POST') || !BUYER_PATH.test(request.url)) return false;
  // Without an Origin too, or a cache would hand that answer to a page that needs the headers.
  reply.header('vary', 'Origin');
  if (origin === undefined) return false;
  const allowed = origins.includes('*') ? '*' : origins.find((each) => each === origin);
  if (allowed === undefined) return false;
  reply
    .header('access-control-allow-origin', allowed)
    .header('access-control-expose-headers', 'Retry-After, Date, Preference-Applied');
  return true;
}

/** On the root, so that it runs before a JWT is asked for, and for paths that have no route. */
export function useCors(http: FastifyInstance, settings: CorsSettings): void {
  http.addHook('onRequest', (request, reply, done) => {
    const allowed = allowOrigin(request, reply, settings.current.corsOrigins);
    if (request.method !== 'OPTIONS' || request.headers.origin === undefined || !BUYER_PATH.test(request.url)) done();
    else if (allowed) reply.code(204).headers(PREFLIGHT).send();
    else sendProblem(reply, 'forbidden', { detail: 'This origin is not in the live setting corsOrigins.' });
  });
}
