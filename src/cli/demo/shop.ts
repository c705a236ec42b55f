import { randomBytes } from 'node:crypto';
import { createSigner } from 'fast-jwt';
import type { FastifyInstance } from 'fastify';
import { isOpaqueId, REQUEST_ID_PATTERN } from '../../sale/ids.ts';
import { BusyError } from '../../support/errors.ts';
import type { AdminClient } from './admin.ts';
import { checkoutPage, unknownOrderPage } from './checkout-page.ts';

const LOGIN_LIFETIME_MS = 3_600_000;
const ORDER_ID: RegExp = new RegExp(REQUEST_ID_PATTERN);

/** The two things that a real shop brings: a login and a checkout. */
export function addPretendShop(http: FastifyInstance, admin: AdminClient, jwtSecret: string): void {
  const sign = createSigner({ key: jwtSecret, algorithm: 'HS256', expiresIn: LOGIN_LIFETIME_MS });

  http.post<{ Body?: { buyerId?: unknown } }>('/demo/login', { schema: { hide: true } }, (request, reply) => {
    // A new buyer by default, or the limit of one unit each would stop the second try.
    const buyerId = request.body?.buyerId ?? `guest-${randomBytes(6).toString('hex')}`;
    if (isOpaqueId(buyerId)) return reply.send({ jwt: sign({ sub: buyerId }), buyerId });
    return reply.code(400).type('application/problem+json').send({
      title: 'Bad Request',
      status: 400,
      code: 'invalid_request',
      detail: 'buyerId must be a string of 1 to 255 bytes without control characters.',
    });
  });

  http.get<{ Querystring: { order?: unknown } }>(
    '/demo/checkout',
    { schema: { hide: true } },
    async (request, reply) => {
      const id = String(request.query.order);
      // The id goes into a path that is called with the admin key, so nothing else may pass.
      const found = ORDER_ID.test(id) ? await admin('GET', `/orders/${id}`) : undefined;
      if (found && found.statusCode >= 500) throw new BusyError('The order could not be read.');
      reply.type('text/html; charset=utf-8').header('cache-control', 'no-store');
      return found?.statusCode === 200 ? checkoutPage(found.json()) : reply.code(404).send(unknownOrderPage());
    },
  );
}
