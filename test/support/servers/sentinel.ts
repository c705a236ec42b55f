import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asker, hostList, loginArgs, QUICK_SYNC, stopAll, until, untilAll, userinfo } from './nodes.ts';
import { requireProgram } from './programs.ts';
import { redisProgram, startRedis } from './redis.ts';
import { type Server, supervise } from './supervise.ts';

const NAME = 'shop';
const SENTINELS = 3;

export type RedisSentinel = Awaited<ReturnType<typeof startSentinel>>;

/** A primary, a replica and three sentinels. A killed server comes back empty. */
export async function startSentinel({ password = '', sentinelPassword = '' } = {}) {
  const ask = asker(password);
  const askSentinel = asker(sentinelPassword);
  const nodes: Server[] = [];
  const sentinels: Server[] = [];

  async function form() {
    const args = [...QUICK_SYNC, ...loginArgs(password)];
    for (const _ of ['primary', 'replica']) nodes.push(await startRedis(args));
    await ask(nodes[1], 'replicaof', '127.0.0.1', nodes[0].port);
    await inStep();
    const config = [
      `sentinel monitor ${NAME} 127.0.0.1 ${nodes[0].port} 2`,
      `sentinel down-after-milliseconds ${NAME} 1500`,
      `sentinel failover-timeout ${NAME} 3000`,
      password && `sentinel auth-pass ${NAME} "${password}"`,
      sentinelPassword && `requirepass "${sentinelPassword}"`,
    ];
    while (sentinels.length < SENTINELS) sentinels.push(await startOneSentinel(config));
    await whole();
  }

  const inStep = () =>
    until('the replica is in step', async () => {
      const reports: string[] = await Promise.all(nodes.map((node) => ask(node, 'info', 'replication')));
      return reports.some((report) => report.includes('master_link_status:up'));
    });

  /** Waits until a failover could succeed. */
  async function whole() {
    await inStep();
    await untilAll('the sentinels know each other and the replica', sentinels, async (sentinel) => {
      const [replica]: string[][] = await askSentinel(sentinel, 'sentinel', 'replicas', NAME);
      const others = await askSentinel(sentinel, 'sentinel', 'sentinels', NAME);
      const field = (name: string) => replica[replica.indexOf(name) + 1];
      return others.length === SENTINELS - 1 && field('flags') === 'slave' && field('master-link-status') === 'ok';
    });
  }

  /** The server that the sentinels name as primary. */
  async function primary(): Promise<Server> {
    const [, port] = await Promise.any(
      sentinels.map((each) => askSentinel(each, 'sentinel', 'get-master-addr-by-name', NAME)),
    );
    return nodes.find((node) => node.port === Number(port)) as Server;
  }

  /** A planned failover, in which the old primary stays up. */
  const failOver = () => until('a failover begins', () => askSentinel(sentinels[0], 'sentinel', 'failover', NAME));

  const stop = () => stopAll([...sentinels, ...nodes]);
  await form().catch(async (error) => {
    await stop();
    throw error;
  });
  const query = sentinelPassword && `?sentinelPassword=${encodeURIComponent(sentinelPassword)}`;
  const url = `redis+sentinel://${userinfo(password)}${hostList(sentinels)}/${NAME}${query}`;
  return { url, nodes, sentinels, ask, askSentinel, whole, primary, failOver, stop };
}

export function startOneSentinel(config: string[]): Promise<Server> {
  const program = requireProgram(redisProgram);
  return supervise({
    name: 'sentinel',
    prepare: ({ cwd }) => writeFile(join(cwd, 'sentinel.conf'), config.join('\n')),
    command: ({ folder, port }) => ({
      program,
      args: [join(folder, 'sentinel.conf'), '--sentinel', '--bind', '127.0.0.1', '--port', String(port)],
    }),
    isReady: (log) => log.includes('+monitor'),
    url: (port) => `redis://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
}
