// @module-tag slow
import { expect, it } from 'vitest';
import { LOTS_PER_PAGE } from '../../../src/sale/news.ts';
import { bodyOf, eventually, secondsFromNow } from '../../support/api.ts';
import { eachSetup } from '../../support/setups.ts';
import { reachDrawTime } from '../draw/draw-time.ts';
import { enterAll } from '../entrants/support.ts';
import { finish, NOWHERE, pathOf, placesNaming } from './support.ts';

eachSetup(
  'erasing the entrants of a draw',
  ({ start, env }) => {
    it('keeps every win and loss at its cursor', async () => {
      const engine = await start();
      const { api, app } = engine;
      const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600), stock: 1, requirePayment: false });
      // A pseudonym sorts into the middle of the first page.
      const ids = Array.from({ length: LOTS_PER_PAGE + 2 }, (_, at) => `${at < 500 ? 'ann' : 'zoe'}-${1_000 + at}`);
      await enterAll(engine, sale, ids);
      await reachDrawTime(engine, sale);
      await eventually(async () => expect(await api.orders(sale)).toHaveLength(1));
      await finish(api, sale);
      const feed = async () => {
        const pages = [];
        for (let page = { next: '0', more: true }; page.more; pages.push(page)) {
          const query = `events=place.won,place.lost&limit=300&cursor=${page.next}`;
          page = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/events?${query}`));
        }
        return JSON.stringify(pages);
      };
      let expected = await feed();
      expect(expected.match(/"buyerId"/g)).toHaveLength(ids.length);

      for (const at of [700, 0, 1, LOTS_PER_PAGE, LOTS_PER_PAGE + 1, LOTS_PER_PAGE - 1]) {
        const first = bodyOf(await api.admin('DELETE', pathOf(ids[at]))).pseudonym;
        const pseudonym = at === 0 ? bodyOf(await api.admin('DELETE', pathOf(first))).pseudonym : first;
        expected = expected.replace(ids[at], pseudonym);
        expect(await feed()).toBe(expected);
        expect(await placesNaming(app.parts, env, ids[at])).toEqual(NOWHERE);
      }
      await api.cleanAudit(sale);
    });
  },
  { autostart: false },
);
