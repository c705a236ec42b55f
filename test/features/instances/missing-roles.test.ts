// @module-tag slow
import { expect, it } from 'vitest';
import { bodyOf } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

eachSetup(
  'a role that no process has',
  ({ start, spawn, manyInstances }) => {
    it('is in the log and the metrics until one starts', async () => {
      const { api, output } = await spawn({ SPILLWAY_ROLES: 'catalog,gateway,push,admin', SPILLWAY_REDIS_ULR: 'x' });
      const missing = async () =>
        bodyOf(await api.admin('GET', '/metrics')).match(/(?<=^spillway_role_missing\{role=")\w+(?="\} 1$)/gm) ?? [];
      // Without Redis there is nothing for a worker to do.
      await expect.poll(missing).toEqual(manyInstances ? ['worker', 'scheduler'] : ['scheduler']);
      await expect.poll(output).toContain('No process has the role scheduler. No order expires');
      expect(output()).toMatch(/SPILLWAY_REDIS_ULR.*"database":"(SQLite in|\w+:\/\/127).*using these stores/s);
      if (!manyInstances) return;
      await start({ SPILLWAY_ROLES: 'worker,scheduler' });
      await expect.poll(missing).toEqual([]);
      await expect.poll(output).toContain('A process now has the role scheduler');
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);
