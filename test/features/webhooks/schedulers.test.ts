// @module-tag slow
import { expect, it } from 'vitest';
import { listWebhooks } from '../../../src/features/webhooks/store.ts';
import { bodyOf } from '../../support/api.ts';
import { deleteWebhooks, startReceiver } from '../../support/receiver.ts';
import { eachSetup } from '../../support/setups.ts';

eachSetup(
  'webhooks across schedulers',
  ({ start, spawn, manyInstances }) => {
    it('carries retries through kill -9, and catches up on what no scheduler saw', async () => {
      const receiver = await startReceiver(() => 500);
      const first = await spawn();
      await receiver.register(first.api);
      const sale = await first.api.createSale();
      await first.api.buyer().order(sale);
      await expect.poll(async () => bodyOf(await first.api.admin('GET', receiver.path)).deliveries.retrying).toBe(1);
      await first.kill();

      const without = await start({ SPILLWAY_ROLES: 'gateway,worker' });
      await without.api.buyer().order(sale);
      await without.stop();
      receiver.respond = () => 200;
      const { api } = await start();
      expect((await receiver.waitFor(2)).map(({ id }) => id)).toContain(receiver.attempts[0]?.id);
      await deleteWebhooks(api);
    });

    it.runIf(manyInstances)('sends from one scheduler, which hands over when it stops', async () => {
      const receiver = await startReceiver();
      const first = await start();
      await receiver.register(first.api);
      const sale = await first.api.createSale({ stock: 30 });
      await first.api.buyer().order(sale);
      await receiver.waitFor(1);
      const { api, app } = await start();
      await Promise.all(Array.from({ length: 20 }, () => api.buyer().order(sale)));
      await receiver.waitFor(21);

      const owner = async () => (await listWebhooks(app.parts.database))[0]?.lease_owner;
      const before = await owner();
      await first.stop();
      expect(await owner()).not.toBe(before);
      await api.buyer().order(sale);
      await receiver.waitFor(22);
      expect(receiver.attempts).toHaveLength(22);
    });
  },
  { autostart: false, freshStores: true },
);
