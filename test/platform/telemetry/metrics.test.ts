import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { bodyOf, eventually, expectProblem, uniqueId } from '../../support/api.ts';
import { eachSetup } from '../../support/setups.ts';
import { figureOf, scrape } from './scrape.ts';

const monitoring = (file: string) =>
  readFileSync(new URL(`../../../deploy/monitoring/${file}`, import.meta.url), 'utf8');
const PURCHASES = 'spillway_http_request_duration_seconds_count{method="POST",route="/seckill",outcome=';

eachSetup(
  'metrics',
  ({ api, start, spawn, manyInstances }) => {
    it('count purchases by outcome, orders and their time', async () => {
      const sale = await api.createSale({ stock: 2 });
      for (let n = 0; n < 5; n++) await api.buyer().purchase(sale);
      await eventually(async () => {
        const text = await scrape(api);
        expect(figureOf(text, `${PURCHASES}"sold_out"}`)).toBe(3);
        expect(figureOf(text, `${PURCHASES}"${manyInstances ? 'processing' : 'success'}"}`)).toBe(2);
        expect(figureOf(text, 'spillway_events_total{type="order.created"}')).toBe(2);
        expect(
          figureOf(text, `spillway_time_to_order_seconds_count{path="${manyInstances ? 'queue' : 'direct'}"}`),
        ).toBe(2);
        expect(figureOf(text, 'spillway_gate_outcomes_total{outcome="sold_out"}')).toBe(manyInstances ? 3 : 0);
      });
    });

    it('have every series that the dashboard and the alerts name', async () => {
      const queries = [
        ...JSON.parse(monitoring('dashboard.json')).panels.flatMap((panel) => panel.targets),
        ...parse(monitoring('alerts.yaml')).groups[0].rules,
      ].map(({ expr }) => expr);
      const named = new Set(queries.flatMap((query) => query.match(/\b(spillway|process|nodejs)_\w+/g) ?? []));
      await api.createSale();
      const present = new Set((await scrape(api)).match(/^\w+/gm));
      expect(named.size).toBeGreaterThan(15);
      expect([...named].filter((name) => !present.has(name))).toEqual([]);
    });

    it('take no label from what a caller sends', async () => {
      const id = uniqueId('made-up');
      for (const path of [`/${id}`, `/seckill/sales/${id}`, `/seckill/sales/%zz${id}`]) await api.get(path);
      const sale = await api.createSale();
      const { buyerId } = await api.buyer().order(sale, { channel: id });
      const text = await scrape(api);
      expect(text).toContain('route="/seckill/sales/:id",outcome="unknown_sale"');
      for (const word of [id, sale.id, buyerId]) expect(text).not.toContain(word);
    });

    it('need a key, and are all that a metrics key may read', async () => {
      expectProblem(await api.get('/metrics'), 401, 'unauthenticated');
      const { key } = bodyOf(await api.admin('POST', '/admin/keys', { name: 'prometheus', scope: 'metrics' }), 201);
      expect((await api.call('GET', '/metrics', { bearer: key })).status).toBe(200);
      expectProblem(await api.call('GET', '/admin/sales', { bearer: key }), 403, 'forbidden');
    });

    it("add up a sale's funnel over all instances", { tags: 'slow' }, async () => {
      const other = manyInstances ? (await start({ SPILLWAY_ROLES: 'gateway' })).api : api;
      const sale = await api.createSale({ stock: 2 });
      const ann = api.buyer();
      const order = await ann.order(sale);
      await ann.buy(sale);
      await other.buyer().order(sale);
      await other.buyer().buy(sale);
      bodyOf(await api.admin('POST', `/admin/orders/${order.id}/pay`, { paymentId: 'p' }));
      await ann.buy(sale, { token: 'forged' });
      for (const action of ['pause', 'end']) {
        bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/${action}`));
        await api.buyer().buy(sale);
      }
      const outcomes = { admitted: 2, soldOut: 1, limited: 1, closed: 2, refused: 1, busy: 0 };
      const funnel = { arrived: 7, ...outcomes, ordered: 2, paid: 1 };
      await eventually(async () =>
        expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/funnel`))).toMatchObject(funnel),
      );
    });

    if (!manyInstances) return;

    it('count all the processes that share a port, on any role', { tags: 'slow' }, async () => {
      const shared = await spawn({ SPILLWAY_PROCESSES: '2', SPILLWAY_ROLES: 'catalog' });
      await Promise.all(Array.from({ length: 40 }, () => shared.api.get('/seckill/time')));
      const text = await scrape(shared.api);
      expect(
        figureOf(text, 'spillway_http_request_duration_seconds_count{method="GET",route="/seckill/time",outcome="ok"}'),
      ).toBe(40);
      expect(figureOf(text, 'spillway_sql_pool_size{pool="writer"}')).toBe(
        2 * figureOf(await scrape(api), 'spillway_sql_pool_size{pool="writer"}'),
      );
    });
  },
  { freshStores: true },
);
