import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { createSigner } from 'fast-jwt';
import { fastify } from 'fastify';
import { Webhook } from 'standardwebhooks';
import { accountOf, logIn, openSession, register } from './accounts.js';
import { ordersOf, paymentTaken, remember, settleLeftovers, spillway } from './orders.js';

const { SHOP_URL, SPILLWAY_URL, SPILLWAY_JWT_SECRET, SPILLWAY_WEBHOOK_SECRET } = process.env;
const shopUrl = new URL(SHOP_URL);
const signJwt = createSigner({ key: SPILLWAY_JWT_SECRET, algorithm: 'HS256', expiresIn: '1h' });
const webhook = new Webhook(SPILLWAY_WEBHOOK_SECRET);
const shop = fastify({ logger: { level: 'error' } });

const text = (minLength, maxLength) => ({ type: 'string', minLength, maxLength });
const bodyOf = (properties) => ({
  schema: { body: { type: 'object', properties, required: Object.keys(properties) } },
});
const refuse = (reply, status, message) => reply.code(status).send({ message });

// The pages, and the client's files, which a browser loads as they are.
function serve(route, file) {
  const [type, content] = [extname(file.pathname) === '.js' ? 'javascript' : 'html', readFileSync(file)];
  shop.get(route, (_request, reply) => reply.type(`text/${type}; charset=utf-8`).send(content));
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
  shop.post(route, bodyOf({ name: text(1, 100), password: text(8, 200) }), async (request, reply) => {
    const accountId = await enter(request.body);
    if (!accountId) return refuse(reply, status, message);
    return reply.header('set-cookie', openSession(accountId, shopUrl.protocol === 'https:')).send({});
  });
}

shop.register(async (members) => {
  members.decorateRequest('accountId', '');
  members.addHook('onRequest', async (request, reply) => {
    reply.header('cache-control', 'no-store');
    request.accountId = accountOf(request.headers.cookie);
    if (!request.accountId) return refuse(reply, 401, 'Log in first.');
  });

  // All that Spillway learns of a buyer is this id.
  members.get('/api/jwt', (request) => ({ jwt: signJwt({ sub: request.accountId }) }));

  members.get('/api/orders', (request) => ordersOf(request.accountId));

  // The buyer gets here before the webhook does, and can type any id: ask Spillway, and check whose order it is.
  async function ownOrder({ params, accountId }) {
    const order = await spillway.order(params.id).catch((error) => {
      if (error.status !== 404)
        throw Object.assign(new Error('Try again in a moment.', { cause: error }), { statusCode: 503 });
    });
    if (order?.buyerId !== accountId) throw Object.assign(new Error('There is no such order.'), { statusCode: 404 });
    const { timeline, traceId, ...shown } = order;
    return shown;
  }
  members.get('/api/orders/:id', ownOrder);

  // Stands in for a payment provider. Like a real one, it takes the money even if the order lapsed meanwhile.
  members.post(
    '/api/orders/:id/pay',
    bodyOf({ attempt: { type: 'string', pattern: '^[\\w-]{1,64}$' } }),
    async (request) => {
      const order = await ownOrder(request);
      const id = `${order.id}-${request.body.attempt}`;
      return { state: await paymentTaken({ id, order_id: order.id, amount: order.amount }) };
    },
  );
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
