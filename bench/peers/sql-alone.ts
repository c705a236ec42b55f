// No Redis and no queue: PostgreSQL has a row for each unit, and a purchase takes the first that nobody has locked.
// It answers the few calls of Spillway's API that the benchmark makes, and uses Spillway's tokens.
import { Tokens } from '../../src/checkout/tokens.ts';
import { app, bodyOfStrings, buyerOf, listen, type PurchaseRoute, type SaleRoute } from '../baseline/http.ts';
import { requireEnv } from '../baseline/names.ts';
import { ORDERS_TABLE, sql } from '../baseline/sql.ts';

const TABLES = `
  ${ORDERS_TABLE};
  CREATE TABLE items (sale_id text, sku text, total integer NOT NULL, PRIMARY KEY (sale_id, sku));
  CREATE TABLE units (sale_id text, sku text, serial integer, PRIMARY KEY (sale_id, sku, serial))`;

// One statement, so one round trip and one commit.
const BUY = `
  WITH unit AS (
    DELETE FROM units WHERE ctid = (
      SELECT ctid FROM units WHERE sale_id = ? AND sku = ? ORDER BY serial LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING sale_id, sku)
  INSERT INTO orders (id, sale_id, sku, buyer_id) SELECT ?, sale_id, sku, ? FROM unit`;

const tokens = new Tokens(Buffer.from(requireEnv('TOKEN_KEY')));
await sql.run(TABLES);

app.post<PurchaseRoute>('/seckill/token', bodyOfStrings('saleId'), async (request) =>
  tokens.issue(request.body.saleId, buyerOf(request), Date.now()),
);

app.post<PurchaseRoute>('/seckill', bodyOfStrings('saleId', 'sku', 'token'), async (request, reply) => {
  const { saleId, sku, token } = request.body;
  const buyerId = buyerOf(request);
  const ticket = tokens.open(token, saleId, buyerId);
  if (!ticket || ticket.expiresAt <= Date.now()) return reply.code(403).send({ code: 'invalid_token' });
  const { changed } = await sql.run(BUY, [saleId, sku, ticket.requestId, buyerId]);
  return changed ? { requestId: ticket.requestId, status: 'SUCCESS' } : reply.code(409).send({ code: 'sold_out' });
});

app.put<SaleRoute>('/admin/sales/:id', async ({ params, body }) => {
  for (const { sku, stock } of body.items) {
    await sql.run('INSERT INTO items VALUES (?, ?, ?)', [params.id, sku, stock]);
    await sql.run('INSERT INTO units SELECT ?, ?, generate_series(1, ?::integer)', [params.id, sku, stock]);
  }
  // Without fresh statistics the planner would sort the units for every purchase.
  await sql.run('VACUUM ANALYZE units');
  return {};
});

app.get<SaleRoute>('/admin/sales/:id', async ({ params }) => ({
  items: (await sql.run('SELECT count(*)::integer AS unpaid FROM orders WHERE sale_id = ?', [params.id])).rows,
}));

app.get<SaleRoute>('/admin/sales/:id/audit', async ({ params }) => {
  const count = (table: string) => `(SELECT count(*) FROM ${table} t WHERE t.sale_id = i.sale_id AND t.sku = i.sku)`;
  const query = `SELECT sku FROM items i WHERE sale_id = ? AND total <> ${count('units')} + ${count('orders')}`;
  const { rows: findings } = await sql.run(query, [params.id]);
  return { ok: findings.length === 0, pending: 0, findings };
});

await listen();
