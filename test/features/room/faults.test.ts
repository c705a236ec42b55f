// @module-tag slow
import { expect, it } from 'vitest';
import { bodyOf, eventually } from '../../support/api.ts';
import { times } from '../../support/crowds.ts';
import { faultSuite, ownRedis } from '../../support/faults.ts';
import { adminRoom, entrant, publicRoom, roomSale, startNow } from './calls.ts';

const PER_SECOND = 10;

faultSuite('a waiting room in trouble', ({ start, spawn }) => {
  it('goes on when a gateway, the scheduler and Redis are killed, and sends nobody back', async () => {
    const redis = await ownRedis();
    const env = { SPILLWAY_REDIS_URL: redis.url };
    const { api } = await start({ ...env, SPILLWAY_ROLES: 'catalog,gateway,admin,worker' });
    const doomed = await spawn({ ...env, SPILLWAY_ROLES: 'gateway,scheduler' });
    const sale = await roomSale(api, 60 * PER_SECOND, { stock: 100 });
    const crowd = await times(160, (index) => entrant(index % 2 ? api : doomed.api, sale));
    await startNow(api, sale);
    const { startsAt } = await publicRoom(api, sale);
    // The other half has walked away.
    const stayers = await times(80, async (index) => ({ ...crowd[index], ...(await crowd[index].place(api)) }));
    const waiting = new Set(stayers);
    const through = [];
    let highest = 0;
    const letIn = async (count, gateway) => {
      const room = await publicRoom(api, sale);
      const seconds = (Date.parse(room.serverTime) - Date.parse(startsAt)) / 1_000;
      if (room.frontier < highest) throw new RangeError('the frontier went back');
      highest = room.frontier;
      for (const buyer of [...waiting].filter(({ rank }) => rank < room.frontier)) {
        if ((await buyer.tryToken(gateway)).status === 200 && waiting.delete(buyer)) through.push({ buyer, seconds });
      }
      return through.length >= count;
    };
    const until = async (count, gateway) => {
      while (!(await letIn(count, gateway))) await new Promise((resolve) => setTimeout(resolve, 100));
    };
    await until(15, doomed.api);

    await doomed.kill();
    for (const { buyer } of through) bodyOf(await buyer.tryToken(api));
    const latecomer = await entrant(api, sale);
    await start({ ...env, SPILLWAY_ROLES: 'scheduler' });
    await redis.stop();
    await until(80, api);
    // A slow machine can only delay admissions, so this checks that the room never opened wide.
    for (const [index, { seconds }] of through.entries()) expect(index).toBeLessThan(1.15 * PER_SECOND * seconds + 10);
    const { token } = await eventually(async () => bodyOf(await latecomer.tryToken()));
    await eventually(() => latecomer.order(sale, { token, retry: true }));
    await eventually(async () => expect(await adminRoom(api, sale)).toMatchObject({ waiting: 0 }));
  });
});
