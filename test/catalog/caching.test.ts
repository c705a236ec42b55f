import { expect, it, onTestFinished, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { bodyOf, eventually, expectProblem, type Sale } from '../support/api.ts';
import { startProxy } from '../support/proxy.ts';
import { eachSetup, WITH_REDIS } from '../support/setups.ts';

const CACHEABLE = 'public, max-age=1';
const pathOf = (sale: Sale) => `/seckill/sales/${sale.id}`;

eachSetup(
  'cached pages',
  ({ start }) => {
    it('lets a CDN keep pages, lists and 404s for a second, and the time not at all', async () => {
      const { api } = await start();
      const sale = await api.createSale();
      for (const path of [pathOf(sale), '/seckill/sales', '/seckill/sales/none'])
        expect((await api.get(path)).headers['cache-control']).toBe(CACHEABLE);
      const before = Date.now();
      const time = await api.get('/seckill/time');
      expect(time.headers['cache-control']).toBe('no-store');
      expect(Date.parse(time.body.serverTime)).toBeGreaterThan(before - 1_000);
      expect(Date.parse(time.body.serverTime)).toBeLessThan(Date.now() + 1_000);
    });

    it('answers 304 until the page changes or the time in it is four seconds old', async () => {
      const { api, app } = await start();
      const sale = await api.createSale();
      const startedAt = Date.now();
      const now = vi.spyOn(app.parts.clock, 'now').mockReturnValue(startedAt);
      onTestFinished(() => now.mockRestore());
      const ask = (etag) => api.call('GET', pathOf(sale), { headers: { 'if-none-match': `"other", ${etag}` } });
      const { etag } = (await api.get(pathOf(sale))).headers;

      now.mockReturnValue(startedAt + 3_900);
      expect(await ask(etag)).toMatchObject({ status: 304, body: '', headers: { etag, 'cache-control': CACHEABLE } });
      now.mockReturnValue(startedAt + 4_000);
      const renewed = await ask(etag);
      expect(Date.parse(bodyOf(renewed).serverTime)).toBe(startedAt + 4_000);
      expect((await ask(renewed.headers.etag)).status).toBe(304);

      await api.buyer().order(sale);
      await eventually(async () => expect(bodyOf(await ask(renewed.headers.etag)).items[0].available).toBe(9));
    });

    it('gives away no figure of a sale that hides its stock', async () => {
      const { api } = await start();
      const sale = await api.createSale({ stock: 7, limitPerBuyer: 9, showStock: false, visibility: 'public' });
      const shown = { sku: 'lantern', title: 'Red lantern', price: 9900, soldOut: false };
      const digest = async () => String((await api.get(pathOf(sale))).headers.etag).split('.')[0];
      const before = await digest();
      await api.buyer().order(sale, { quantity: 3 });

      expect(bodyOf(await api.get(pathOf(sale))).items).toEqual([shown]);
      expect(bodyOf(await api.get('/seckill/sales')).sales[0].items).toEqual([shown]);
      expect(await digest()).toBe(before);
      const refusal = await api.buyer().buy(sale, { quantity: 5 });
      expectProblem(refusal, 409, 'sold_out');
      expect(JSON.stringify(refusal.body)).not.toMatch(/available|\b[47]\b/);
      expectProblem(await api.buyer().buy(sale, { quantity: 10 }), 409, 'limit_reached', { allowance: 9 });

      await api.buyer().order(sale, { quantity: 4 });
      await eventually(async () =>
        expect(bodyOf(await api.get(pathOf(sale))).items).toEqual([{ ...shown, soldOut: true }]),
      );
    });

    it('does not miss an edit made while an instance starts', async () => {
      const { api, app } = await start();
      const sale = await api.createSale();
      const catalog = new Catalog(app.parts.database, Date.now);
      await catalog.get(sale.id);
      await api.updateSale(sale, { title: 'Edited' });
      await catalog.warm();
      expect(await catalog.get(sale.id)).toMatchObject({ terms: { title: 'Edited' } });
    });
  },
  { autostart: false },
);

eachSetup(
  'cached pages on another instance',
  ({ api, env, start }) => {
    it('follow a sale as it is made, edited, bought from and unlisted, even after a flood of made-up ids', async () => {
      const other = (await start({ SPILLWAY_ROLES: 'catalog' })).api;
      const listed = async () => bodyOf(await other.get('/seckill/sales')).sales.map(({ id }) => id);
      const shows = (sale, fields) =>
        eventually(async () => expect(bodyOf(await other.get(pathOf(sale)))).toMatchObject(fields));
      bodyOf(await other.get(pathOf(await api.createSale())));
      expect(await listed()).toEqual([]);
      for (let guess = 0; guess < 20; guess++) await other.get(`/seckill/sales/made-up-${guess}`);

      const sale = await api.createSale({ visibility: 'public' });
      await shows(sale, { state: 'OPEN' });
      expect(await listed()).toEqual([sale.id]);
      await api.buyer().order(sale);
      await shows(sale, { items: [{ available: 9 }] });
      await api.updateSale(sale, { title: 'Edited', visibility: 'unlisted' });
      await shows(sale, { title: 'Edited' });
      expect(await listed()).toEqual([]);
    });

    it.each(['cut', 'freeze'] as const)('are served, as are polls, while SQL is away (%s)', async (fault) => {
      const sale = await api.createSale();
      const order = await api.buyer('ann').order(sale);
      await api.cleanAudit(sale);
      const proxy = await startProxy(env.SPILLWAY_DATABASE_URL as string);
      const { api: other, app } = await start({ SPILLWAY_ROLES: 'catalog,gateway', SPILLWAY_DATABASE_URL: proxy.url });
      proxy[fault]();
      try {
        // The worst moment: the details are known to be out of date, and cannot be read.
        app.parts.catalog.noteRevision({ saleId: sale.id, revision: 99 });
        await api.buyer().order(sale);
        expect(bodyOf(await other.get(pathOf(sale))).items).toMatchObject([{ available: 8 }]);
        expect(bodyOf(await other.buyer('ann').poll(sale, order.id))).toMatchObject({ order });
      } finally {
        proxy.heal();
      }
      await api.updateSale(sale, { title: 'Back' });
      await eventually(async () => expect(bodyOf(await other.get(pathOf(sale))).title).toBe('Back'));
    });

    it('keep their last figure when there is no Redis either', async () => {
      const sale = await api.createSale();
      const proxy = await startProxy(env.SPILLWAY_DATABASE_URL as string);
      const stores = { SPILLWAY_DATABASE_URL: proxy.url, SPILLWAY_REDIS_URL: undefined };
      const { api: other, app } = await start({ SPILLWAY_ROLES: 'catalog', ...stores });
      bodyOf(await other.get(pathOf(sale)));
      proxy.cut();
      await api.buyer().order(sale);
      app.parts.hub.announce({ saleId: sale.id, headId: 'newer' });
      expect(bodyOf(await other.get(pathOf(sale))).items).toMatchObject([{ available: 10 }]);
      proxy.heal();
      await eventually(async () =>
        expect(bodyOf(await other.get(pathOf(sale))).items).toMatchObject([{ available: 9 }]),
      );
    });
  },
  { only: WITH_REDIS },
);
