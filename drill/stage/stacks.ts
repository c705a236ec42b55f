import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cluster, Redis } from 'ioredis';
import { startRedis } from '../../test/support/servers.ts';
import { until } from '../until.ts';
import { withKafka } from './kafka.ts';
import { withRocketMq } from './rocketmq.ts';
import { clusterStack, sentinelStack } from './topologies.ts';

/** A Redis topology and a queue. The faults and the checker know them only through this. */
export interface Stack {
  /** What tells an instance where they are. */
  env: Record<string, string>;
  /** Reads any key, around the proxies. */
  client: Redis | Cluster;
  /** The server that holds this key just now. */
  holderOf(key: string): Promise<RedisNode>;
  close(): Promise<void>;
}

export interface RedisNode {
  client: Redis;
  signal(signal: NodeJS.Signals): void;
  kill(): Promise<void>;
  /** Comes back with what the last SAVE wrote, once, and otherwise empty. */
  restart(): Promise<void>;
  close(): Promise<void>;
}

/** `--stack` chooses a row. */
export const stacks = {
  redis: singleRedis,
  kafka: () => withKafka(singleRedis),
  rocketmq: () => withRocketMq(singleRedis),
  cluster: clusterStack,
  sentinel: sentinelStack,
} satisfies Record<string, () => Promise<Stack>>;
export type StackName = keyof typeof stacks;

/** Nodes and sentinels tell clients the servers' own addresses, so no proxy can stand before them. */
export const hasRedisProxies = (name: StackName): boolean => name !== 'cluster' && name !== 'sentinel';

async function singleRedis(): Promise<Stack> {
  const node = await startNode();
  return {
    env: { SPILLWAY_REDIS_URL: node.url },
    client: node.client,
    holderOf: async () => node,
    close: node.close,
  };
}

async function startNode(args: string[] = []): Promise<RedisNode & { url: string }> {
  const server = await startRedis(args);
  const client = new Redis(server.url, { protocol: 2, retryStrategy: () => 50, maxRetriesPerRequest: 0 });
  client.on('error', () => {});
  const [, folder] = (await client.config('GET', 'dir')) as [string, string];
  return {
    url: server.url,
    client,
    signal: (signal) => void process.kill(server.pid, signal),
    kill: server.kill,
    async restart() {
      await server.restart();
      await rm(join(folder, 'dump.rdb'), { force: true });
      await until('Redis to answer', () => client.ping());
    },
    async close() {
      client.disconnect();
      await server.stop();
    },
  };
}
