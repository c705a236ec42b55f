import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, item, SKU, tally } from '../support/api.ts';
import { eachSetup, WITH_REDIS } from '../support/setups.ts';

const WITHOUT_WORKER = { SPILLWAY_ROLES: 'catalog,gateway,admin' };

eachSetup(
  'instances that come and go',
  ({ start }) => {
    it('makes one order for a buyer who buys twice while no worker runs', async () => {
      const first = await start(WITHOUT_WORKER);
      const sale = await first.api.createSale({ stock: 2 });
      const { requestId } = (await first.api.buyer('ann').buy(sale)).body;
      expectProblem(await first.api.buyer('ann').buy(sale), 409, 'limit_reached');
      await first.stop();

      const { api } = await start();
      expect(await api.buyer('ann').result(sale, requestId)).toMatchObject({ status: 'SUCCESS' });
      await api.cleanAudit(sale);
      expect(await api.orders(sale)).toHaveLength(1);
      expect(await api.stock(sale)).toMatchObject({ available: 1 });
      expect(bodyOf(await api.get(`/seckill/sales/${sale.id}`)).items[0].available).toBe(1);
      await api.buyer().order(sale);
      expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
    });

    it('honours a token issued before a restart', async () => {
      const first = await start();
      const sale = await first.api.createSale();
      const { token, requestId } = await first.api.buyer('ann').token(sale);
      await first.stop();

      const { api } = await start();
      expect(await api.buyer('ann').order(sale, { token })).toMatchObject({ id: requestId });
    });

    it.each([
      ['catalog', ['/seckill/sales']],
      ['gateway', ['/seckill/orders?saleId=any']],
      ['admin', ['/admin/sales']],
      ['catalog,admin', ['/seckill/sales', '/admin/sales']],
      ['push', []],
      ['worker', []],
      ['scheduler', []],
    ])('serves only its own routes and the health calls as %s', async (roles, own) => {
      const { api } = await start({ SPILLWAY_ROLES: roles });
      for (const path of ['/seckill/sales', '/seckill/orders?saleId=any', '/admin/sales']) {
        const { status } = await api.get(path);
        expect(status !== 404, `${path} answered ${status}`).toBe(own.includes(path));
      }
      expect((await api.get('/healthz')).status).toBe(200);
      await eventually(async () => expect((await api.get('/readyz')).status).toBe(200));
    });
  },
  { autostart: false },
);

eachSetup(
  'instances side by side',
  ({ start }) => {
    it('holds a unit for a request that waits for a worker', async () => {
      const { api } = await start(WITHOUT_WORKER);
      const sale = await api.createSale({ stock: 1 });
      const ann = api.buyer();
      const { token, requestId } = await ann.token(sale);
      const processing = { requestId, status: 'PROCESSING' };

      expect(bodyOf(await ann.buy(sale, { token }), 202)).toEqual(processing);
      expect(bodyOf(await ann.buy(sale, { token, retry: true }), 202)).toEqual(processing);
      expect(bodyOf(await ann.poll(sale, requestId))).toEqual(processing);
      expectProblem(await ann.buy(sale, { token, quantity: 2 }), 422, 'token_reused');
      expectProblem(await api.buyer().poll(sale, requestId), 404, 'unknown_request');
      expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
      expect(await api.audit(sale)).toMatchObject({ ok: true, pending: 1 });
      expect(await api.orders(sale)).toEqual([]);

      await start({ SPILLWAY_ROLES: 'worker' });
      expect(await ann.result(sale, requestId)).toMatchObject({ status: 'SUCCESS' });
      await api.cleanAudit(sale);
    });

    it.each([
      ['ended', (api, sale) => api.updateSale(sale, { endsAt: new Date().toISOString() })],
      ['was paused', async (api, sale) => bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/pause`))],
    ])('completes a request that was admitted before the sale %s', async (_, close) => {
      const { api } = await start(WITHOUT_WORKER);
      const sale = await api.createSale();
      const ann = api.buyer();
      const { requestId } = bodyOf(await ann.buy(sale), 202);
      await close(api, sale);

      await start({ SPILLWAY_ROLES: 'worker' });
      expect(await ann.result(sale, requestId)).toMatchObject({ status: 'SUCCESS' });
    });

    it('fails an admitted request for good when its unit was withdrawn meanwhile', async () => {
      const { api } = await start(WITHOUT_WORKER);
      const sale = await api.createSale({ stock: 1 });
      const ann = api.buyer();
      const { token, requestId } = await ann.token(sale);
      bodyOf(await ann.buy(sale, { token }), 202);
      await api.updateSale(sale, { items: [item(SKU, { stock: 0 })] });

      await start({ SPILLWAY_ROLES: 'worker' });
      const failed = { requestId, status: 'FAILED', code: 'sold_out' };
      expect(await ann.result(sale, requestId)).toEqual(failed);

      await api.updateSale(sale, { items: [item(SKU, { stock: 1 })] });
      expect(bodyOf(await ann.buy(sale, { token, retry: true }))).toEqual(failed);
      expect(await api.orders(sale)).toEqual([]);
      await ann.order(sale);
      await api.cleanAudit(sale);
    });

    it('sells a restock exactly once across instances that had both sold out', async () => {
      const apis = [(await start()).api, (await start()).api];
      const [here] = apis;
      const sale = await here.createSale({ stock: 2 });
      for (const api of apis) await api.buyer().order(sale);
      for (const api of apis) expectProblem(await api.buyer().buy(sale), 409, 'sold_out');

      await here.updateSale(sale, { items: [item(SKU, { stock: 5 })] });
      for (const api of apis) await api.buyer().order(sale);
      const rush = await Promise.all([...apis, ...apis].map((api) => api.buyer().purchase(sale)));
      expect(tally(rush)).toEqual({ SUCCESS: 1, sold_out: 3 });
      await here.cleanAudit(sale);
    });

    it('sells with every role in an instance of its own', async () => {
      const [admin, catalog, gateway] = await Promise.all(
        ['admin', 'catalog', 'gateway', 'worker', 'scheduler'].map(
          async (role) => (await start({ SPILLWAY_ROLES: role })).api,
        ),
      );
      const sale = await admin.createSale();
      await gateway.buyer().order(sale);

      await eventually(async () => {
        expect(bodyOf(await catalog.get(`/seckill/sales/${sale.id}`)).items[0].available).toBe(9);
      });
      await admin.cleanAudit(sale);
    });
  },
  { autostart: false, only: WITH_REDIS },
);
