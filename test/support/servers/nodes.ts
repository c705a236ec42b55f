// What the Cluster and Sentinel set-ups share.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import type { Server } from './supervise.ts';

const WAIT_MS = 60_000;

/** Redis waits five seconds for more replicas before it sends the first one its data. */
export const QUICK_SYNC = ['--repl-diskless-sync-delay', '0'];

export const loginArgs = (password?: string) => (password ? ['--requirepass', password, '--masterauth', password] : []);

export const userinfo = (password?: string) => (password ? `:${encodeURIComponent(password)}@` : '');

export const hostList = (servers: Server[]) => servers.map(({ port }) => `127.0.0.1:${port}`).join(',');

// biome-ignore lint/suspicious/noExplicitAny: each command has a reply of its own shape
export type Ask = (server: Server, command: string, ...args: (string | number)[]) => Promise<any>;

/** Sends one command on a connection of its own, so that nothing is left to close when a server is killed. */
export function asker(password?: string): Ask {
  return async ({ port }, command, ...args) => {
    const redis = new Redis({ host: '127.0.0.1', port, password, retryStrategy: null, commandTimeout: 2_000 });
    redis.on('error', () => {});
    try {
      return await redis.call(command, ...args);
    } finally {
      redis.disconnect();
    }
  };
}

export async function until(what: string, check: () => Promise<unknown>): Promise<void> {
  const deadline = Date.now() + WAIT_MS;
  while (!(await check().catch(() => false))) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}`);
    await sleep(100);
  }
}

export async function untilAll(what: string, servers: Server[], check: (server: Server) => Promise<unknown>) {
  await Promise.all(servers.map((server) => until(what, () => check(server))));
}

export async function stopAll(servers: Server[]): Promise<void> {
  await Promise.all(servers.map((server) => server.stop()));
}
