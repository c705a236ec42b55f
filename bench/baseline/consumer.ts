// The back half of the usual tutorial design: one transaction per order. It is made as quick as that design allows,
// with a process of its own, prefetching, prepared statements, and the hot row locked last.
import { Redis } from 'ioredis';
import { CONCURRENCY_KEY, GROUP, type OrderMessage, READY_LINE, requireEnv, STREAM } from './names.ts';
import { type Session, sql } from './sql.ts';

const PREFETCH = 1000;

const ORDER = 'INTO orders (id, sale_id, sku, buyer_id) VALUES (?, ?, ?, ?)';
const INSERT_ORDER = sql.kind === 'postgres' ? `INSERT ${ORDER} ON CONFLICT DO NOTHING` : `INSERT IGNORE ${ORDER}`;
const TAKE_UNIT = 'UPDATE stock SET available = available - 1 WHERE sale_id = ? AND sku = ? AND available > 0';

type Message = [id: string, fields: [name: string, json: string]];

const redis = new Redis(requireEnv('REDIS_URL'));

async function commitOrder(client: Session, { requestId, saleId, sku, buyerId }: OrderMessage): Promise<void> {
  await client.run('BEGIN');
  const isNew = (await client.run(INSERT_ORDER, [requestId, saleId, sku, buyerId])).changed === 1;
  const isTaken = isNew && (await client.run(TAKE_UNIT, [saleId, sku])).changed === 1;
  await client.run(isTaken ? 'COMMIT' : 'ROLLBACK');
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
