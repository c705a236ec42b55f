import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { createSigner } from 'fast-jwt';
import { fastify } from 'fastify';
import { Webhook } from 'standardwebhooks';
import { accountOf, closeSession, logIn, openSession, register } from './accounts.js';
import { findOrder, ordersOf, paymentState, paymentTaken, remember, settleLeftovers } from './orders.js';
import { charge } from './provider.js';

const { SHOP_URL, SPILLWAY_URL, SPILLWAY_JWT_SECRET, SPILLWAY_WEBHOOK_SECRET } = process.env;
const shopUrl = new URL(SHOP_URL);
const secure = shopUrl.protocol === 'https:';
const signJwt = createSigner({ key: SPILLWAY_JWT_SECRET, algorithm: 'HS256', expiresIn: '1h' });
const webhook = new Webhook(SPILLWAY_WEBHOOK_SECRET);
const shop = fastify({ logger: { level: 'error' } });

const text = (minLength, maxLength) => ({ type: 'string', minLength, maxLength });
// Every POST from a page must have a JSON body, which a form on another site cannot send.
const bodyOf = (properties) => ({
  schema: { body: { type: 'object', properties, required: Object.keys(properties) } },
});
const refuse = (reply, status, message) => reply.code(status).send({ message });

shop.setErrorHandler((error, request, reply) => {
  if (error.statusCode < 500) return refuse(reply, error.statusCode, error.message);
  // The message of an unexpected error can name addresses and tables, so only the log gets it.
  request.log.error(error);
  return refuse(reply, 503, 'That did not work. Try again in a moment.');
});

/** An order from the admin API or a webhook also holds what is private, such as its items' metadata. */
const forBuyer = ({ id, status, sku, quantity, lines = [{ sku, quantity }], amount, currency }) => ({
  id,
  status,
  lines: lines.map((line) => ({ sku: line.sku, quantity: line.quantity })),
  amount,
  currency,
  payment: paymentState(id),
});

// The pages, and the client's files, which a browser loads as they are.
function serve(route, file) {
  const [type, content] = [extname(file.pathname) === '.js' ? 'javascript' : 'html', readFileSync(file)];
  // Another site must not put the Pay button in a frame, under a button of its own.
  const headers = { 'content-type': `text/${type}; charset=utf-8`, 'x-frame-options': 'DENY' };
  shop.get(route, (_request, reply) => reply.headers(headers).send(content));
}
serve('/', new URL('public/index.html', import.meta.url));
serve('/checkout', new URL('public/checkout.html', import.meta.url));
for (const name of ['sale.js', 'checkout.js', 'common.js'])
  serve(`/${name}`, new URL(`public/${name}`, import.meta.url));
const clientFolder = new URL('.', import.meta.resolve('spillway/client'));
for (const name of readdirSync(clientFolder)) {
  if (name.endsWith('.js')) serve(`/spillway/${name}`, new URL(name, clientFolder));
}
shop.get('/api/config', () => ({ spillwayUrl: SPILLWAY_URL, saleId: 'lanterns' }));

for (const [route, enter, status, message] of [
  ['/api/register', register, 409, 'That name is taken.'],
  ['/api/login', logIn, 401, 'The name or the password is wrong.'],
]) {
  shop.post(
    route,
    bodyOf({ name: { ...text(1, 100), pattern: '\\S' }, password: text(8, 200) }),
    async (request, reply) => {
      const accountId = await enter(request.body);
      if (!accountId) return refuse(reply, status, message);
      return reply.header('set-cookie', openSession(accountId, secure)).send({});
    },
  );
}

shop.post('/api/logout', bodyOf({}), (request, reply) =>
  reply.header('set-cookie', closeSession(request.headers.cookie, secure)).send({}),
);

shop.register(async (members) => {
  members.decorateRequest('accountId', '');
  members.addHook('onRequest', async (request, reply) => {
    reply.header('cache-control', 'no-store');
    request.accountId = accountOf(request.headers.cookie);
    if (!request.accountId) return refuse(reply, 401, 'Log in first.');
  });

  // All that Spillway learns of a buyer is this id.
  members.get('/api/jwt', (request) => ({ jwt: signJwt({ sub: request.accountId }) }));

  members.get('/api/account', (request) => ({ id: request.accountId }));
  members.get('/api/orders', (request) => ordersOf(request.accountId).map(forBuyer));

  // A buyer can type any id, so check whose order it is.
  async function ownOrder({ params, accountId }) {
    const order = await findOrder(params.id);
    if (order?.buyerId !== accountId) throw Object.assign(new Error('There is no such order.'), { statusCode: 404 });
    return order;
  }
  members.get('/api/orders/:id', async (request) => forBuyer(await ownOrder(request)));

  members.post('/api/orders/:id/pay', bodyOf({}), async (request) => {
    const order = await ownOrder(request);
    // The order stays UNPAID until Spillway has heard of its payment. Only the shop knows that it has the money already.
    if (!paymentState(order.id)) await paymentTaken(await charge(order));
    return { state: paymentState(order.id) };
  });
});

shop.register(async (hooks) => {
  // The signature is over the bytes as they were sent.
  hooks.addContentTypeParser('application/json', { parseAs: 'string' }, (_request, body, done) => done(null, body));
  hooks.post('/webhooks/spillway', (request, reply) => {
    let event;
    try {
      event = webhook.verify(request.body, request.headers);
    } catch {
      return refuse(reply, 401, 'The signature is wrong.');
    }
    if (event.type.startsWith('order.')) remember(event.data);
    return reply.code(204).send();
  });
});

await shop.listen({ host: '127.0.0.1', port: Number(shopUrl.port || 3000) });
console.log(`The shop is open at ${SHOP_URL}`);

async function keepSettling() {
  await settleLeftovers();
  setTimeout(keepSettling, 2000);
}
keepSettling();
