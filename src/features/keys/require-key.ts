import { hash, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { bearer } from '../../http/identity/require-buyer.ts';
import { sendProblem } from '../../http/problems.ts';
import type { ApiKeys } from './api-keys.ts';
import { allows, type KeyScope } from './schemas.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** On admin routes: `admin` or `key:<name>`, for the record of who did what. */
    actor: string;
    /** On admin routes: what the caller's key allows. */
    keyScope: KeyScope;
  }
  interface FastifyContextConfig {
    /** The least scope that a key needs for this route, where its method and path do not say. */
    scope?: KeyScope;
  }
}

/** Keys and webhooks hold secrets, or lead to them. */
const SECRET_ROUTES = /^\/admin\/(keys|webhook)/;

/** Goes by the route that was matched, never by the URL as it was sent. */
function scopeNeeded({ method, routeOptions: { url = '', config } }: FastifyRequest): KeyScope {
  if (SECRET_ROUTES.test(url)) return 'admin';
  if (config.scope !== undefined) return config.scope;
  if (method === 'GET' || method === 'HEAD') return 'read';
  return method === 'POST' && url.startsWith('/admin/orders/') ? 'orders' : 'admin';
}

/** Every route of this scope needs the master key, or a named key that is allowed it. */
export function requireAdmin(scope: FastifyInstance, adminKey: string, keys: ApiKeys): void {
  // Hashes have one length, so the comparison takes the same time whatever is sent.
  const digest = (key: string): Buffer => hash('sha256', key, 'buffer');
  const master = digest(adminKey);
  scope.decorateRequest('actor', '');
  scope.decorateRequest('keyScope');
  scope.addHook('onRequest', (request, reply, done) => {
    const admit = (actor: string, keyScope: KeyScope): void => {
      request.actor = actor;
      request.keyScope = keyScope;
      done();
    };
    const sent = bearer(request) ?? '';
    // The master key waits for nothing, so neither wrong keys nor a database in trouble can shut it out.
    if (timingSafeEqual(digest(sent), master)) return admit('admin', 'admin');
    keys.find(sent).then((key) => {
      if (key === undefined) {
        const detail = 'Send "Authorization: Bearer <key>", with the admin key or an API key that is not revoked.';
        return void sendProblem(reply, 'unauthenticated', { detail });
      }
      const needed = scopeNeeded(request);
      if (allows(key.scope, needed)) return admit(`key:${key.name}`, key.scope);
      sendProblem(reply, 'forbidden', {
        detail: `This needs the scope ${needed}, and key ${key.name} has ${key.scope}.`,
      });
    }, done);
  });
}
