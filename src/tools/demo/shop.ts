import { randomBytes } from 'node:crypto';
import { createSigner } from 'fast-jwt';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { BusyError } from '../../platform/errors.ts';
import { isOpaqueId, REQUEST_ID_PATTERN } from '../../sale/ids.ts';
import type { AdminClient } from './admin.ts';
import { checkoutPage, unknownOrderPage } from './checkout-page.ts';
import { PICTURES } from './pictures.ts';
import { SALE_ID } from './sale.ts';

const LOGIN_LIFETIME_MS = 3_600_000;
const ORDER_ID: RegExp = new RegExp(REQUEST_ID_PATTERN);
const HIDDEN = { schema: { hide: true } };
const GUEST_COOKIE = /(?:^|; )spillway_demo_guest=(guest-[0-9a-f]{12})(?:;|$)/;
const GUEST_LIFETIME_SECONDS = 365 * 86_400;

const newGuest = (): string => `guest-${randomBytes(6).toString('hex')}`;

type ForLogin = { Querystring: { sale?: string; returnUrl?: string } };
type ForOrder = { Querystring: { order?: unknown } };

/**
 * What a real shop brings: a login, pictures and a checkout. Nothing here checks who is asking, so anybody can log in as
 * any buyer, and pay or cancel any order. The code to copy is in examples/shop.
 */
export function addPretendShop(http: FastifyInstance, admin: AdminClient, jwtSecret: string): void {
  const sign = createSigner({ key: jwtSecret, algorithm: 'HS256', expiresIn: LOGIN_LIFETIME_MS });

  http.post<{ Body?: { buyerId?: unknown } }>('/demo/login', HIDDEN, (request, reply) => {
    // A new buyer by default, or the limit of one unit each would stop the second try.
    const buyerId = request.body?.buyerId ?? newGuest();
    if (isOpaqueId(buyerId)) return reply.send({ jwt: sign({ sub: buyerId }), buyerId });
    return reply.code(400).type('application/problem+json').send({
      title: 'Bad Request',
      status: 400,
      code: 'invalid_request',
      detail: 'buyerId must be a string of 1 to 255 bytes without control characters.',
    });
  });

  http.get<ForLogin>('/demo/login', HIDDEN, ({ headers, query }, reply) => {
    // The cookie outlasts a restart, which the JWT does not. So a browser stays the same guest, and keeps its orders.
    const guest = GUEST_COOKIE.exec(headers.cookie ?? '')?.[1] ?? newGuest();
    const cookie = `spillway_demo_guest=${guest}; Path=/demo; Max-Age=${GUEST_LIFETIME_SECONDS}; HttpOnly; SameSite=Lax`;
    // Anybody can forge `returnUrl`. The engine's page decides whether the JWT may go there.
    const page = `/sale/${encodeURIComponent(query.sale || SALE_ID)}/signed-in`;
    return reply
      .headers({ 'cache-control': 'no-store', 'set-cookie': cookie })
      .redirect(`${page}?returnUrl=${encodeURIComponent(query.returnUrl ?? '')}#jwt=${sign({ sub: guest })}`, 303);
  });

  http.get('/', HIDDEN, (_request, reply) => reply.redirect(`/sale/${SALE_ID}`));
  for (const [sku, svg] of Object.entries(PICTURES)) {
    http.get(`/demo/pictures/${sku}.svg`, HIDDEN, (_request, reply) => reply.type('image/svg+xml').send(svg));
  }

  http.register(async (scope) => addCheckout(scope, admin));
}

function addCheckout(http: FastifyInstance, admin: AdminClient): void {
  // The forms have no fields. The parser is this scope's alone, so the API goes on refusing forms.
  http.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, (_request, _body, done) =>
    done(null),
  );

  const show = async (reply: FastifyReply, id: string, refusal?: string): Promise<FastifyReply> => {
    // The id goes into a path that is called with the admin key, so nothing else may pass.
    const found = ORDER_ID.test(id) ? await admin('GET', `/orders/${id}`) : undefined;
    if (found && found.statusCode >= 500) throw new BusyError('The order could not be read.');
    reply.type('text/html; charset=utf-8').header('cache-control', 'no-store');
    if (found?.statusCode !== 200) return reply.code(404).send(unknownOrderPage());
    return reply.send(checkoutPage(found.json(), refusal));
  };

  http.get<ForOrder>('/demo/checkout', HIDDEN, (request, reply) => show(reply, String(request.query.order)));

  for (const action of ['pay', 'cancel']) {
    http.post<ForOrder>(`/demo/checkout/${action}`, HIDDEN, async (request, reply) => {
      const id = String(request.query.order);
      if (!ORDER_ID.test(id)) return show(reply, id);
      // One payment id for each order, so that a double click pays once.
      const body = action === 'pay' ? { paymentId: `demo-${id}` } : undefined;
      const answer = await admin('POST', `/orders/${id}/${action}`, body);
      if (answer.statusCode === 200) return reply.redirect(`/demo/checkout?order=${id}`, 303);
      return show(reply.code(answer.statusCode), id, answer.json().detail);
    });
  }
}
