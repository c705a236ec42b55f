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
    /** On a route that `answersBlocked`. */
    blocked: boolean;
  }
  interface FastifyContextConfig {
    /** The allowance that a buyer's call counts against. Purchases have their own, at the gate. */
    limitedAs?: CallKind;
    /** The route itself answers a blocked buyer, because the call may repeat one that was taken before the block. */
    answersBlocked?: true;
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
  scope.decorateRequest('blocked', false);
  scope.addHook('onRequest', (request, reply, done) => {
    const { limitedAs, answersBlocked } = request.routeOptions.config;
    const jwt = bearer(request);
    const byAddress = blocking.blocksAddressOf(request.raw);
    // A connection that was reset only counts as blocked, so no refusal may be stored for it.
    if (byAddress && (!answersBlocked || jwt === undefined || request.socket.remoteAddress === undefined))
      return void sendProblem(reply, 'blocked');
    if (jwt === undefined)
      return void sendProblem(reply, 'unauthenticated', { detail: 'Send "Authorization: Bearer <JWT>".' });
    const admit = (buyer: Buyer): void => {
      const retryAfterMs = limitedAs === undefined ? 0 : calls.take(limitedAs, buyer.id, now());
      request.buyer = buyer;
      request.blocked = byAddress || blocking.blocksBuyer(buyer.id);
      if (request.blocked && !answersBlocked) sendProblem(reply, 'blocked');
      else if (retryAfterMs > 0) sendRefusal(reply, { refused: 'rate_limited', retryAfterMs });
      else done();
    };
    const buyer = identity.verify(jwt);
    if (buyer instanceof Promise) buyer.then(admit, done);
    else admit(buyer);
  });
}
