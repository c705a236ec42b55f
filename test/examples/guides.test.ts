// @module-tag slow
// Follows each guide with its own sale file, from before the start until after the end.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { commitBatch } from '../../src/ledger/commit/commit-batch.ts';
import { readStockedSale } from '../../src/ledger/sales.ts';
import { decide } from '../../src/sale/decide.ts';
import { ADMIN_KEY, bodyOf, eventually, expectProblem, type Json, mintJwt, uniqueId } from '../support/api.ts';
import { linesOf } from '../support/model.ts';
import { checkoutOf } from '../support/orders.ts';
import { launch, ROOT, tempFolder } from '../support/program.ts';
import { eachSetup } from '../support/setups.ts';

/** Moves all the times of a sale back, as if the time that `momentOf` picks had just come. */
async function reach({ app, api }: Json, { id }: Json, momentOf: (terms: Json) => number) {
  const { database } = app.parts;
  const stored: Json = await readStockedSale(database, id);
  const byMs = momentOf(stored.terms) - Date.now() + 1_000;
  const terms = JSON.parse(JSON.stringify(stored.terms), (name, value) => (name.endsWith('At') ? value - byMs : value));
  const [items, pools] = [stored.items, stored.pools].map((counters) => counters.map((each) => each.terms));
  // The rules refuse to move times that buyers have acted on. So they are shown a sale that differs only in its title.
  const rules = (state, commands, now) =>
    decide(
      { ...state, sale: { ...state.sale, terms: { ...terms, endsAt: stored.terms.endsAt, title: '' } } },
      commands,
      now,
    );
  await commitBatch(database, rules, id, [{ type: 'define', saleId: id, definition: { terms, items, pools } }]);
  await app.parts.watcher.tick();
  await eventually(async () =>
    expect(Date.parse(bodyOf(await api.get(`/seckill/sales/${id}`)).endsAt)).toBe(terms.endsAt),
  );
}

eachSetup(
  'the guides',
  ({ start }) => {
    async function follow(file: string) {
      const engine = await start();
      const cwd = tempFolder();
      copyFileSync(join(ROOT, 'examples', file), join(cwd, file));
      const env = { SPILLWAY_URL: engine.url, SPILLWAY_ADMIN_KEY: ADMIN_KEY };
      const run = async (line: string) => {
        const { code, stdout, stderr } = await launch(line.split(' '), { cwd, env }).exited;
        expect(code, stdout + stderr).toBe(0);
        return stdout;
      };
      const person = (phone = uniqueId('phone'), id = uniqueId('buyer')) =>
        engine.api.buyer(id, mintJwt(id, { phone }));
      return { engine, api: engine.api, shop: checkoutOf(engine.api), path: join(cwd, file), run, person };
    }

    it('sell one deal a day to each person, in three rounds', async () => {
      const { engine, api, shop, run, person } = await follow('daily.yaml');
      const sale: Json = { id: 'daily-1' };
      expect(await run('sale apply daily.yaml --id daily-1')).toContain('daily-1 is SCHEDULED');
      expect(await person().purchase(sale, { sku: 'kettle' })).toMatchObject({ code: 'not_started' });

      const orders: Json[] = [];
      for (const [round, sku] of ['kettle', 'fan', 'earbuds'].entries()) {
        await reach(engine, sale, ({ slots }) => slots[round].startsAt);
        orders.push(bodyOf(await shop.pay(await person(`phone-${round}`).order(sale, { sku }))));
        expectProblem(await person('phone-0').buy(sale, { sku }), 409, 'limit_reached', { limit: 'person' });
        const [other, code] = round === 0 ? ['fan', 'not_started'] : ['rice', 'ended'];
        expectProblem(await person().buy(sale, { sku: other }), 409, code);
      }
      await reach(engine, sale, ({ endsAt }) => endsAt);
      expect(bodyOf(await api.get('/seckill/sales/daily-1')).state).toBe('ENDED');
      const csv = await run('orders export daily-1');
      for (const { id } of orders) expect(csv).toMatch(new RegExp(`${id}.*PAID`));
      await api.cleanAudit(sale);
    });

    it('hold a raffle, and pass an unpaid pair on to a loser', async () => {
      const { engine, api, shop, run, person } = await follow('raffle.yaml');
      const sale: Json = { id: 'runner-raffle' };
      expect(await run('sale apply raffle.yaml')).toContain('runner-raffle is OPEN');
      const enter = (buyer) => buyer.send('POST', '/seckill/line', { saleId: sale.id, skus: ['runner-13'] });
      for (let entrant = 0; entrant < 5; entrant++) bodyOf(await enter(person(`phone-${entrant}`)));
      expectProblem(await enter(person('phone-0')), 409, 'limit_reached', { limit: 'person' });
      const untilOrders = (count: number) =>
        eventually(async () => {
          const orders = await api.orders(sale);
          expect(orders).toHaveLength(count);
          return orders;
        });

      await reach(engine, sale, ({ drawAt }) => drawAt);
      bodyOf(await shop.cancelAsBuyer((await untilOrders(3))[0]));
      for (const order of (await untilOrders(4)).slice(1)) bodyOf(await shop.pay(order));
      await run('draw proof runner-raffle -o proof.jsonl');
      expect(JSON.parse(await run('draw verify proof.jsonl --json'))).toMatchObject({ ok: true, places: 5 });

      await reach(engine, sale, ({ endsAt }) => endsAt);
      await eventually(async () =>
        expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`))).toMatchObject({ state: 'ENDED', waiting: 0 }),
      );
      expect(await api.stock(sale, 'runner-13')).toMatchObject({ paid: 3, available: 0 });
      await api.cleanAudit(sale);
    });

    it('sell a festival to families in two waves, until the park is full', async () => {
      const { engine, api, shop, path, run, person } = await follow('festival.yaml');
      const sale: Json = { id: 'park-festival' };
      const basket = (units) => ({ sku: undefined, lines: linesOf(units) });
      expect(await run('sale apply festival.yaml')).toContain('park-festival is SCHEDULED');

      await reach(engine, sale, ({ startsAt }) => startsAt);
      const family = await person().order(sale, basket({ 'adult-early': 2, child: 2, parking: 1 }));
      expect(bodyOf(await shop.pay(family, { amount: 21_500 })).status).toBe('PAID');
      expectProblem(await person().buy(sale, basket({ child: 1, parking: 1 })), 409, 'requires_item');
      expectProblem(await person().buy(sale, { sku: 'adult' }), 409, 'not_started');

      await reach(engine, sale, ({ slots }) => slots[1].startsAt);
      writeFileSync(path, readFileSync(path, 'utf8').replace('stock: 5000', 'stock: 7'));
      expect(await run('sale apply festival.yaml')).toContain('1 change to park-festival');
      expectProblem(await person().buy(sale, { sku: 'adult-early' }), 409, 'ended');
      expectProblem(await person().buy(sale, basket({ adult: 2, child: 2 })), 409, 'sold_out', { sku: 'child' });
      await person().order(sale, basket({ adult: 2, child: 1 }));
      const late = person();
      const place = bodyOf(await late.send('POST', '/seckill/line', { saleId: sale.id, skus: ['adult'] }));
      bodyOf(await shop.refund(family, { lines: linesOf({ child: 1 }) }));
      expect((await late.result(sale, place.id)).order).toMatchObject({ sku: 'adult', amount: 9_000 });

      await reach(engine, sale, ({ endsAt }) => endsAt);
      expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`))).toMatchObject({
        state: 'ENDED',
        pools: [{ available: 0, paid: 3, unpaid: 4 }],
      });
      await api.cleanAudit(sale);
    });
  },
  { only: ['embedded'], autostart: false },
);
