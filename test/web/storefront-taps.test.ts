// @module-tag slow
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { item, secondsFromNow } from '../support/api.ts';
import { expectAccessible, PHONES } from '../support/browser.ts';
import {
  button,
  buttonBoxes,
  comeBack,
  describeForBuyers,
  dockSays,
  fingerOn,
  purchasesOf,
  THREE_ITEMS,
  told,
} from './buyers.ts';

const CHECKOUT = { checkoutUrl: 'https://shop.example/pay/{orderId}' };
const SEEDS = process.env.TAPS_SEED ? [Number(process.env.TAPS_SEED)] : [1, 2, 3];
const wait = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

describeForBuyers('the storefront under a hurried thumb', ({ api, engine, visit }) => {
  it('moves nothing and orders once for repeated taps, until the buyer asks for more', async () => {
    const sale = await api.createSale({ items: THREE_ITEMS, limitPerBuyer: 2, ...CHECKOUT });
    const page = await visit(sale, 'ann', { viewport: PHONES.short });
    const sent = purchasesOf(page);
    const tap = await fingerOn(button(page, 'Buy now: Gold'));
    const boxes = await buttonBoxes(page);
    for (const gapMs of [0, 150, 400, 1_000]) await wait(gapMs).then(tap);
    await dockSays(page, /Reserved for you.*Gold × 1/);
    await tap();
    expect(await buttonBoxes(page)).toEqual(boxes);
    expect([sent.length, page.url()]).toEqual([1, `${engine.url}/sale/${sale.id}`]);
    await expectAccessible(page);

    await button(page, 'Order more: Gold').tap();
    await button(page, 'Buy now: Gold').tap();
    await expect.poll(() => api.orders(sale)).toMatchObject([{ sku: 'gold' }, { sku: 'gold' }]);
  });

  it('does not join the waitlist with taps that were meant to buy', async () => {
    const sale = await api.createSale({ items: [item('red', { stock: 1 })], waitlist: true });
    const page = await visit(sale, 'ann', { viewport: PHONES.narrow });
    const tap = await fingerOn(button(page, 'Buy now'));
    await page.route('**/seckill', (route) =>
      api
        .buyer()
        .order(sale, { sku: 'red' })
        .then(() => route.continue()),
    );
    let joins = 0;
    page.on('request', (request) => request.method() === 'POST' && request.url().endsWith('/line') && joins++);
    // However slow the machine is, these taps count as one run.
    await page.evaluate(() => Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 }));
    await tap();
    await button(page, 'Join the waitlist').waitFor();
    await tap();
    await told(page, 'sold out just before');
    expect(joins).toBe(0);
  });

  it('keeps time although the first call for it is slow, and buys with the tap after an early refusal', async () => {
    const sale = await api.createSale({ startsAt: secondsFromNow(600) });
    const page = await visit(sale, 'ann', {
      viewport: PHONES.large,
      async prepare(page) {
        await page.clock.setSystemTime(Date.now() + 300_000);
        await page.route('**/seckill/time', () => {});
        // A cache's old copy, which says nothing true about the time.
        await page.route(`**/seckill/sales/${sale.id}`, async (route) => {
          const json = { ...(await api.get(`/seckill/sales/${sale.id}`)).body, serverTime: secondsFromNow(-3_600) };
          await route.fulfill({ json });
        });
      },
    });
    await page
      .getByRole('timer')
      .filter({ hasText: /00 hours 0[7-9] min/ })
      .waitFor();

    // The page believes that the sale is open, and the engine does not.
    await page.route(`**/seckill/sales/${sale.id}`, async (route) => {
      const json = { ...(await api.get(`/seckill/sales/${sale.id}`)).body, startsAt: secondsFromNow(-60) };
      await route.fulfill({ json });
    });
    await comeBack(page);
    const tap = await fingerOn(button(page, 'Buy now'));
    await page.evaluate(() => Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 }));
    await tap();
    await told(page, 'hasn’t opened yet');
    await api.updateSale(sale, { startsAt: secondsFromNow(-1) });
    await tap();
    await dockSays(page, 'Reserved for you');
  });

  it.for(SEEDS)('ends with one order for random taps through a troubled opening (TAPS_SEED=%i)', async (seed) => {
    const dice = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 2_000 });
    const [forTaps, forCalls] = [dice.slice(0, 1_000), dice.slice(1_000)];
    const chosen = THREE_ITEMS[seed % 3];
    const sale = await api.createSale({
      items: THREE_ITEMS,
      limitPerBuyer: 2,
      startsAt: secondsFromNow(600),
      ...CHECKOUT,
    });
    const page = await visit(sale, 'ann', { viewport: Object.values(PHONES)[seed % 4] });
    const tap = await fingerOn(button(page, `Not open yet: ${chosen.title}`));
    const boxes = await buttonBoxes(page);
    await api.updateSale(sale, { startsAt: secondsFromNow(2) });

    let calm = false;
    await page.route(/\/seckill/, async (route) => {
      const fate = calm ? 999 : (forCalls.pop() ?? 999);
      await wait(calm ? 0 : fate % 400);
      if (fate < 120) return route.fulfill({ status: 502, body: 'Bad Gateway' }).catch(() => {});
      // The engine acts, and its answer is lost.
      if (fate < 300) await route.fetch().catch(() => {});
      await (fate < 360 ? route.abort() : route.continue()).catch(() => {});
    });
    for (let taps = 0, after = 0; after < 5; taps++) {
      calm = taps > 25;
      if ((await button(page, 'Not open yet').count()) > 0) await comeBack(page);
      await tap();
      const die = forTaps.pop() ?? 0;
      await wait(die > 900 ? die : 30 + (die % 300));
      expect(await buttonBoxes(page)).toEqual(boxes);
      after += await page.locator('.card').count();
    }

    calm = true;
    await button(page, `Reserved: ${chosen.title}`).waitFor();
    const orders = await api.orders(sale);
    expect(orders).toMatchObject([{ sku: chosen.sku, quantity: 1, status: 'UNPAID' }]);
    expect(await page.locator('.reference code').allTextContents()).toEqual([orders[0].id]);
    expect(page.url()).toBe(`${engine.url}/sale/${sale.id}`);
  });
});
