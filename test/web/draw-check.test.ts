// @module-tag slow
import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { enterBefore, pastDrawAt } from '../features/draw/beacon-draws.ts';
import { reachDrawTime } from '../features/draw/draw-time.ts';
import { proofFor, toRows, toText } from '../features/draw/second-opinion.ts';
import { startRelay } from '../features/draw/test-chain.ts';
import { inLine, NO_SCHEDULER } from '../features/line/calls.ts';
import { mintJwt, SKU, secondsFromNow } from '../support/api.ts';
import { DESKTOP, describeInBrowser, expectAccessible, PHONES } from '../support/browser.ts';
import { eachSetup } from '../support/setups.ts';
import { button, comeBack, heading } from './buyers.ts';

const proofAt = async (url, sale) => toRows(await (await fetch(`${url}/seckill/sales/${sale.id}/draw`)).text());
const verdictOf = (page) => page.locator('.draw-check').textContent();
const check = (page, name = 'Check the draw') => button(page, name).press('Enter');
const falsify = (page, rows) => page.route('**/draw', (route) => route.fulfill({ body: toText(rows) }), { times: 1 });

async function saved(page, name) {
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name }).click();
  return JSON.parse(readFileSync(await (await download).path(), 'utf8'));
}

describeInBrowser('checking a draw in the page', (openPage) => {
  const suite = ({ start }) => {
    it("gives the entrant's rank, catches a falsified proof, and tries again after a lost download", async () => {
      const engine = await start();
      const { api, url } = engine;
      const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600), stock: 1 });
      const [ann, ...others] = ['ann', 'bob', 'cy'].map((id) => inLine(api, sale, id));
      await Promise.all([ann, ...others].map((entrant) => entrant.join()));
      const page = await openPage({ viewport: PHONES.tiny });
      const scripts = [];
      page.on('request', (request) => request.url().endsWith('draw-check.js') && scripts.push(request));
      await page.goto(`${url}/sale/${sale.id}#jwt=${ann.jwt}`);
      const { ticket } = await saved(page, 'Download receipt');
      await reachDrawTime(engine, sale);
      await button(page, 'Check the draw').waitFor();
      expect(scripts).toEqual([]);

      for (const lost of ['**/draw-check.js', '**/draw']) {
        await page.route(lost, (route) => route.fulfill({ status: 404 }), { times: 1 });
        const asked = page.waitForResponse(lost);
        await check(page);
        await asked;
        await page.getByText('nothing was checked').waitFor();
      }
      const [top, ...list] = await proofAt(url, sale);
      const held = page.waitForRequest('**/draw');
      let release = () => {};
      const released = new Promise((resolve) => (release = resolve));
      await page.route('**/draw', (route) => released.then(() => route.continue()), { times: 1 });
      await check(page);
      await held;
      await page.getByRole('progressbar').waitFor();
      release();
      await heading(page, 'The draw adds up').waitFor();
      const { rank } = list.find((place) => place.ticket === ticket);
      expect(await verdictOf(page)).toMatch(new RegExp(`number ${rank} of 3.*just as you made it.*It knew the seed`));
      await expectAccessible(page);

      await falsify(page, [top, ...list.map((place) => ({ ...place, won: place.rank === 3 ? SKU : null }))]);
      await check(page);
      await page.getByText('winners aren’t the ones that the draw gives').waitFor();
      // This one agrees with itself. Only the receipt shows what is wrong.
      await falsify(
        page,
        proofFor(
          top,
          list.filter((place) => place.ticket !== ticket),
        ),
      );
      await check(page);
      await page.getByText('Your entry isn’t in the list').waitFor();
      await button(page, '中文').click();
      await heading(page, '抽签结果核验不一致').waitFor();
    });

    it("keeps the head that it saw first, and names a chain that is the shop's own, in the buy button too", async () => {
      const relay = await startRelay(() => undefined);
      onTestFinished(relay.stop);
      const first = await start({ ...NO_SCHEDULER, ...relay.env });
      const drawAt = pastDrawAt();
      const times = { startsAt: new Date(drawAt - 60_000).toJSON(), drawAt: new Date(drawAt).toJSON() };
      const sale = await first.api.createSale({ mode: 'draw', beacon: 'drand', stock: 1, ...times });
      await enterBefore(first.app.parts.database, sale.id, drawAt, ['ann', 'bob', 'cy'], [SKU]);
      await first.stop();
      const { url } = await start(relay.env);

      const page = await openPage({ viewport: DESKTOP });
      const element = `<spillway-buy sale="${sale.id}" jwt="${mintJwt('ann')}"></spillway-buy>`;
      const body = `<!doctype html><html lang="en"><script src="/assets/buy-button.js" defer></script>${element}`;
      await page.route('**/shop', (route) => route.fulfill({ contentType: 'text/html; charset=utf-8', body }));
      await page.goto(`${url}/shop`);
      const head = await saved(page, 'Download signed list summary');
      expect(head).toMatchObject({ saleId: sale.id, places: 3 });

      const lie = async (route) => {
        const json = await (await route.fetch()).json();
        await route.fulfill({ json: { ...json, draw: { ...json.draw, head: { ...head, places: 4 } } } });
      };
      await page.route(`**/seckill/sales/${sale.id}`, lie, { times: 1 });
      await Promise.all([page.waitForResponse(`**/seckill/sales/${sale.id}`), page.reload()]);
      expect(await saved(page, 'Download signed list summary')).toEqual(head);

      relay.comeBack();
      await comeBack(page);
      await check(page);
      await heading(page, 'its random source is the shop’s own choice').waitFor();
      expect(await verdictOf(page)).toMatch(/You drew number \d of 3.*Whoever runs that source.*spillway-draw-2/);
      expect(await verdictOf(page)).not.toContain('Nobody could steer');

      const [top, ...list] = await proofAt(url, sale);
      await falsify(page, proofFor({ ...top, stock: [{ sku: SKU, units: 2 }] }, list));
      await check(page);
      await page.getByText('changed after the shop had signed it as final').waitFor();
    });
  };
  eachSetup('engine', suite, { only: ['embedded'], autostart: false, freshStores: true });
});
