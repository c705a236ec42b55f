// @module-tag slow
import { expect, it } from 'vitest';
import { reachDrawTime } from '../features/draw/draw-time.ts';
import { inLine, restock } from '../features/line/calls.ts';
import { item, mintJwt, secondsFromNow } from '../support/api.ts';
import { expectAccessible, PHONES } from '../support/browser.ts';
import {
  button,
  comeBack,
  describeForBuyers,
  dockSays,
  heading,
  liftFinger,
  purchasesOf,
  THREE_ITEMS,
  told,
} from './buyers.ts';

const DRAW = () => ({ mode: 'draw', drawAt: secondsFromNow(600) });

describeForBuyers('what the storefront tells a buyer', ({ api, engine, openPage, visit }) => {
  const LOGIN = () => ({ loginUrl: `${engine.url}/healthz?back={returnUrl}` });

  it('warns of a login that will expire before the opening, and notices when it does', async () => {
    const sale = await api.createSale({ startsAt: secondsFromNow(600), ...LOGIN() });
    const claims = { exp: Math.floor(Date.now() / 1_000) + 300 };
    const page = await visit(sale, 42, { viewport: PHONES.tiny, claims });
    await told(page, 'will expire too early');
    expect(await page.locator('.who').textContent()).toBe('42');
    await expectAccessible(page);
    await page.route('**/seckill/**', (route) => route.abort());
    await page.clock.setSystemTime(Date.now() + 301_000);
    await told(page, 'sign-in has expired');
    await button(page.locator('.dock'), 'Sign in').tap();
    await page.waitForURL('**/healthz?*');
  });

  it('goes on with a purchase after the sign-in that interrupted it', async () => {
    const sale = await api.createSale(LOGIN());
    const page = await visit(sale, 'ann', { viewport: PHONES.narrow });
    await page.route(
      '**/seckill',
      (route) =>
        route.continue({
          headers: { ...route.request().headers(), authorization: `Bearer ${mintJwt('ann', { exp: 1 })}` },
        }),
      { times: 1 },
    );
    await button(page, 'Buy now').tap();
    await button(page.locator('.dock'), 'Sign in').tap();
    await page.waitForURL('**/healthz?*');
    // A return address that the shop has not listed gets nothing.
    await page.goto(`${engine.url}/sale/${sale.id}/signed-in?returnUrl=${engine.url}/healthz#jwt=${mintJwt('ann')}`);
    await dockSays(page, 'Reserved for you');
    expect(page.url()).toBe(`${engine.url}/sale/${sale.id}`);
  });

  it('asks before a purchase that costs a turn in line, and says so afterwards', async () => {
    const sale = await api.createSale({ waitlist: true, items: [item('red', { stock: 0 }), THREE_ITEMS[1]] });
    await inLine(api, sale, 'ann').join({ skus: ['red'] });
    const page = await visit(sale, 'ann', { viewport: PHONES.short });
    await dockSays(page, 'on the waitlist');
    await button(page, 'Buy now: Gold').tap();
    await told(page, 'turn in line would be skipped');
    expect(await api.orders(sale)).toEqual([]);
    await button(page, 'Buy anyway').tap();
    await dockSays(page, /Reserved for you.*will be skipped/);
    await heading(page, 'Your turn will be skipped').waitFor();
    await api.admin('POST', `/admin/orders/${(await api.orders(sale))[0].id}/cancel`);
    await dockSays(page, 'on the waitlist');
  });

  it('warns before the last lapse, and then gives the true reason', async () => {
    const sale = await api.createSale();
    const ann = api.buyer('ann');
    await api.admin('POST', `/admin/orders/${(await ann.order(sale)).id}/cancel`);
    for (const _ of [1, 2]) await ann.send('POST', `/seckill/orders/${(await ann.order(sale)).id}/cancel`);
    const page = await visit(sale, 'ann', { viewport: PHONES.large });
    await button(page, 'Buy now').tap();
    await dockSays(page, 'you can’t order again');
    await button(page, 'Cancel order').tap();
    expect(await page.getByRole('alert').textContent()).toContain('won’t be able to order again');
    await button(page, 'Yes, cancel').tap();
    await told(page, 'too many of your orders were cancelled');
    expect(await button(page, 'Unavailable').isDisabled()).toBe(true);
  });

  it('takes a message back when stock returns, or when a join turns out to have worked', async () => {
    const sale = await api.createSale({ stock: 1, waitlist: true });
    const page = await visit(sale, 'ann', { viewport: PHONES.narrow });
    await page.route('**/seckill', (route) =>
      api
        .buyer()
        .order(sale)
        .then(() => route.continue()),
    );
    await button(page, 'Buy now').tap();
    await button(page, 'Join the waitlist').waitFor();
    await told(page, 'sold out just before');
    const shows = (name: string) =>
      expect.poll(() => comeBack(page).then(() => button(page, name).count()), { interval: 300 }).toBe(1);
    await restock(api, sale, 2);
    await shows('Buy now');
    expect(await page.locator('body').textContent()).not.toContain('sold out just before');

    await restock(api, sale, 1);
    await shows('Join the waitlist');
    await page.route('**/seckill/line', (route) => route.fetch().then(() => route.abort()));
    await liftFinger(page);
    await button(page, 'Join the waitlist').tap();
    await dockSays(page, 'on the waitlist');
    expect(await page.locator('body').textContent()).not.toContain('couldn’t confirm');
  });

  it('says when orders or tokens cannot be loaded, until they can', async () => {
    const failing = new Set(['orders', 'token']);
    const page = await visit(await api.createSale(), 'ann', {
      viewport: PHONES.tiny,
      prepare: (page) =>
        page.route(/seckill\/(orders|token)/, (route) =>
          failing.has(new URL(route.request().url()).pathname.split('/')[2])
            ? route.fulfill({ status: 502, body: 'Bad Gateway' })
            : route.continue(),
        ),
    });
    await told(page, 'can’t load your orders');
    failing.delete('orders');
    await button(page, 'Try now').tap();
    await told(page, 'can’t take your order');
    failing.clear();
    await dockSays(page, 'You’re signed in');
    await button(page, 'Buy now').waitFor();
  });

  it("names a paced win, and tells a draw's loser what happened after the end, with the papers", async () => {
    const items = [item('red', { title: 'Red', stock: 2 })];
    const sale = await api.createSale({ ...DRAW(), items, ordersPerMinute: 1 });
    const entrants = ['ann', 'bob', 'cy'].map((id) => inLine(api, sale, id));
    for (const entrant of entrants) await entrant.join({ skus: ['red'] });
    await reachDrawTime(engine, sale, { ends: true });
    const statuses = () => Promise.all(entrants.map(async (entrant) => (await entrant.place()).status));
    await expect.poll(async () => (await statuses()).sort()).toEqual(['CLOSED', 'SERVED', 'WON']);
    const known = await statuses();
    const page = await openPage({ viewport: PHONES.short, hasTouch: true });
    for (const [status, text] of [
      ['WON', /You won.*Red × 1/],
      ['CLOSED', 'your entry didn’t win'],
      ['SERVED', 'successful'],
    ]) {
      await page.goto(`${engine.url}/sale/${sale.id}#jwt=${entrants[known.indexOf(status)].jwt}`);
      await dockSays(page, text);
      await expect
        .poll(() => page.locator('.papers a').allTextContents())
        .toEqual(['Download receipt', 'Download draw proof']);
    }
  });

  it('says that a draw was called off, and that choices were never sent', async () => {
    const sale = await api.createSale({ ...DRAW(), items: THREE_ITEMS });
    await inLine(api, sale, 'bob').join({ skus: ['red'] });
    const page = await visit(sale, 'ann', { viewport: PHONES.large, colorScheme: 'dark' });
    await button(page, 'Add to my choices: Gold').tap();
    await dockSays(page, /Not sent yet.*Gold/);
    await expectAccessible(page);
    await page.goto(`${engine.url}/sale/${sale.id}#jwt=${mintJwt('bob')}`);
    await dockSays(page, 'in the draw');
    await api.admin('POST', `/admin/sales/${sale.id}/end`);
    await dockSays(page, 'called off');
    await page.getByRole('link', { name: 'Download receipt' }).waitFor();
    await page.goto(`${engine.url}/sale/${sale.id}#jwt=${mintJwt('ann')}`);
    await told(page, 'before your choices were sent');
  });

  it("shows a waitlist's order far down the page, and in the tab's title", async () => {
    const items = Array.from({ length: 40 }, (_, index) => item(`sku-${index}`, { title: `No. ${index}`, stock: 0 }));
    const sale = await api.createSale({ items, waitlist: true });
    await inLine(api, sale, 'ann').join({ skus: ['sku-0'] });
    const page = await visit(sale, 'ann', { viewport: PHONES.narrow });
    await dockSays(page, 'on the waitlist');
    await button(page, 'Show more').tap();
    await heading(page, 'No. 30').scrollIntoViewIfNeeded();
    const before = await heading(page, 'No. 30').boundingBox();
    await api.updateSale(sale, { items: items.with(0, { ...items[0], stock: 1 }) });
    await dockSays(page, /It’s your turn.*No\. 0 × 1/);
    const { y, height } = await page.locator('.dock').boundingBox();
    expect(y + height).toBe(PHONES.narrow.height);
    expect(await heading(page, 'No. 30').boundingBox()).toEqual(before);
    expect(await page.title()).toBe('It’s your turn · Lantern drop');
  });

  it('lets a purchase made offline be stopped, and gives it up by itself after minutes', async () => {
    const sale = await api.createSale();
    const page = await visit(sale, 'ann', { viewport: PHONES.short, prepare: (page) => page.clock.install() });
    const sent = purchasesOf(page);
    const network = (up: boolean) => page.context().setOffline(!up);
    await button(page, 'Buy now').waitFor();
    await network(false);
    await button(page, 'Buy now').tap();
    await button(page, 'Stop').tap();
    await told(page, 'Stopped');
    await network(true);
    await button(page, 'Buy now').waitFor();

    await network(false);
    await button(page, 'Buy now').tap();
    await button(page, 'Stop').waitFor();
    await page.clock.fastForward('07:00');
    await told(page, 'have stopped trying');
    await network(true);
    await page.reload();
    await dockSays(page, 'You’re signed in');
    expect(await api.orders(sale)).toEqual([]);
    expect(new Set(sent.map(({ token }) => token)).size).toBe(1);
  });

  it('keeps the language and the login in a new tab, and opens with a slash at the end', async () => {
    const sale = await api.createSale({ endsAt: secondsFromNow(400 * 86_400) });
    const page = await openPage({ viewport: PHONES.tiny, hasTouch: true });
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    await page.goto(`${engine.url}/sale/${sale.id}`);
    await page.getByRole('timer').filter({ hasText: '399 days' }).waitFor();
    expect(await overflow()).toBe(0);
    await page.goto(`${engine.url}/sale/${sale.id}/?lang=zh#jwt=${mintJwt('ann')}`);
    await button(page, '立即抢购').tap();
    await dockSays(page, '抢购成功');

    const tab = await page.context().newPage();
    await tab.goto(`${engine.url}/sale/${sale.id}`);
    await dockSays(tab, '抢购成功');
    await button(tab, '退出登录').tap();
    await button(page, '登录后抢购').waitFor();
  });
});
