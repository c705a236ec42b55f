// @module-tag slow
import { expect, it } from 'vitest';
import { shardOf } from '../../src/platform/redis/keys.ts';
import { bodyOf, mintJwt, SKU } from '../support/api.ts';
import { outwaitStalls } from '../support/faults.ts';
import { pipeline } from '../support/pipeline.ts';
import { eachSetup } from '../support/setups.ts';

const EARLIER = 6_000;
const LATER = 3_000;

eachSetup(
  'a busy sale',
  ({ start, spawn }) => {
    it('does not starve a quiet one, on another shard or on its own', async () => {
      const front = await start({ SPILLWAY_ROLES: 'gateway,admin' });
      const { api, url, app } = front;
      await outwaitStalls(front, api);
      // The queue is left to fill, for however long that takes here.
      bodyOf(await api.admin('PATCH', '/admin/settings', { maxBacklogSeconds: 600 }));
      const busy = await api.createSale({ stock: EARLIER + LATER });
      async function quietSale(sameShard) {
        let id = 'quiet';
        for (let n = 0; (shardOf(id) === shardOf(busy.id)) !== sameShard; n++) id = `quiet-${n}`;
        bodyOf(await api.admin('PUT', `/admin/sales/${id}`, busy.definition), 201);
        return { ...busy, id };
      }
      const [near, far] = [await quietSale(true), await quietSale(false)];
      async function crowd(name, count) {
        const answers = await pipeline(url, count, (index) => {
          const { token } = app.parts.tokens.issue(busy.id, name + index, Date.now());
          return { path: '/seckill', bearer: mintJwt(name + index), body: { saleId: busy.id, sku: SKU, token } };
        });
        expect(answers).toEqual({ 202: count });
      }

      await crowd('earlier', EARLIER);
      for (const sale of [near, far]) bodyOf(await api.buyer().buy(sale), 202);
      await crowd('later', LATER);
      await spawn({ SPILLWAY_ROLES: 'worker' });
      await expect.poll(async () => (await api.stock(busy)).unpaid).toBe(EARLIER + LATER);

      const busyOrders = await api.orders(busy);
      async function ordersAheadOf(sale) {
        await expect.poll(() => api.orders(sale)).toHaveLength(1);
        const [{ createdAt }] = await api.orders(sale);
        return busyOrders.filter((order) => order.createdAt < createdAt).length;
      }
      // Another shard overtakes the backlog. The same shard waits its turn, but not for those who came after it.
      expect(await ordersAheadOf(far)).toBeLessThan(EARLIER);
      expect(await ordersAheadOf(near)).toBeLessThanOrEqual(EARLIER);
    });
  },
  { only: ['redis+postgres'], autostart: false },
);
