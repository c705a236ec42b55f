import { asker, hostList, loginArgs, QUICK_SYNC, stopAll, until, untilAll, userinfo } from './nodes.ts';
import { freePort } from './programs.ts';
import { startRedis } from './redis.ts';
import type { Server } from './supervise.ts';

const PRIMARIES = 3;
const SLOTS = 16_384;

export type RedisCluster = Awaited<ReturnType<typeof startCluster>>;

/** Three primaries, each with a replica unless told otherwise. A killed node keeps its identity, but not its data. */
export async function startCluster({ replicas = true, password = '' } = {}) {
  const ask = asker(password);
  const nodes: Server[] = [];
  const busPorts: number[] = [];
  const idOf = (node: Server): Promise<string> => ask(node, 'cluster', 'myid');
  const slotOf = (key: string): Promise<number> =>
    Promise.any(nodes.map((node) => ask(node, 'cluster', 'keyslot', key)));

  async function form() {
    while (nodes.length < PRIMARIES * (replicas ? 2 : 1)) {
      const busPort = await freePort();
      busPorts.push(busPort);
      // biome-ignore format: options and their values
      nodes.push(await startRedis([
        '--cluster-enabled', 'yes', '--cluster-port', String(busPort), '--cluster-node-timeout', '1500',
        '--cluster-require-full-coverage', 'no', '--cluster-replica-validity-factor', '0',
        ...QUICK_SYNC, ...loginArgs(password),
      ]));
    }
    const edge = (index: number) => Math.floor((SLOTS * index) / PRIMARIES);
    for (const [index, node] of nodes.entries()) {
      await ask(node, 'cluster', 'set-config-epoch', index + 1);
      if (index < PRIMARIES) await ask(node, 'cluster', 'addslotsrange', edge(index), edge(index + 1) - 1);
      for (const [other, { port }] of nodes.slice(0, index).entries()) {
        await ask(node, 'cluster', 'meet', '127.0.0.1', port, busPorts[other]);
      }
    }
    for (const [index, node] of nodes.slice(PRIMARIES).entries()) {
      await until('a replica knows its primary', async () =>
        ask(node, 'cluster', 'replicate', await idOf(nodes[index])),
      );
    }
    await whole();
  }

  /** Waits until every node is up, knows every other's role, and is in step if it is a replica. */
  const whole = () =>
    untilAll('the cluster is whole', nodes, async (node) => {
      const known: string = await ask(node, 'cluster', 'nodes');
      return (
        !/fail|handshake/.test(known) &&
        (known.match(/slave/g)?.length ?? 0) === nodes.length - PRIMARIES &&
        (await ask(node, 'cluster', 'info')).match(/cluster_state:ok.*cluster_slots_ok:16384/s) &&
        !(await ask(node, 'info', 'replication')).includes('master_link_status:down')
      );
    });

  /** The running node that says that it serves the key's slot. */
  async function primaryOf(key: string): Promise<Server> {
    const slot = await slotOf(key);
    return Promise.any(
      nodes.map(async (node) => {
        const ranges: [number, number, [string, number]][] = await ask(node, 'cluster', 'slots');
        if (ranges.some(([from, to, [, port]]) => from <= slot && slot <= to && port === node.port)) return node;
        throw new Error(`${node.port} does not serve slot ${slot}`);
      }),
    );
  }

  /** Begins to move the key's slot to another primary, in the steps that `redis-cli --cluster reshard` takes. */
  async function beginMigration(key: string) {
    const slot = await slotOf(key);
    const from = await primaryOf(key);
    const roles = await Promise.all(nodes.map((node) => ask(node, 'role')));
    const [to, third] = nodes.filter((node, index) => node !== from && roles[index][0] === 'master');
    await ask(to, 'cluster', 'setslot', slot, 'importing', await idOf(from));
    await ask(from, 'cluster', 'setslot', slot, 'migrating', await idOf(to));
    const move = (keys: string[]) =>
      ask(
        from,
        'migrate',
        '127.0.0.1',
        to.port,
        '',
        0,
        5_000,
        ...(password ? ['auth', password] : []),
        'keys',
        ...keys,
      );
    async function finish() {
      const left: string[] = await ask(from, 'cluster', 'getkeysinslot', slot, 100_000);
      if (left.length > 0) await move(left);
      for (const node of [to, from, third]) await ask(node, 'cluster', 'setslot', slot, 'node', await idOf(to));
    }
    return { from, to, move, finish };
  }

  const stop = () => stopAll(nodes);
  await form().catch(async (error) => {
    await stop();
    throw error;
  });
  const url = `redis+cluster://${userinfo(password)}${hostList(nodes.slice(0, PRIMARIES))}`;
  return { url, nodes, ask, whole, primaryOf, beginMigration, stop };
}
