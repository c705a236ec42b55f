// @module-tag slow
// What a crowd costs the database, counted where statements enter the driver.
import pg from 'pg';
import { expect, it, onTestFinished, vi } from 'vitest';
import { type Json, mintJwt, SKU } from '../support/api.ts';
import { outwaitStalls } from '../support/faults.ts';
import { pipeline } from '../support/pipeline.ts';
import { eachSetup } from '../support/setups.ts';

const CROWD = 50_000;
const FEW = 20;
/** What an idle instance sends too: the watcher's tick, the checks of origin and settings, and the heartbeat. */
const TICKS =
  /^select p\.now, p\.settings|spillway_instances|spillway_origin|current_setting\('fsync'\)|^(begin isolation level read committed|commit)/;
const buyers = Array.from({ length: 2_000 }, (_, index) => ({ id: `b${index}`, jwt: mintJwt(`b${index}`) }));
const buyerOf = (index: number) => buyers[index % buyers.length];

eachSetup(
  'SQL statements under a crowd',
  ({ api, env, start }) => {
    /** The crowd gets an instance without a scheduler or a worker. All that it sends counts, but its ticks. */
    async function counted(saleFields: Json = {}) {
      const sale = await api.createSale(saleFields);
      await api.cleanAudit(sale);
      const database = new URL(env.SPILLWAY_DATABASE_URL as string);
      database.searchParams.set('application_name', 'counted');
      const front = await start({ SPILLWAY_DATABASE_URL: database.href, SPILLWAY_ROLES: 'catalog,gateway' });
      await outwaitStalls(front, api);
      const query = vi.spyOn(pg.Client.prototype, 'query');
      onTestFinished(() => query.mockRestore());
      const statements = () =>
        query.mock.calls
          .filter(
            (_, index) => (query.mock.contexts[index] as Json).connectionParameters.application_name === 'counted',
          )
          .map(([text]) => String(text))
          .filter((text) => !TICKS.test(text));
      return { ...front, sale, statements };
    }

    it('are counted: a call that reads SQL shows up each time', async () => {
      const { url, statements } = await counted();
      const answers = await pipeline(url, 100, (index) => ({ path: '/seckill/orders', bearer: buyerOf(index).jwt }));
      expect(answers).toEqual({ 200: 100 });
      expect(statements().length).toBeGreaterThanOrEqual(100);
    });

    it('are few for 50,000 page reads across an expiry', async () => {
      const { url, sale, statements } = await counted();
      const read = () => pipeline(url, CROWD / 2, () => ({ path: `/seckill/sales/${sale.id}` }));
      expect(await read()).toEqual({ 200: CROWD / 2 });
      const before = statements().length;

      // Past the longest life of a sale's details. Not a spy, which would record every call.
      const now = performance.now.bind(performance);
      performance.now = () => now() + 73_000;
      onTestFinished(() => void Reflect.deleteProperty(performance, 'now'));
      expect(await read()).toEqual({ 200: CROWD / 2 });
      expect(statements().slice(before)).toContainEqual(expect.stringContaining('from "spillway_sales"'));
      expect(statements().length).toBeLessThan(FEW);
    });

    it('are few for 50,000 made-up ids', async () => {
      const startedAt = performance.now();
      const { url, statements } = await counted();
      const answers = await pipeline(url, CROWD, (index) => ({ path: `/seckill/sales/made-up-${index}` }));
      expect(answers).toEqual({ '404 unknown_sale': CROWD });
      // After the first few, one unknown id is looked up every ten seconds.
      expect(statements().length).toBeLessThan(FEW + (performance.now() - startedAt) / 10_000);
    });

    it('are few for 50,000 polls, of orders and of unknown requests', async () => {
      const { url, sale, statements } = await counted({ stock: 200 });
      const winners = await Promise.all(buyers.slice(0, 200).map(({ id }) => api.buyer(id).order(sale)));
      const answers = await pipeline(url, CROWD, (index) => {
        const requestId = winners[index % buyers.length]?.id ?? index.toString(16).padStart(32, '0');
        return { path: `/seckill/result/poll?saleId=${sale.id}&requestId=${requestId}`, bearer: buyerOf(index).jwt };
      });
      expect(answers).toEqual({ 200: 5_000, '404 unknown_request': 45_000 });
      expect(statements().length).toBeLessThan(FEW);
    });

    it('are few for 50,000 purchases after the sell-out', async () => {
      const { url, app, sale, statements } = await counted({ stock: 1 });
      await api.buyer().order(sale);
      const startedAt = performance.now();
      const answers = await pipeline(url, CROWD, (index) => {
        const { id, jwt } = buyerOf(index);
        const { token } = app.parts.tokens.issue(sale.id, id, Date.now());
        return { path: '/seckill', bearer: jwt, body: { saleId: sale.id, sku: SKU, token } };
      });
      expect(answers).toEqual({ '409 sold_out': CROWD });
      // A gateway that refuses from memory checks that memory four times a second.
      expect(statements().length).toBeLessThan(FEW + (performance.now() - startedAt) / 250);
    });
  },
  { only: ['redis+postgres'] },
);
