// @module-tag slow
// Every page of the console on the narrowest phone, in both languages.
import { expect, it } from 'vitest';
import { inLine } from '../features/line/calls.ts';
import { bodyOf, item, SKU, secondsFromNow } from '../support/api.ts';
import { describeInBrowser, expectAccessible } from '../support/browser.ts';
import { startProxy } from '../support/proxy.ts';
import { startReceiver } from '../support/receiver.ts';
import { eachSetup } from '../support/setups.ts';
import { faultAt, field, fill, follow, press, sees, sharedConsole, touchPhone, visit } from './operators.ts';

/** Names that are the same in every language. */
const UNTRANSLATED = /^(Webhook|English|SKU|)$/;
const WIDER_THAN_ITS_BOX = `[document.documentElement, ...document.querySelectorAll('.table, dd')]
  .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className || box.tagName)`;

describeInBrowser("the console's screens", (openPage) => {
  const { api, open, engine } = sharedConsole(openPage);

  it('fit a phone, and are whole in English and in Chinese', async () => {
    const receiver = await startReceiver();
    await receiver.register(api);
    const items = [item(SKU, { price: 123_456_789, stock: 5_000 })];
    const sale = await api.createSale({ currency: 'IDR', limitPerBuyer: 100, items });
    const order = await api.buyer('ann').order(sale, { quantity: 100 });
    for (const paymentId of ['first', 'second'])
      await api.admin('POST', `/admin/orders/${order.id}/pay`, { paymentId });
    bodyOf(await api.admin('POST', '/admin/blocks', { buyers: ['ann'] }));
    bodyOf(await api.admin('POST', '/admin/keys', { name: 'till', scope: 'orders' }), 201);
    const routes = ['sales', `sales/${sale.id}`, 'new-sale', 'orders?q=ann', `orders/${order.id}`, 'blocks'];
    routes.push('settings', 'webhooks', `webhooks/${receiver.id}`, 'keys', 'system');
    const draw = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600) });
    for (const buyerId of ['bob', 'cy']) await inLine(api, draw, buyerId).join();
    routes.push(`sales/${draw.id}/line`, 'activity');

    const page = await open('system', { ...touchPhone(320), at: `${engine().url}/console/` });
    for (const language of ['en-GB', 'zh-CN']) {
      await page.locator(`html[lang="${language}"] nav`).waitFor();
      for (const route of routes) {
        await page.evaluate(`document.querySelector('main').dataset.left = ''`);
        await visit(page, route);
        await page.locator('main:not([data-left]) .card').first().waitFor();
        await expect.poll(() => page.getByText(/Loading…|加载中…/).count()).toBe(0);
        expect(await page.evaluate(WIDER_THAN_ITS_BOX), route).toEqual([]);
        if (language === 'en-GB') {
          await expectAccessible(page);
          continue;
        }
        const texts = await page
          .locator('nav a, h2, th, dt, label, button, .button, .badge, .notice')
          .allTextContents();
        expect(texts.filter((text) => !/\p{Script=Han}/u.test(text) && !UNTRANSLATED.test(text))).toEqual([]);
      }
      await expect.poll(() => page.locator('.alerts').innerText()).toBe('');
      if (language === 'en-GB') await follow(page, '中文');
    }
  });

  it("name zones and faults in people's words", async () => {
    const sale = await api.createSale();
    await api.buyer().order(sale);
    const page = await open(`sales/${sale.id}/edit`, { timezoneId: 'Asia/Calcutta' });
    expect(await field(page, 'Time zone').inputValue()).toBe('Asia/Kolkata');
    await field(page, 'Time zone').selectOption('Europe/Kyiv');
    await fill(page, { Stock: '0' });
    await press(page, 'Save changes');
    await faultAt(page, 'Stock', 'cannot be less than the units that are taken: 1');
    expect(await page.locator('main').innerText()).not.toContain('items[0]');
  });

  eachSetup(
    'with Redis',
    ({ start, env }) => {
      it('say when Redis is down, and when it is back', async () => {
        const redis = await startProxy(env.SPILLWAY_REDIS_URL as string);
        const { url } = await start({ SPILLWAY_REDIS_URL: redis.url });
        const page = await open('sales', { at: `${url}/console` });
        redis.cut();
        await sees(page, 'Redis is not answering');
        redis.heal();
        await page.getByText('Redis is not answering').waitFor({ state: 'detached' });
      });
    },
    { only: ['redis+postgres'], autostart: false },
  );
});
