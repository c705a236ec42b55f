import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { networkOf } from '../../../src/platform/addresses.ts';
import {
  ADMIN_KEY,
  bodyOf,
  eventually,
  expectProblem,
  item,
  mintJwt,
  SKU,
  saleDefinition,
  secondsFromNow,
} from '../../support/api.ts';
import { launch, tempFolder } from '../../support/program.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { reachDrawTime } from '../draw/draw-time.ts';
import { atRest, inLine, soldOut } from '../line/calls.ts';
import { buyerIdsOf, enterAll } from './support.ts';

const drawIn = (fields = {}) => ({ mode: 'draw', drawAt: secondsFromNow(600), ...fields });

function lineOf(api, sale) {
  const path = `/admin/sales/${sale.id}/line`;
  const read = async (rest) => bodyOf(await api.admin('GET', path + rest));
  return {
    read,
    buyers: async (query) => (await read(`?${query}`)).places.map(({ buyerId }) => buyerId),
    remove: (buyerIds, reason = 'a bot') => api.admin('POST', `${path}/remove`, { buyerIds, reason }),
    proof: () =>
      eventually(async () => {
        const reply = await fetch(`${api.url}/seckill/sales/${sale.id}/draw`);
        expect(reply.status).toBe(200);
        return (await reply.text())
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line));
      }),
  };
}

it('takes a /24 or a /48 for one network', () => {
  const same = (a, b) => networkOf(a) === networkOf(b);
  expect([same('192.0.2.1', '::ffff:192.0.2.255'), same('2001:db8:1::1', '2001:db8:1:ffff::2')]).toEqual([true, true]);
  expect([same('192.0.2.1', '192.0.3.1'), same('2001:db8:1::1', '2001:db8:2::1')]).toEqual([false, false]);
  expect(networkOf('unknown')).toBeUndefined();
});

eachSetup(
  'the review of a draw',
  ({ start }) => {
    it('lists, counts and exports the entrants, and bars those who are removed', async () => {
      const engine = await start({ SPILLWAY_TRUSTED_PROXIES: '127.0.0.1' });
      const { api, url } = engine;
      const sale = await api.createSale(drawIn({ limitBy: ['phone'], items: [item(SKU), item('fan')] }));
      const line = lineOf({ ...api, url }, sale);
      const enter = (id, phone, from, skus = [SKU]) =>
        api
          .buyer(id, mintJwt(id, { phone }))
          .send('POST', '/seckill/line', { saleId: sale.id, skus }, { 'x-forwarded-for': from });
      bodyOf(await enter('=bot ', '1', '127.0.1.1'));
      bodyOf(await enter('bot-2', '2', '127.0.1.2'));
      bodyOf(await enter('gone', '3', '127.0.1.3'));
      bodyOf(await enter('张伟', '4', '127.0.2.1', ['fan', SKU]));
      await inLine(api, sale, 'gone').leave();

      const { byStatus, items, networks } = await line.read('/summary');
      expect(byStatus).toMatchObject({ ENTERED: 3, LEFT: 1, REMOVED: 0 });
      expect(items).toEqual([
        { sku: SKU, places: 3, firstChoice: 2, units: 3 },
        { sku: 'fan', places: 1, firstChoice: 1, units: 1 },
      ]);
      expect(networks).toEqual([{ network: expect.stringMatching(/^[0-9a-f]{16}$/), places: 2 }]);
      expect(await line.buyers(`network=${networks[0].network}&status=ENTERED`)).toEqual(['=bot ', 'bot-2']);
      expect(await line.buyers('sku=fan')).toEqual(['张伟']);
      expect(await line.buyers('buyerId=gone')).toEqual(['gone']);
      expect(await line.buyers(`cursor=${(await line.read('?limit=3')).next}`)).toEqual(['张伟']);
      expectProblem(await api.admin('GET', `/admin/sales/${sale.id}/line?cursor=AA`), 400, 'invalid_request');
      const rows = await engine.app.parts.database.read((db) => db.selectFrom('spillway_places').selectAll().execute());
      expect(JSON.stringify(rows)).not.toContain('127.0');

      expectProblem(await line.remove(['bot-2'], ' '), 400, 'invalid_request', { field: 'reason' });
      const listed = ['=bot ', 'bot-2', 'bot-2', 'gone', 'BOT-2'];
      const missed = { unmatched: ['BOT-2'], notWaiting: ['gone'] };
      expect(bodyOf(await line.remove(listed))).toEqual({ removed: 2, alreadyRemoved: 0, ...missed });
      expect(bodyOf(await line.remove(listed))).toEqual({ removed: 0, alreadyRemoved: 2, ...missed });
      const { activity } = bodyOf(await api.admin('GET', `/admin/activity?saleId=${sale.id}`));
      expect(activity.map(({ action }) => action)).toEqual(['sale.line.remove', 'sale.create']);
      expect(activity[0].changes).toContainEqual({ field: 'reason', to: 'a bot' });
      expect(activity[0].changes.find(({ field }) => field === 'buyerIds').to).toEqual(['=bot ', 'bot-2']);
      expect(await line.read('.csv?status=REMOVED')).toMatch(
        /buyerId,id,.*\r\n'=bot ',.*,REMOVED,.*,a bot\r\nbot-2,.*\r\n$/,
      );

      const bot = inLine(api, sale, 'bot-2');
      expect(bodyOf(await bot.leave())).toMatchObject({ status: 'REMOVED', receipt: { removed: true } });
      expect(await bot.place()).not.toHaveProperty('reason');
      expectProblem(await enter('bot-2', '9', '127.0.3.1'), 403, 'removed');
      expectProblem(await enter('another-account', '2', '127.0.3.1'), 403, 'removed');

      await reachDrawTime(engine, sale);
      expect((await line.proof())[0]).toMatchObject({ places: 1, removed: 2 });
      await inLine(api, sale, '张伟').served();
      expect((await line.read('?status=SERVED')).places).toMatchObject([{ buyerId: '张伟', rank: 1 }]);
      expect(await api.orders(sale)).toHaveLength(1);
      await api.cleanAudit(sale);
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);

eachSetup(
  "a line's times",
  ({ start }) => {
    it('close the entries before the draw, and then the line before the end', async () => {
      const engine = await start();
      const { api } = engine;
      const sale = await api.createSale(drawIn({ stock: 2, ordersPerMinute: 1, entriesCloseAt: secondsFromNow(300) }));
      const line = lineOf(api, sale);
      for (const id of buyerIdsOf(5)) await inLine(api, sale, id).join();
      await api.updateSale(sale, { entriesCloseAt: secondsFromNow(-30) });
      expectProblem(await inLine(api, sale).tryJoin(), 409, 'drawing');
      expect(await inLine(api, sale, 'buyer-0').join()).toMatchObject({ status: 'ENTERED' });
      const reopened = { ...sale.definition, entriesCloseAt: secondsFromNow(300) };
      expectProblem(await api.admin('PUT', `/admin/sales/${sale.id}`, reopened), 409, 'edit_refused');
      expect(bodyOf(await line.remove(['buyer-0'])).removed).toBe(1);

      await reachDrawTime(engine, sale);
      await eventually(async () => expect((await line.read('/summary')).byStatus).toMatchObject({ SERVED: 1, WON: 1 }));
      await api.updateSale(sale, { lineClosesAt: sale.definition.drawAt });
      const [loser] = await line.buyers('status=CLOSED');
      expectProblem(await inLine(api, sale).tryJoin(), 409, 'no_line');
      // The winner who still waits for an order keeps a unit. The other unit goes to whoever comes first.
      bodyOf(await api.admin('POST', `/admin/orders/${(await api.orders(sale))[0].id}/cancel`));
      await eventually(() => api.buyer(loser).order(sale));
      expect(await api.buyer().purchase(sale)).toMatchObject({ code: 'sold_out' });
      bodyOf(await line.remove(await line.buyers('status=WON')));
      await atRest(api, sale, 1);
      await api.cleanAudit(sale);
    });

    it('must fit the sale', async () => {
      const { api } = await start();
      const wrong = {
        entriesCloseAt: [
          [{ waitlist: true }, 9],
          [drawIn(), -99],
          [drawIn(), 700],
        ],
        lineClosesAt: [
          [{}, 9],
          [{ waitlist: true }, -99],
          [drawIn(), 500],
          [drawIn(), 9_999],
        ],
      };
      for (const [field, cases] of Object.entries(wrong)) {
        for (const [fields, seconds] of cases) {
          const definition = saleDefinition({ ...fields, [field]: secondsFromNow(seconds) });
          expectProblem(await api.admin('PUT', '/admin/sales/wrong', definition), 400, 'invalid_request', { field });
        }
      }
    });
  },
  { autostart: false },
);

eachSetup(
  'a removal',
  ({ start }) => {
    it('lets a waitlist move up, and no network is guessed behind a proxy that is not trusted', async () => {
      const { api } = await start();
      const { sale, orders, bob, cy } = await soldOut(api);
      await bob.send('POST', '/seckill/line', { saleId: sale.id, skus: [SKU] }, { 'x-forwarded-for': '127.0.1.1' });
      await cy.join();
      const line = lineOf(api, sale);
      bodyOf(await line.remove(['bob']));
      expect((await line.read('')).places).toMatchObject([
        { buyerId: 'bob', status: 'REMOVED', network: null },
        { buyerId: 'cy', position: 1, network: expect.any(String) },
      ]);
      await api.admin('POST', `/admin/orders/${orders[0].id}/cancel`);
      await cy.served();
      expectProblem(await bob.tryJoin(), 403, 'removed');
    });

    it('of 10,000 in 50,000, from a file, leaves none of them a win', { tags: 'slow' }, async () => {
      const engine = await start();
      const { api, url } = engine;
      const sale = await api.createSale(drawIn({ stock: 200 }));
      const buyerIds = buyerIdsOf(50_000);
      await enterAll(engine, sale, buyerIds);
      const bots = new Set(buyerIds.filter((_, index) => index % 5 === 0));
      const cwd = tempFolder();
      const rows = ['Note;Buyer ID', ...[...bots, 'nobody'].map((id) => `"seen; twice"; ${id}`)];
      writeFileSync(join(cwd, 'bots.csv'), `\ufeff${rows.join('\r\n')}\r\n;\r\n`);
      const env = { SPILLWAY_URL: url, SPILLWAY_ADMIN_KEY: ADMIN_KEY };
      const run = (words) => launch(['line', ...words.split(' ')], { cwd, env }).exited;
      expect(await run(`remove ${sale.id} --file bots.csv --reason bots`)).toMatchObject({
        code: 0,
        stdout: 'Removed 10000 places.\nThese ids match no place (1):\n  "nobody"\n',
      });
      await run(`export ${sale.id} --status removed -o removed.csv`);
      expect((await run(`remove ${sale.id} --file removed.csv --reason again`)).stdout).toBe(
        'Removed 0 places. Already removed: 10000.\n',
      );

      await reachDrawTime(engine, sale);
      expect((await lineOf({ ...api, url }, sale).proof())[0]).toMatchObject({ places: 40_000, removed: 10_000 });
      await atRest(api, sale, 0);
      const winners = (await api.orders(sale)).map(({ buyerId }) => buyerId);
      expect([winners.length, winners.filter((id) => bots.has(id))]).toEqual([200, []]);
    });
  },
  { autostart: false, only: ['embedded'] },
);
