import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, item, SKU } from '../support/api.ts';
import { backOnGate } from '../support/faults.ts';
import { eachSetup } from '../support/setups.ts';
import { describeWith, sharedRedisUrl } from '../support/shared.ts';

describeWith(['redis'], 'a restored backup', () => {
  eachSetup(
    "the runbook's steps",
    ({ start, env }) => {
      it('bring back a lost payment, and keep a lost order from being sold again', async () => {
        const redis = { SPILLWAY_REDIS_URL: sharedRedisUrl() };
        const before = await start(redis);
        const sale = await before.api.createSale({ stock: 3 });
        const kept = await before.api.buyer().order(sale);
        const folder = env.SPILLWAY_DATA_DIR as string;
        const restored = { ...redis, SPILLWAY_DATA_DIR: join(folder, 'restored') };
        await mkdir(restored.SPILLWAY_DATA_DIR);
        const live = new Sqlite(join(folder, 'spillway.db'));
        live.prepare('vacuum into ?').run(join(restored.SPILLWAY_DATA_DIR, 'spillway.db'));
        live.close();
        const lost = await before.api.buyer().order(sale);
        bodyOf(await before.api.admin('POST', `/admin/orders/${kept.id}/pay`, { paymentId: 'p' }));
        await before.stop();

        const { api, stop } = await start({ ...restored, SPILLWAY_ROLES: 'admin' });
        bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/pause`));
        expect(bodyOf(await api.admin('GET', `/admin/orders/${kept.id}`)).status).toBe('UNPAID');
        expect(bodyOf(await api.admin('POST', `/admin/orders/${kept.id}/pay`, { paymentId: 'p' })).status).toBe('PAID');
        expectProblem(await api.admin('GET', `/admin/orders/${lost.id}`), 404, 'unknown_order');
        await api.updateSale(sale, { items: [item(SKU, { stock: 2 })] });
        await stop();

        const after = await start(restored);
        await eventually(() => after.api.cleanAudit(sale));
        bodyOf(await after.api.admin('POST', `/admin/sales/${sale.id}/resume`));
        await backOnGate(after, sale);
        expect(await after.api.stock(sale)).toMatchObject({ available: 0, unpaid: 1, paid: 1 });
      });
    },
    { only: ['embedded'], autostart: false },
  );
});
