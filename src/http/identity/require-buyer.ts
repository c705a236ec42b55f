import { hash, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { CallKind, CallRates } from '../../checkout/admission/rates.ts';
import type { ApiKeys } from '../../features/keys/api-keys.ts';
import { KEY_SCOPES, type KeyScope } from '../../features/keys/schemas.ts';
import { sendProblem, sendRefusal } from '../problems.ts';
import type { Blocking } from './blocking.ts';
import type { Buyer, Identity } from './identity.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** On buyers' routes. */
    buyer: Buyer;
    /** On admin routes: `admin` or `key:<name>`, for the record of who did what. */
    actor: string;
  }
  interface FastifyContextConfig {
    /** The least scope that a key needs for this route, where its method and path do not say. */
    scope?: KeyScope;
    /** The allowance that a buyer's call counts against. Purchases have their own, at the gate. */
    limitedAs?: CallKind;
  }
}

function bearer(request: FastifyRequest): string | undefined {
  const header = request.headers.authorization;
  return header?.slice(0, 7).toLowerCase() === 'bearer ' ? header.slice(7).trim() : undefined;
}

/** What lets a buyer in, by HTTP or by socket. */
export interface Doorway {
  identity: Identity;
  blocking: Blocking;
  calls: CallRates;
  now(): number;
}

/** Every route of this scope needs a buyer's JWT. It is checked before the body is read. */
export function requireBuyer(scope: FastifyInstance, { identity, blocking, calls, now }: Doorway): void {
  scope.decorateRequest('buyer');
  scope.addHook('onRequest', (request, reply, done) => {
    if (blocking.blocksAddressOf(request.raw)) return void sendProblem(reply, 'blocked');
    const jwt = bearer(request);
    if (jwt === undefined)
      return void sendProblem(reply, 'unauthenticated', { detail: 'Send "Authorization: Bearer <JWT>".' });
    const admit = (buyer: Buyer): void => {
      const kind = request.routeOptions.config.limitedAs;
      const retryAfterMs = kind === undefined ? 0 : calls.take(kind, buyer.id, now());
      request.buyer = buyer;
      if (blocking.blocksBuyer(buyer.id)) sendProblem(reply, 'blocked');
      else if (retryAfterMs > 0) sendRefusal(reply, { refused: 'rate_limited', retryAfterMs });
      else done();
    };
    const buyer = identity.verify(jwt);
    if (buyer instanceof Promise) buyer.then(admit, done);
    else admit(buyer);
  });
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
  scope.addHook('onRequest', (request, reply, done) => {
    const admit = (actor: string): void => {
      request.actor = actor;
      done();
    };
    const sent = bearer(request) ?? '';
    // The master key waits for nothing, so neither wrong keys nor a database in trouble can shut it out.
    if (timingSafeEqual(digest(sent), master)) return admit('admin');
    keys.find(sent).then((key) => {
      if (key === undefined) {
        const detail = 'Send "Authorization: Bearer <key>", with the admin key or an API key that is not revoked.';
        return void sendProblem(reply, 'unauthenticated', { detail });
      }
      const needed = scopeNeeded(request);
      if (KEY_SCOPES.indexOf(key.scope) >= KEY_SCOPES.indexOf(needed)) return admit(`key:${key.name}`);
      sendProblem(reply, 'forbidden', {
        detail: `This needs the scope ${needed}, and key ${key.name} has ${key.scope}.`,
      });
    }, done);
  });
}
