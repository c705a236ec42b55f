import { hash, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { bearer } from '../../http/identity/require-buyer.ts';
import { type ProblemCode, sendProblem } from '../../http/problems.ts';
import type { ApiKeys } from './api-keys.ts';
import { checkSales, type SaleOfOrder } from './sale-limits.ts';
import { type ApiKey, allows, type KeyLimits, type KeyScope } from './schemas.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** On admin routes: `admin` or `key:<name>`, for the record of who did what. */
    actor: string;
    /** On admin routes: what the caller's key allows. */
    keyScope: KeyScope;
    /** On admin routes: until when, and for which sales. */
    keyLimits: KeyLimits;
  }
  interface FastifyContextConfig {
    /** The least scope that a key needs for this route, where its method and path do not say. */
    scope?: KeyScope;
  }
}

/** Keys and webhooks hold secrets, or lead to them. */
export const SECRET_ROUTES = /^\/admin\/(keys|webhook)/;

/** Goes by the route that was matched, never by the URL as it was sent. */
function scopeNeeded({ method, routeOptions: { url = '', config } }: FastifyRequest): KeyScope {
  if (SECRET_ROUTES.test(url)) return 'admin';
  if (config.scope !== undefined) return config.scope;
  if (method === 'GET' || method === 'HEAD') return 'read';
  return method === 'POST' && url.startsWith('/admin/orders/') ? 'orders' : 'admin';
}

/** Why this key may not make this call, if it may not. */
async function objectionTo(
  request: FastifyRequest,
  { name, scope, expired, expiresAt, sales }: ApiKey,
  saleOfOrder: SaleOfOrder | undefined,
): Promise<{ code: ProblemCode; detail: string } | undefined> {
  if (expired) return { code: 'unauthenticated', detail: `Key ${name} expired at ${expiresAt}.` };
  const needed = scopeNeeded(request);
  if (!allows(scope, needed)) {
    return { code: 'forbidden', detail: `This needs the scope ${needed}, and key ${name} has ${scope}.` };
  }
  const verdict = sales ? await checkSales(request, sales, saleOfOrder) : 'allowed';
  if (verdict === 'allowed') return undefined;
  if (verdict === 'unknown order') return { code: 'unknown_order', detail: 'There is no such order.' };
  const about = verdict === 'all sales' ? 'all sales' : 'another sale';
  return {
    code: 'forbidden',
    detail: `This call is about ${about}, and key ${name} is only for ${sales?.join(', ')}.`,
  };
}

/** Every route of this scope needs the master key, or a named key that is allowed it. */
export function requireAdmin(scope: FastifyInstance, adminKey: string, keys: ApiKeys, saleOfOrder?: SaleOfOrder): void {
  // Hashes have one length, so the comparison takes the same time whatever is sent.
  const digest = (key: string): Buffer => hash('sha256', key, 'buffer');
  const master = digest(adminKey);
  scope.decorateRequest('actor', '');
  scope.decorateRequest('keyScope');
  scope.decorateRequest('keyLimits');
  scope.addHook('onRequest', (request, reply, done) => {
    const admit = (actor: string, keyScope: KeyScope, keyLimits: KeyLimits): void => {
      request.keyLimits = keyLimits;
      request.actor = actor;
      request.keyScope = keyScope;
      done();
    };
    const sent = bearer(request) ?? '';
    // The master key waits for nothing, so neither wrong keys nor a database in trouble can shut it out.
    if (timingSafeEqual(digest(sent), master)) return admit('admin', 'admin', {});
    keys.find(sent).then((key) => {
      if (key === undefined) {
        const detail = 'Send "Authorization: Bearer <key>", with the admin key or an API key that is not revoked.';
        return void sendProblem(reply, 'unauthenticated', { detail });
      }
      objectionTo(request, key, saleOfOrder).then((objection) => {
        if (objection) sendProblem(reply, objection.code, { detail: objection.detail });
        else admit(`key:${key.name}`, key.scope, { expiresAt: key.expiresAt, sales: key.sales });
      }, done);
    }, done);
  });
}
