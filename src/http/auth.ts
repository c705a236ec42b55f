import { hash, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Buyer, Identity } from './identity.ts';
import { sendProblem } from './problems.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** On buyers' routes. */
    buyer: Buyer;
    /** On admin routes: the name of the key, for the record of who did what. */
    actor: string;
  }
}

function bearer(request: FastifyRequest): string | undefined {
  const header = request.headers.authorization;
  return header?.slice(0, 7).toLowerCase() === 'bearer ' ? header.slice(7).trim() : undefined;
}

/** Every route of this scope needs a buyer's JWT. It is checked before the body is read. */
export function requireBuyer(scope: FastifyInstance, identity: Identity): void {
  scope.decorateRequest('buyer');
  scope.addHook('onRequest', (request, reply, done) => {
    const jwt = bearer(request);
    if (jwt === undefined)
      return void sendProblem(reply, 'unauthenticated', { detail: 'Send "Authorization: Bearer <JWT>".' });
    const admit = (buyer: Buyer): void => {
      request.buyer = buyer;
      done();
    };
    const buyer = identity.verify(jwt);
    if (buyer instanceof Promise) buyer.then(admit, done);
    else admit(buyer);
  });
}

export function requireAdmin(scope: FastifyInstance, adminKey: string): void {
  // Hashes have one length, so the comparison takes the same time whatever is sent.
  const digest = (key: string): Buffer => hash('sha256', key, 'buffer');
  const expected = digest(adminKey);
  scope.decorateRequest('actor', '');
  scope.addHook('onRequest', (request, reply, done) => {
    if (!timingSafeEqual(digest(bearer(request) ?? ''), expected)) {
      return void sendProblem(reply, 'unauthenticated', { detail: 'Send "Authorization: Bearer <admin key>".' });
    }
    request.actor = 'admin';
    done();
  });
}
