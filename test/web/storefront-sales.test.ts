// @module-tag slow
import { expect, it } from 'vitest';
import { entrant, roomSale, setPace, startNow } from '../features/room/calls.ts';
import { item, mintJwt, secondsFromNow } from '../support/api.ts';
import { expectAccessible, PHONES } from '../support/browser.ts';
import {
  button,
  buttonBoxes,
  comeBack,
  describeForBuyers,
  dockSays,
  FESTIVAL,
  fingerOn,
  heading,
  liftFinger,
  purchasesOf,
  told,
} from './buyers.ts';

describeForBuyers('the storefront in other kinds of sale', ({ api, engine, visit }) => {
  it('shows slots as tabs, opens one by the clock, and confirms an order that needs no payment', async () => {
    const slot = (id, from, to) => ({ id, title: id, startsAt: secondsFromNow(from), endsAt: secondsFromNow(to) });
    const slots = [slot('Evening', 1_800, 3_000), slot('Morning', -50, -10), slot('Noon', -10, 1_200)];
    const items = slots.map(({ id }) => item(id, { title: `${id} tea`, slot: id, originalPrice: 19_900 }));
    const sale = await api.createSale({ slots, items, requirePayment: false });
    const page = await visit(sale, 'ann', { viewport: PHONES.tiny });
    await button(page, 'Buy now: Noon tea').waitFor();
    expect(await page.getByRole('tab').allTextContents()).toEqual([
      expect.stringMatching(/^Morning.*Ended$/),
      expect.stringMatching(/^Noon.*On sale nowEnds in \d\d:\d\d$/),
      expect.stringMatching(/^Evening.*Coming soonOpens in \d\d:\d\d$/),
    ]);
    expect(await page.locator('.price s').textContent()).toBe('Usual price CN¥199.00');
    expect(await page.locator('.terms').textContent()).not.toContain('to pay');
    await expectAccessible(page);

    await page.getByRole('tab', { name: 'Evening' }).tap();
    await api.updateSale(sale, { slots: [slot('Evening', 4, 3_000), ...slots.slice(1)] });
    await page.reload();
    const tap = await fingerOn(button(page, 'Evening tea'));
    const boxes = await buttonBoxes(page);
    await button(page, 'Buy now: Evening tea').waitFor();
    await tap();
    await dockSays(page, /Confirmed.*Evening tea × 1/);
    expect(await buttonBoxes(page)).toEqual(boxes);
    expect(await page.locator('.card').textContent()).not.toContain('left to pay');
  });

  it('keeps a place in the room through a reload, a second tab and a new JWT, and tells of the turn', async () => {
    const sale = await roomSale(api, 1, { stock: 3, waitlist: true });
    await startNow(api, sale);
    for (let count = 0; count < 8; count++) await entrant(api, sale);
    const ranks = [];
    const calls = [];
    const page = await visit(sale, 'ann', {
      viewport: PHONES.tiny,
      async prepare(page) {
        page.context().on('response', async (response) => {
          calls.push(response.url());
          if (response.url().endsWith('/seckill/room')) ranks.push((await response.json()).rank);
        });
      },
    });
    await dockSays(page, /in the queue[1-8] ahead · ~\d+ min/);
    expect(await page.locator('.room').textContent()).toMatch(/Left3It may sell out before your turn/);
    const boxes = await buttonBoxes(page);
    expect(await button(page, 'Not your turn yet').isDisabled()).toBe(true);
    await expectAccessible(page);

    const second = await page.context().newPage();
    await second.goto(`${engine.url}/sale/${sale.id}#jwt=${mintJwt('ann', { iat: 1 })}`);
    await dockSays(second, 'in the queue');
    await second.close();
    await api.updateSale(sale, { items: [{ ...sale.definition.items[0], stock: 0 }] });
    await comeBack(page);
    await heading(page, 'Sold out').waitFor();
    expect(await buttonBoxes(page)).toEqual(boxes);
    await button(page, 'Join the waitlist').tap();
    await told(page, 'when your turn comes');
    expect(calls.filter((url) => /\/seckill(\/token|\/line)?$/.test(url))).toEqual([]);

    // Stock that returns makes the join needless, and the page says so at the turn.
    await api.updateSale(sale, { items: [{ ...sale.definition.items[0], stock: 3 }] });
    await setPace(api, sale, 6_000);
    await page.reload();
    await heading(page, 'It’s your turn').waitFor();
    await told(page, 'back in stock');
    expect(await page.title()).toBe('It’s your turn · Lantern drop');
    expect([ranks.length > 3, new Set(ranks).size]).toEqual([true, 1]);
    await expectAccessible(page);
    await button(page, 'Buy now').tap();
    await dockSays(page, 'Reserved for you');
  });

  it('explains an add-on, names the line that a pool refuses, buys a basket once, and reduces it', async () => {
    const sale = await api.createSale({ ...FESTIVAL, limitBy: ['phone'] });
    const page = await visit(sale, 'ann', { viewport: PHONES.tiny, claims: { phone: 555 } });
    const sent = purchasesOf(page);
    const dock = page.locator('.dock');
    await button(page, 'Add to basket: Child').tap();
    await dockSays(page, 'To buy Child, also add Adult.');
    expect(await button(dock, 'Buy now').isDisabled()).toBe(true);
    await button(page, 'Add to basket: Adult').tap();
    for (const index of [0, 1]) await button(page, 'One more').nth(index).tap();
    await page.reload();
    await dockSays(page, /CN¥240.00Child × 2, Adult × 2/);
    await expectAccessible(page);
    await button(dock, 'Buy now').tap();
    await told(page, 'Nothing was ordered. There isn’t enough of Adult left');

    await button(page, 'One fewer').nth(1).tap();
    await liftFinger(page);
    const tap = await fingerOn(button(dock, 'Buy now'));
    const boxes = await buttonBoxes(page);
    await page.evaluate(() => Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 1e12 }));
    await tap();
    await dockSays(page, /Reserved for you.*Child × 1, Adult × 2/);
    await tap();
    expect(await buttonBoxes(page)).toEqual(boxes);
    expect(await page.locator('.card .total').textContent()).toBe('Total CN¥210.00');
    expect([sent.length, await page.locator('.basket').count()]).toEqual([2, 0]);
    expect(await api.orders(sale)).toMatchObject([{ quantity: 3, amount: 21_000 }]);

    await button(page, 'Order less').tap();
    for (const _ of [1, 2]) await button(page, 'One fewer: Adult').tap();
    await page.getByRole('alert').getByText('To keep Child, also keep Adult.').waitFor();
    expect(await button(page, 'Reduce to').isDisabled()).toBe(true);
    await button(page, 'One more: Adult').tap();
    await expectAccessible(page);
    await button(page, 'Reduce to CN¥120.00').tap();
    await dockSays(page, /Child × 1, Adult × 1/);
    expect(await api.orders(sale)).toMatchObject([{ quantity: 2, amount: 12_000, status: 'UNPAID' }]);

    await page.goto(`${engine.url}/sale/${sale.id}#jwt=${mintJwt('bob')}`);
    await told(page, 'needs a detail that your account lacks');
  });
});
