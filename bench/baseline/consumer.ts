// The back half of the usual tutorial design: one transaction per order. It is made as quick as that design allows,
// with a process of its own, prefetching, prepared statements, and the hot row locked last.
import { Redis } from 'ioredis';
import pg from 'pg';
import { CONCURRENCY_KEY, GROUP, type OrderMessage, READY_LINE, requireEnv, STREAM } from './names.ts';

const PREFETCH = 1000;
const MAX_CONNECTIONS = 64;

const INSERT_ORDER = {
  name: 'insert-order',
  text: 'INSERT INTO orders (id, sale_id, sku, buyer_id) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING',
};
const TAKE_UNIT = {
  name: 'take-unit',
  text: 'UPDATE stock SET available = available - 1 WHERE sale_id = $1 AND sku = $2 AND available > 0',
};

type Message = [id: string, fields: [name: string, json: string]];

const redis = new Redis(requireEnv('REDIS_URL'));
const sql = new pg.Pool({ connectionString: requireEnv('DATABASE_URL'), max: MAX_CONNECTIONS, idleTimeoutMillis: 0 });

async function commitOrder(client: pg.PoolClient, { requestId, saleId, sku, buyerId }: OrderMessage): Promise<void> {
  await client.query('BEGIN');
  const isNew = (await client.query(INSERT_ORDER, [requestId, saleId, sku, buyerId])).rowCount === 1;
  const isTaken = isNew && (await client.query(TAKE_UNIT, [saleId, sku])).rowCount === 1;
  await client.query(isTaken ? 'COMMIT' : 'ROLLBACK');
}

/** Lanes share one iterator, so each message goes to whichever is free first. */
async function runLane(messages: IterableIterator<Message>): Promise<void> {
  const client = await sql.connect();
  for (const [, [, json]] of messages) await commitOrder(client, JSON.parse(json));
  client.release();
}

console.log(READY_LINE);
for (;;) {
  const read = await redis.xreadgroup('GROUP', GROUP, 'only', 'COUNT', PREFETCH, 'BLOCK', 0, 'STREAMS', STREAM, '>');
  const [[, messages]] = read as [[stream: string, messages: Message[]]];
  const lanes = Number((await redis.get(CONCURRENCY_KEY)) ?? 1);
  const shared = messages.values();
  await Promise.all(Array.from({ length: lanes }, () => runLane(shared)));
  await redis.xack(STREAM, GROUP, ...messages.map(([id]) => id));
}
