import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Buyer } from '../../checkout/buyer.ts';
import { sendProblem, sendRefusal } from '../problems.ts';
import type { Blocking } from './blocking.ts';
import type { CallKind, CallRates } from './call-rates.ts';
import type { Identity } from './identity.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** On buyers' routes. */
    buyer: Buyer;
  }
  interface FastifyContextConfig {
    /** The allowance that a buyer's call counts against. Purchases have their own, at the gate. */
    limitedAs?: CallKind;
  }
}

export function bearer(request: FastifyRequest): string | undefined {
  const header = request.headers.authorization;
  return header?.slice(0, 7).toLowerCase() === 'bearer ' ? header.slice(7).trim() : undefined;
}

/** What a buyer must pass before any work is done, over HTTP or on a socket. */
export interface BuyerChecks {
  identity: Identity;
  blocking: Blocking;
  calls: CallRates;
  now(): number;
}

/** Every route of this scope needs a buyer's JWT. It is checked before the body is read. */
export function requireBuyer(scope: FastifyInstance, { identity, blocking, calls, now }: BuyerChecks): void {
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
