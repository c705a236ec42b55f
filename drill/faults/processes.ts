import { setTimeout as sleep } from 'node:timers/promises';
import type { Harm } from '../checker/evidence.ts';
import type { Instance } from '../stage/instance.ts';
import type { Stage } from '../stage/stage.ts';
import { until } from '../until.ts';
import { confirm, type Fault, postgresOf, type Scene } from './fault.ts';

// These are looked for in PostgreSQL's traffic.
const LOCK = 'for update';
const NEW_ORDERS = /insert into "?spillway_orders/;
const NEW_ENTRY = /insert into "?spillway_journal/;
// A statement of its own, as "read committed" is not.
const COMMIT = 'commit\0';

/** Runs `action` while the database's reply to the last of `steps` is on its way to the worker. */
async function catchWorker({ stage }: Scene, steps: (string | RegExp)[], action: () => void): Promise<void> {
  let caught = false;
  stage.proxiesOf(stage.worker).sql.beforeReply(steps, () => {
    action();
    caught = true;
  });
  await until(`the worker to send ${steps.join(', ')}`, () => caught);
}

function restart(instance: Instance): () => Promise<void> {
  return () => instance.kill().then(() => instance.start());
}

function killed(target: string, harms: Harm[], pick: (stage: Stage) => Instance): Fault {
  return {
    target,
    harms,
    async strike({ stage }) {
      await pick(stage).kill();
      return restart(pick(stage));
    },
  };
}

export const schedulerKilled = killed('scheduler', [], (stage) => stage.scheduler);
export const adminKilled = killed('admin', ['admin away'], (stage) => stage.admin);
export const pagesKilled = killed('pages', ['pages away'], (stage) => stage.pages);

export const gatewayKilled: Fault = {
  target: 'gateway',
  harms: ['gateway away'],
  async strike({ stage, traffic }) {
    const [gateway] = stage.gateways;
    const since = Date.now();
    // The purchase has been taken, and the buyer hears nothing.
    stage.fronts[0]?.dropReplies('POST /seckill ');
    stage.fronts[0]?.beforeReply(['POST /seckill '], () => void gateway.kill());
    await until('the gateway to die with a purchase', () => !gateway.running);
    await until('a buyer to notice', () => traffic.since(since).some((each) => each.status === 0));
    return restart(gateway);
  },
};

export const workerKilled: Fault = {
  target: 'worker',
  database: 'postgres',
  harms: [],
  async strike(scene) {
    const { worker } = scene.stage;
    await catchWorker(scene, scene.random() < 0.5 ? [LOCK] : [NEW_ORDERS, NEW_ENTRY], () => void worker.kill());
    return restart(worker);
  },
};

export const workerKilledAfterCommit: Fault = {
  target: 'worker',
  database: 'postgres',
  harms: [],
  async strike(scene) {
    const { stage, saleId } = scene;
    const results = async (): Promise<number> =>
      (await stage.ledger.query('select 1 from spillway_orders where sale_id = $1', saleId)).length;
    const before = await results();
    // The worker never hears that its commit succeeded, so it cannot have acknowledged the message.
    await catchWorker(scene, [NEW_ORDERS, COMMIT], () => void stage.worker.kill());
    confirm((await results()) > before, 'a new result in the ledger');
    return restart(stage.worker);
  },
};

export const workerFrozen: Fault = {
  target: 'worker',
  database: 'postgres',
  harms: [],
  async strike(scene) {
    const { stage, saleId, random } = scene;
    let thaw = (): void => {};
    await catchWorker(scene, random() < 0.5 ? [LOCK] : [NEW_ORDERS, NEW_ENTRY], () => {
      thaw = stage.worker.freeze();
    });
    await sleep(100);
    confirm(await postgresOf(stage).isLocked(saleId), "the frozen worker to hold the sale's lock");
    const outstays = random() < 0.4;
    return async () => {
      // It wakes either in time to commit, or after the database has taken the lock from it.
      if (outstays) await until('the lock to be taken away', async () => !(await postgresOf(stage).isLocked(saleId)));
      thaw();
    };
  },
};

export const clockWrong: Fault = {
  target: 'gateway',
  harms: ['gateway away'],
  async strike({ stage, traffic, random }) {
    const [gateway] = stage.gateways;
    // Further than a token lasts.
    const offsetMs = (random() < 0.5 ? -1 : 1) * (6 + Math.floor(random() * 24)) * 60_000;
    await gateway.kill();
    const preload = `--import=${new URL('../stage/wrong-clock.mjs', import.meta.url)}`;
    await gateway.start({ NODE_OPTIONS: preload, BUN_OPTIONS: preload, DRILL_CLOCK_MS: String(offsetMs) });
    confirm(Math.abs(gateway.listenedAt - offsetMs - Date.now()) < 60_000, "the gateway's log to show the wrong time");
    const since = Date.now();
    await until('the gateway to take a purchase', () =>
      traffic.since(since).some((each) => each.origin === stage.fronts[0]?.url && each.step === 'buy' && each.status),
    );
    return () => gateway.signal('SIGUSR2');
  },
};

export const repliesLost: Fault = {
  target: 'network',
  database: 'postgres',
  harms: ['gateway away', 'ledger away'],
  async strike({ stage, random }) {
    const { fronts, instances, worker, proxiesOf } = stage;
    const redisProxies = instances.flatMap((instance) => proxiesOf(instance).redis ?? []);
    const others = instances.filter((instance) => instance !== worker);
    const other = others[Math.floor(random() * others.length)] as Instance;
    const sqlProxies = [proxiesOf(worker).sql, proxiesOf(other).sql];
    const groups = [redisProxies, fronts, sqlProxies];
    const counts = (): number[] => groups.map((group) => group.reduce((sum, proxy) => sum + proxy.dropped(), 0));
    const before = counts();
    const few = (): number => 1 + Math.floor(random() * 3);
    for (const proxy of fronts) proxy.dropReplies('POST /seckill ', few());
    for (const proxy of sqlProxies) proxy.dropReplies(COMMIT, few());
    // Of the scripts, only `admit` names the attempts' keys.
    for (const proxy of redisProxies) for (const match of [':attempts0', /xdel/i]) proxy.dropReplies(match, few());
    await until('replies from Redis, SQL and a gateway to be lost', () =>
      counts().every((count, index) => count > (before[index] as number) || groups[index]?.length === 0),
    );
    return () => {
      for (const proxy of groups.flat()) proxy.heal();
    };
  },
};
