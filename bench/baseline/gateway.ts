// The front half of the usual tutorial design: a Redis call for each check, then one message per order.
// It answers the few calls of Spillway's API that the benchmark makes, so that one driver serves both.
import { randomBytes } from 'node:crypto';
import { createVerifier } from 'fast-jwt';
import Fastify, { type FastifyRequest } from 'fastify';
import { Redis } from 'ioredis';
import pg from 'pg';
import { GROUP, type OrderMessage, READY_LINE, requireEnv, STREAM } from './names.ts';

const BUYER_REQUESTS_PER_SECOND = 10;
// Checked on every purchase, but high enough that it is never what the benchmark measures.
const SALE_REQUESTS_PER_SECOND = 1_000_000;
const TOKEN_SECONDS = 300;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS stock (
    sale_id text, sku text, price integer NOT NULL, total integer NOT NULL, available integer NOT NULL,
    PRIMARY KEY (sale_id, sku));
  CREATE TABLE IF NOT EXISTS orders (
    id text PRIMARY KEY, sale_id text NOT NULL, sku text NOT NULL, buyer_id text NOT NULL,
    status text NOT NULL DEFAULT 'UNPAID', created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (sale_id, buyer_id))`;

const COUNT_REQUEST = `
  local count = redis.call('INCR', KEYS[1])
  if count == 1 then redis.call('EXPIRE', KEYS[1], 1) end
  return count`;

const TAKE_UNIT = `
  if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 1 then return 'limit_reached' end
  if tonumber(redis.call('GET', KEYS[1]) or 0) < 1 then return 'sold_out' end
  redis.call('DECR', KEYS[1])
  redis.call('SADD', KEYS[2], ARGV[1])
  return 'taken'`;

const redis = new Redis(requireEnv('REDIS_URL'));
const sql = new pg.Pool({ connectionString: requireEnv('DATABASE_URL') });
const verify = createVerifier({ key: requireEnv('JWT_SECRET'), algorithms: ['HS256'], requiredClaims: ['exp', 'sub'] });
const app = Fastify();

await sql.query(SCHEMA);
if (!(await redis.exists(STREAM))) await redis.xgroup('CREATE', STREAM, GROUP, '0', 'MKSTREAM');
const countRequest = String(await redis.script('LOAD', COUNT_REQUEST));
const takeUnit = String(await redis.script('LOAD', TAKE_UNIT));

function buyerOf(request: FastifyRequest): string {
  try {
    return verify(request.headers.authorization?.slice('Bearer '.length) ?? '').sub;
  } catch {
    throw Object.assign(new Error('unauthenticated'), { statusCode: 401 });
  }
}

async function isOverRate(key: string, perSecond: number): Promise<boolean> {
  return Number(await redis.evalsha(countRequest, 1, `baseline:rate:${key}`)) > perSecond;
}

function bodyOfStrings(...names: string[]) {
  const properties = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
  return { schema: { body: { type: 'object', required: names, properties } } };
}

app.post<{ Body: { saleId: string } }>('/seckill/token', bodyOfStrings('saleId'), async (request) => {
  const token = randomBytes(16).toString('hex');
  await redis.set(`baseline:token:${request.body.saleId}:${buyerOf(request)}`, token, 'EX', TOKEN_SECONDS);
  return { token };
});

app.post<{ Body: { saleId: string; sku: string; token: string } }>(
  '/seckill',
  bodyOfStrings('saleId', 'sku', 'token'),
  async (request, reply) => {
    const { saleId, sku, token } = request.body;
    const buyerId = buyerOf(request);
    if (
      (await isOverRate(`${saleId}:${buyerId}`, BUYER_REQUESTS_PER_SECOND)) ||
      (await isOverRate(saleId, SALE_REQUESTS_PER_SECOND))
    ) {
      return reply.code(429).send({ code: 'rate_limited' });
    }
    if ((await redis.getdel(`baseline:token:${saleId}:${buyerId}`)) !== token) {
      return reply.code(403).send({ code: 'invalid_token' });
    }
    const keys = [`baseline:stock:${saleId}:${sku}`, `baseline:buyers:${saleId}`];
    const outcome = await redis.evalsha(takeUnit, keys.length, ...keys, buyerId);
    if (outcome !== 'taken') return reply.code(409).send({ code: outcome });

    const message: OrderMessage = { requestId: token, saleId, sku, buyerId };
    await redis.xadd(STREAM, '*', 'order', JSON.stringify(message));
    return reply.code(202).send({ requestId: token, status: 'PROCESSING' });
  },
);

type SaleRoute = { Params: { id: string }; Body: { items: { sku: string; price: number; stock: number }[] } };

app.put<SaleRoute>('/admin/sales/:id', async ({ params, body }, reply) => {
  for (const { sku, price, stock } of body.items) {
    await sql.query('INSERT INTO stock VALUES ($1, $2, $3, $4, $4)', [params.id, sku, price, stock]);
    await redis.set(`baseline:stock:${params.id}:${sku}`, stock);
  }
  return reply.code(201).send({});
});

app.get<SaleRoute>('/admin/sales/:id', async ({ params }) => {
  const { rows } = await sql.query('SELECT sku, total - available AS unpaid FROM stock WHERE sale_id = $1', [
    params.id,
  ]);
  return { items: rows };
});

app.get<SaleRoute>('/admin/sales/:id/audit', async ({ params }) => {
  const { rows: findings } = await sql.query(
    `SELECT sku FROM stock WHERE sale_id = $1
       AND total - available <> (SELECT count(*) FROM orders WHERE sale_id = $1 AND orders.sku = stock.sku)`,
    [params.id],
  );
  const pending = (await redis.xpending(STREAM, GROUP))[0];
  return { ok: findings.length === 0, pending, findings };
});

await app.listen({ host: '127.0.0.1', port: Number(requireEnv('PORT')) });
console.log(READY_LINE);
