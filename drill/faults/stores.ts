import type { RedisNode } from '../stage/stacks.ts';
import type { Stage } from '../stage/stage.ts';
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

export const databaseRestarted: Fault = {
  target: 'database',
  harms: ['ledger away'],
  async strike({ stage: { ledger } }) {
    await ledger.server.kill();
    return ledger.server.restart;
  },
};

export async function isQuarantined(stage: Stage): Promise<boolean> {
  return (await stage.operate<{ active: boolean }>('GET', '/admin/quarantine')).active;
}

/** The runbook's step. One page holds all that a drill can lose. */
async function enterLostOrders(stage: Stage): Promise<void> {
  const { orders } = await stage.operate<{ orders: object[] }>('GET', '/admin/quarantine/orders?limit=1000');
  await stage.operate('POST', '/admin/quarantine/orders', { orders });
}

export const databaseRestored: Fault = {
  target: 'database',
  harms: ['ledger away', 'ledger lost'],
  async prepare({ stage: { ledger }, saleId, notes }) {
    const backup = await ledger.backUp(saleId);
    notes.backup = backup;
    await until('orders that the backup lacks', async () => {
      const rows = await ledger.query('select 1 from spillway_orders where sale_id = $1', saleId);
      return rows.length >= backup.length + 5;
    });
  },
  async strike({ stage, traffic }) {
    await stage.ledger.drop();
    return async () => {
      const restoredAt = Date.now();
      await stage.ledger.restore();
      await until('the quarantine', () => isQuarantined(stage));
      await until('a buyer to be told of it', () =>
        traffic.since(restoredAt).some(({ reply }) => reply.code === 'paused'),
      );
      await enterLostOrders(stage);
      await stage.operate('DELETE', '/admin/quarantine');
    };
  },
};
