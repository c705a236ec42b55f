import type { FaultProxy } from '../../test/support/fault-proxy.ts';
import type { Instance } from '../stage/instance.ts';
import { until } from '../until.ts';
import { type Fault, type Scene, untilWell } from './fault.ts';

/** Every byte between one instance and one store is dropped. The connections that this meets never work again. */
async function cutOff(scene: Scene, victim: Instance, proxy: FaultProxy): Promise<() => unknown> {
  const [swallowed, abandoned] = [proxy.swallowed(), proxy.abandoned()];
  const noticed = (): Promise<void> =>
    until(`${victim.name} to give up a dead connection`, () => proxy.abandoned() > abandoned);
  scene.notes.cutOff.push({ victim, noticed });
  proxy.blackHole();
  await until(`${victim.name} to send into the black hole`, () => proxy.swallowed() > swallowed);
  // A short hole leaves only the old connections dead. A long one also takes those that were opened in their place.
  if (scene.random() < 0.5) await noticed();
  return proxy.heal;
}

/** The drill does not close the dead connections. The instance must replace them by itself. */
async function recover({ stage, notes }: Scene): Promise<void> {
  for (const { victim, noticed } of notes.cutOff.splice(0)) {
    await noticed();
    await untilWell(stage, [victim]);
  }
}

/** Another fault may have killed or frozen some of them. */
function pickAwake({ random }: Scene, instances: Instance[]): Instance {
  const awake = instances.filter((instance) => instance.awake);
  return awake[Math.floor(random() * awake.length)] as Instance;
}

export const redisBlackHole: Fault = {
  target: 'redis',
  needsRedisProxy: true,
  harms: [],
  strike(scene) {
    const { instances, admin, proxiesOf } = scene.stage;
    // The admin process may have nothing to send to Redis.
    const talkers = instances.filter((instance) => instance !== admin);
    const victim = pickAwake(scene, talkers);
    return cutOff(scene, victim, proxiesOf(victim).redis as FaultProxy);
  },
  recover,
};

export const databaseBlackHole: Fault = {
  target: 'database',
  harms: [],
  strike(scene) {
    const { instances, admin, proxiesOf } = scene.stage;
    const victim = pickAwake(scene, instances);
    if (victim === admin) scene.harms.push('ledger away');
    return cutOff(scene, victim, proxiesOf(victim).sql);
  },
  recover,
};
