// The front half of the usual tutorial design: a Redis call for each check, then one message per order.
// It answers the few calls of Spillway's API that the benchmark makes, so that one driver serves both.
import { randomBytes } from 'node:crypto';
import { Redis } from 'ioredis';
import { app, bodyOfStrings, buyerOf, listen, type PurchaseRoute, type SaleRoute } from './http.ts';
import { GROUP, type OrderMessage, requireEnv, STREAM } from './names.ts';
import { ORDERS_TABLE, sql } from './sql.ts';

const BUYER_REQUESTS_PER_SECOND = 10;
// Checked on every purchase, but high enough that it is never what the benchmark measures.
const SALE_REQUESTS_PER_SECOND = 1_000_000;
const TOKEN_SECONDS = 300;

const STOCK_TABLE = `
  CREATE TABLE IF NOT EXISTS stock (
    sale_id varchar(64), sku varchar(64), price integer NOT NULL, total integer NOT NULL, available integer NOT NULL,
    PRIMARY KEY (sale_id, sku))`;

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

for (const table of [STOCK_TABLE, ORDERS_TABLE]) await sql.run(table);
if (!(await redis.exists(STREAM))) await redis.xgroup('CREATE', STREAM, GROUP, '0', 'MKSTREAM');
const countRequest = String(await redis.script('LOAD', COUNT_REQUEST));
const takeUnit = String(await redis.script('LOAD', TAKE_UNIT));

async function isOverRate(key: string, perSecond: number): Promise<boolean> {
  return Number(await redis.evalsha(countRequest, 1, `baseline:rate:${key}`)) > perSecond;
}

app.post<{ Body: { saleId: string } }>('/seckill/token', bodyOfStrings('saleId'), async (request) => {
  const token = randomBytes(16).toString('hex');
  await redis.set(`baseline:token:${request.body.saleId}:${buyerOf(request)}`, token, 'EX', TOKEN_SECONDS);
  return { token };
});

app.post<PurchaseRoute>('/seckill', bodyOfStrings('saleId', 'sku', 'token'), async (request, reply) => {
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
});

app.put<SaleRoute>('/admin/sales/:id', async ({ params, body }, reply) => {
  for (const { sku, price, stock } of body.items) {
    await sql.run('INSERT INTO stock VALUES (?, ?, ?, ?, ?)', [params.id, sku, price, stock, stock]);
    await redis.set(`baseline:stock:${params.id}:${sku}`, stock);
  }
  return reply.code(201).send({});
});

app.get<SaleRoute>('/admin/sales/:id', async ({ params }) => {
  const { rows } = await sql.run('SELECT sku, total - available AS unpaid FROM stock WHERE sale_id = ?', [params.id]);
  return { items: rows };
});

app.get<SaleRoute>('/admin/sales/:id/audit', async ({ params }) => {
  const { rows: findings } = await sql.run(
    `SELECT sku FROM stock WHERE sale_id = ?
       AND total - available <> (SELECT count(*) FROM orders WHERE orders.sale_id = stock.sale_id AND orders.sku = stock.sku)`,
    [params.id],
  );
  const pending = (await redis.xpending(STREAM, GROUP))[0];
  return { ok: findings.length === 0, pending, findings };
});

await listen();
