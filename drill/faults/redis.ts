import type { RedisNode } from '../stage/stacks.ts';
import { until } from '../until.ts';
import { confirm, type Fault, type Scene } from './fault.ts';

const nodeOf = ({ stage, saleId }: Scene): Promise<RedisNode> => stage.stack.holderOf(stage.keys.sale(saleId).state);

async function positionOf({ stage, saleId }: Scene): Promise<number> {
  return Number(await stage.stack.client.hget(stage.keys.sale(saleId).state, 'number'));
}

/** A quick worker leaves nothing pending most of the time, so it is held until there is something to lose. */
async function withRequestsPending(scene: Scene, action: () => unknown): Promise<void> {
  const { stage, saleId } = scene;
  const thaw = stage.worker.freeze();
  try {
    const pending = (): Promise<number> => stage.stack.client.hlen(stage.keys.sale(saleId).reservations);
    await until('requests to be pending', async () => (await pending()) >= 3);
    await action();
  } finally {
    thaw();
  }
}

/** Takes Redis away, and waits for an order to be made without it. */
async function takeAway(scene: Scene, action: () => unknown): Promise<void> {
  let since = 0;
  await withRequestsPending(scene, () => {
    since = Date.now();
    return action();
  });
  scene.notes.resumedMs = (await scene.traffic.firstSaleAfter(since)) - since;
}

export const redisKilled: Fault = {
  target: 'redis',
  harms: ['gate lost'],
  async strike(scene) {
    const node = await nodeOf(scene);
    await takeAway(scene, node.kill);
    return node.restart;
  },
};

export const redisFrozen: Fault = {
  target: 'redis',
  harms: [],
  async strike(scene) {
    const node = await nodeOf(scene);
    await takeAway(scene, () => node.signal('SIGSTOP'));
    return () => node.signal('SIGCONT');
  },
};

export const redisFlushed: Fault = {
  target: 'redis',
  harms: ['gate lost'],
  async strike(scene) {
    const node = await nodeOf(scene);
    await withRequestsPending(scene, () => Promise.all([node.client.flushall(), node.client.script('FLUSH')]));
    return () => {};
  },
};

export const redisRolledBack: Fault = {
  target: 'redis',
  harms: ['gate lost'],
  async prepare(scene) {
    const node = await nodeOf(scene);
    await withRequestsPending(scene, () => node.client.save());
    const saved = await positionOf(scene);
    await until('the gate to move on from the snapshot', async () => (await positionOf(scene)) >= saved + 8);
  },
  async strike(scene) {
    const node = await nodeOf(scene);
    await withRequestsPending(scene, node.kill);
    await node.restart();
    confirm(/rdb_last_load_keys_loaded:[1-9]/.test(await node.client.info('persistence')), 'the snapshot to be loaded');
    return () => {};
  },
};

export const redisFull: Fault = {
  target: 'redis',
  harms: [],
  async strike(scene) {
    const { client } = await nodeOf(scene);
    await client.config('RESETSTAT');
    await takeAway(scene, () => client.config('SET', 'maxmemory', '1'));
    await until('Redis to refuse a write', async () => (await client.info('errorstats')).includes('errorstat_OOM'));
    return () => client.config('SET', 'maxmemory', '0');
  },
};
