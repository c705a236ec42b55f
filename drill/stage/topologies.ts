import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { createRedis } from '../../src/platform/redis/connection.ts';
import { startCluster } from '../../test/support/servers/cluster.ts';
import { startSentinel } from '../../test/support/servers/sentinel.ts';
import type { Server } from '../../test/support/servers.ts';
import { until } from '../until.ts';
import type { RedisNode, Stack } from './stacks.ts';

interface Topology {
  url: string;
  nodes: Server[];
  whole(): Promise<void>;
  stop(): Promise<void>;
}

export async function clusterStack(): Promise<Stack> {
  const cluster = await startCluster();
  return stackOf(cluster, cluster.primaryOf);
}

export async function sentinelStack(): Promise<Stack> {
  const group = await startSentinel();
  return stackOf(group, group.primary);
}

async function stackOf(topology: Topology, primaryOf: (key: string) => Promise<Server>): Promise<Stack> {
  const nodes = await Promise.all(topology.nodes.map(nodeOf));
  const client = createRedis(topology.url, 10_000);
  await client.connect();
  return {
    env: { SPILLWAY_REDIS_URL: topology.url },
    client,
    async holderOf(key) {
      // The last drill's failover may still be under way.
      await topology.whole();
      let holder: RedisNode | undefined;
      await until('a primary to be named', async () => {
        holder = nodes[topology.nodes.indexOf(await primaryOf(key))];
        return holder;
      });
      return holder as RedisNode;
    },
    async close() {
      client.disconnect();
      await Promise.all(nodes.map((node) => node.close()));
      await topology.stop();
    },
  };
}

async function nodeOf(server: Server): Promise<RedisNode> {
  const client = new Redis(server.url, { protocol: 2, retryStrategy: () => 50, maxRetriesPerRequest: 0 });
  client.on('error', () => {});
  const [, folder] = (await client.config('GET', 'dir')) as [string, string];
  return {
    client,
    signal: (signal) => void process.kill(server.pid, signal),
    kill: server.kill,
    async restart() {
      await server.restart();
      await rm(join(folder, 'dump.rdb'), { force: true });
      await until('Redis to answer', () => client.ping());
    },
    close: async () => client.disconnect(),
  };
}
