import { hash } from 'node:crypto';
import { expect, it } from 'vitest';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import { bodyOf, eventually, expectProblem, item, SKU, secondsFromNow } from '../../support/api.ts';
import { checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { atRest, inLine, NO_SCHEDULER } from '../line/calls.ts';
import { reachDrawTime } from './draw-time.ts';

const drawOf = (api, fields) => api.createSale({ mode: 'draw', drawAt: secondsFromNow(600), ...fields });
const stageOf = async (api, sale) => bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`)).draw.stage;

async function enter(api, sale, count) {
  const buyers = Array.from({ length: count }, () => inLine(api, sale));
  return Promise.all(buyers.map(async (buyer) => ({ id: buyer.id, place: await buyer.join() })));
}

/** The proof's heading, and the entrants by rank. */
async function resultOf({ url, api }, sale, entrants) {
  const text = await eventually(async () => {
    const reply = await fetch(`${url}/seckill/sales/${sale.id}/draw`);
    expect(reply.status).toBe(200);
    return reply.text();
  });
  const [heading, ...lines] = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const ranked = lines
    .sort((a, b) => a.rank - b.rank)
    .map(({ ticket, won }) => {
      const { id, place } = entrants.find((each) => each.place.receipt.ticket === ticket);
      return { ...inLine(api, sale, id), placeId: place.id, won };
    });
  return { text, heading, ranked };
}

eachSetup(
  'a draw',
  ({ start }) => {
    it("goes from entries to the winners' orders and the losers' waitlist", { tags: 'slow' }, async () => {
      const first = await start(NO_SCHEDULER);
      const sale = await drawOf(first.api, { stock: 2 });
      const [late, leaver] = [inLine(first.api, sale), inLine(first.api, sale)];
      const [entrants] = await Promise.all([enter(first.api, sale, 5), leaver.join().then(leaver.leave)]);
      const { seedHash } = bodyOf(await first.api.get(`/seckill/sales/${sale.id}`)).draw;
      expect(entrants[0].place).toMatchObject({ status: 'ENTERED', position: null, receipt: { seedHash } });
      expectProblem(await late.buy(sale), 409, 'draw_only');

      await reachDrawTime(first, sale);
      const entrant = inLine(first.api, sale, entrants[0].id);
      expectProblem(await late.tryJoin(), 409, 'drawing');
      expectProblem(await entrant.leave(), 409, 'drawing');
      expect(await entrant.join()).toEqual(entrants[0].place);
      const { database, committer } = first.app.parts;
      await committer.submit(sale.id, { type: 'closeDraw' });
      const edit = { ...sale.definition, items: [item(SKU, { stock: 3 })] };
      expectProblem(await first.api.admin('PUT', `/admin/sales/${sale.id}`, edit), 409, 'edit_refused');

      const { seed } = (await readStockedSale(database, sale.id)).draw;
      const paths = ['', '/events', '/audit', '/orders'].map((part) => `/admin/sales/${sale.id}${part}`);
      const answers = [await first.api.get(`/seckill/sales/${sale.id}`), await entrant.read()];
      for (const path of [...paths, '/admin/sales']) answers.push(await first.api.admin('GET', path));
      expect(JSON.stringify(answers.map((answer) => bodyOf(answer)))).not.toContain(seed);
      expectProblem(await first.api.get(`/seckill/sales/${sale.id}/draw`), 409, 'not_drawn');
      await first.stop();

      const second = await start();
      const { api } = second;
      const { text, heading, ranked } = await resultOf(second, sale, entrants);
      expect(heading).toMatchObject({ seed, seedHash: hash('sha256', seed), places: 5 });
      expect(heading.seedHash).toBe(seedHash);
      for (const { id, place } of entrants)
        expect([text.includes(id), text.includes(place.id)]).toEqual([false, false]);
      expect(ranked.map((each) => each.won)).toEqual([SKU, SKU, null, null, null]);
      const orders = [await ranked[0].served(), await ranked[1].served()];
      expect(orders.map((order) => order.id)).toEqual([ranked[0].placeId, ranked[1].placeId]);
      const losers = await Promise.all(ranked.slice(2).map((each) => each.place()));
      expect(losers).toMatchObject([1, 2, 3].map((position) => ({ status: 'WAITING', position })));

      const newcomer = inLine(api, sale);
      expectProblem(await newcomer.buy(sale), 409, 'sold_out');
      expect(await newcomer.join()).toMatchObject({ status: 'WAITING', position: 4 });
      await checkoutOf(api).cancel(orders[0]);
      await ranked[2].served();
      await api.cleanAudit(sale);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

eachSetup(
  'draws',
  ({ start }) => {
    it('hold to their winners, whatever the shop does', { tags: 'slow' }, async () => {
      const instance = await start();
      const { api } = instance;
      const control = async (sale, action) => bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/${action}`));

      const [ending, paused, spare, draft, dropped] = await Promise.all(
        [{}, {}, { stock: 5 }, { visibility: 'draft' }, {}].map((fields) => drawOf(api, { stock: 2, ...fields })),
      );
      const entrants = await Promise.all([ending, paused, spare, dropped].map((sale) => enter(api, sale, 3)));
      await Promise.all([control(paused, 'pause'), control(dropped, 'end')]);
      for (const sale of [dropped, draft, paused, spare]) await reachDrawTime(instance, sale);
      await reachDrawTime(instance, ending, { ends: true });

      // Winners are served after the end, and losers are not.
      const ended = (await resultOf(instance, ending, entrants[0])).ranked;
      await ended[1].served();
      await checkoutOf(api).cancel(await ended[0].served());
      await atRest(api, ending, 1);
      expect((await ended[2].place()).status).toBe('CLOSED');

      // A pause holds the winners' units, and one who leaves passes theirs on.
      const { ranked } = await resultOf(instance, paused, entrants[1]);
      expect(await ranked[1].place()).toMatchObject({ status: 'WON', position: 2 });
      const lowered = { ...paused.definition, items: [item(SKU, { stock: 1 })] };
      expectProblem(await api.admin('PUT', `/admin/sales/${paused.id}`, lowered), 409, 'stock_below_held');
      bodyOf(await ranked[0].leave());
      await api.cleanAudit(paused);
      await control(paused, 'resume');
      await Promise.all([ranked[1].served(), ranked[2].served()]);

      // What nobody won goes on sale.
      await atRest(api, spare, 2);
      await eventually(() => api.buyer().order(spare));

      // A draft's time passes without a draw, so that it can be published for a later one.
      await api.updateSale(draft, { visibility: 'unlisted', drawAt: secondsFromNow(600) });
      expectProblem(await api.buyer().buy(draft), 409, 'draw_only');

      // A sale that was ended first is never drawn.
      expect(await stageOf(api, dropped)).toBe('open');
      const entrant = inLine(api, dropped, entrants[3][0].id);
      expect((await entrant.place()).status).toBe('CLOSED');
      await eventually(async () =>
        expect(bodyOf(await api.admin('GET', `/admin/sales/${dropped.id}`)).waiting).toBe(0),
      );
      expect(bodyOf(await entrant.leave())).toMatchObject({ status: 'CLOSED', receipt: entrants[3][0].place.receipt });
      for (const sale of [ending, paused, spare, dropped]) await api.cleanAudit(sale);
    });
  },
  { autostart: false },
);
