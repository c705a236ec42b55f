import { expect, onTestFinished } from 'vitest';
import { createRedis } from '../../../../src/platform/redis/connection.ts';
import { Keys } from '../../../../src/platform/redis/keys.ts';
import { Metrics } from '../../../../src/platform/telemetry/metrics.ts';
import type { Message, OrderQueue } from '../../../../src/queue/queue.ts';
import { settle } from '../../../../src/queue/settle.ts';
import { type Api, bodyOf, eventually, type Json, type Sale } from '../../../support/api.ts';
import type { Deployment } from '../../../support/setups.ts';

export interface QueueServer {
  queueUrl: string;
  /** SIGKILL. */
  kill(): Promise<void>;
  /** Starts again with the same address and data. */
  restart(): Promise<void>;
  stop(): Promise<void>;
  /** The value of every record that the topic holds so far. */
  read(topic: 'orders' | 'results' | 'stock-returns'): Promise<string[]>;
}

/** A broker may need this long to start, or to give a dead consumer's records to another. */
export const patiently = <T>(check: () => T | Promise<T>) => eventually(check, 60_000);

export const readJson = async (server: QueueServer, topic: Parameters<QueueServer['read']>[0]): Promise<Json[]> =>
  (await server.read(topic)).map((value) => JSON.parse(value));

/** Has `count` buyers admitted, and returns their request ids. */
export const admit = (api: Api, sale: Sale, count: number): Promise<string[]> =>
  Promise.all(Array.from({ length: count }, async () => bodyOf(await api.buyer().buy(sale), 202).requestId));

export const expectOrders = (api: Api, sale: Sale, ids: string[]) =>
  patiently(async () => expect((await api.orders(sale)).map(({ id }) => id).sort()).toEqual(ids.toSorted()));

/** An instance with no worker, and no scheduler that could make up for a queue's fault by compensating. */
export async function startGateway({ start, env }: Deployment) {
  const { api, app } = await start({ SPILLWAY_ROLES: 'gateway,admin' });
  const engine = app.parts;
  const queue = engine.queue as OrderQueue;
  const redis = createRedis(env.SPILLWAY_REDIS_URL as string, 20_000);
  await redis.connect();
  onTestFinished(() => redis.disconnect());
  return {
    api,
    queue,
    redis,
    keysOf: (sale: Sale) => new Keys(engine.deployment.id).sale(sale.id),
    /** A worker that calls `first` before it commits a message. Stop it before the test ends. */
    work: (first: (message: Message) => unknown = () => {}) =>
      queue.consume(async (message) => {
        await first(message);
        await settle(
          { ...engine, log: app.log, metrics: new Metrics() },
          message.saleId,
          message.requests,
          AbortSignal.timeout(30_000),
        );
      }),
    drained: () =>
      patiently(async () => expect(await queue.backlog()).toEqual({ messages: 0, agesMs: Array(16).fill(0) })),
  };
}

/** A promise that the test resolves. */
export function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
