// @module-tag slow
import { expect, it } from 'vitest';
import { item, mintJwt, SKU, secondsFromNow } from '../support/api.ts';
import {
  button,
  comeBack,
  describeForBuyers,
  hasFocus,
  heading,
  liftFinger,
  pay,
  purchasesOf,
  told,
} from './buyers.ts';

describeForBuyers('the storefront', ({ api, engine, openPage, visit }) => {
  it('sells once for a double click, links the checkout, and hears of the payment by push', async () => {
    const sale = await api.createSale({ limitPerBuyer: 5, checkoutUrl: 'https://shop.example/pay/{orderId}' });
    const page = await visit(sale, 'ann');
    const sent = purchasesOf(page);
    await button(page, 'One more').click();
    await button(page, 'Buy now').dblclick();
    await heading(page, 'Reserved for you').waitFor();
    expect(await hasFocus(heading(page, 'Reserved for you'))).toBe(true);
    expect(page.url()).toBe(`${engine.url}/sale/${sale.id}`);
    expect(await page.evaluate(() => document.cookie)).toBe('');

    const [order] = await api.orders(sale);
    expect(order).toMatchObject({ buyerId: 'ann', quantity: 2, channel: 'storefront' });
    expect(await page.getByRole('link', { name: 'Go to checkout' }).getAttribute('href')).toBe(order.checkoutUrl);
    expect(await page.locator('.card').textContent()).toMatch(/CN¥198\.00.*Time left to pay (15:00|1[2-4]:\d\d)/);
    expect(await page.getByRole('status').textContent()).not.toMatch(/\d/);

    await page.route('**/seckill/orders?*', (route) => route.abort());
    await pay(api, order.id);
    await heading(page, 'Paid').waitFor();
    expect(sent).toHaveLength(1);
  });

  it('keeps the button disabled until there is a token, and renews it unless the tab is hidden', async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    let tokens = 0;
    const page = await visit(await api.createSale(), 'ann', {
      async prepare(page) {
        await page.clock.install();
        await page.route('**/seckill/token', async (route) => {
          tokens++;
          await held;
          await route.continue();
        });
      },
    });
    expect(await button(page, 'Getting ready').isDisabled()).toBe(true);
    release();
    await button(page, 'Buy now').waitFor();
    const first = tokens;
    await page.clock.fastForward('04:00');
    await expect.poll(() => tokens).toBeGreaterThan(first);

    const calls = await page.evaluateHandle(() => {
      const urls: string[] = [];
      const { fetch } = window;
      Object.defineProperty(document, 'hidden', { value: true, configurable: true });
      window.fetch = (url, init) => (urls.push(String(url)) ? fetch(url, init) : Promise.reject());
      return urls;
    });
    await page.clock.fastForward('04:00');
    expect((await calls.jsonValue()).filter((url) => !url.includes('/time'))).toEqual([]);
    await page.evaluate(() => Object.defineProperty(document, 'hidden', { value: false }));
    await comeBack(page);
    await expect.poll(() => calls.jsonValue()).toContain(`${engine.url}/seckill/token`);
  });

  it('says so when somebody else was quicker, and keeps the focus', async () => {
    const sale = await api.createSale({ stock: 1 });
    const page = await visit(sale, 'ann');
    await page.route('**/seckill', async (route) => {
      await api.buyer().order(sale);
      await route.continue();
    });
    await button(page, 'Buy now').press('Enter');
    await told(page, 'sold out just before');
    expect(await button(page, 'Sold out').isDisabled()).toBe(true);
    expect(await hasFocus(button(page, 'Sold out'))).toBe(true);
  });

  it('shows an expiry, and the refund that a late payment is due', async () => {
    const sale = await api.createSale({ stock: 1, paymentWindowSeconds: 1, paymentGraceSeconds: 0 });
    const page = await visit(sale, 'ann');
    await button(page, 'Buy now').click();
    await heading(page, 'Reservation expired').waitFor();
    const [order] = await api.orders(sale);
    await api.updateSale(sale, { items: [item(SKU, { stock: 0 })] });
    await pay(api, order.id);
    await heading(page, 'due a refund').waitFor();
  });

  it('picks up a purchase whose answer was lost in a reload, and only for its own buyer', async () => {
    const sale = await api.createSale({ limitPerBuyer: 5 });
    const page = await visit(sale, 'ann');
    const sent = purchasesOf(page);
    await page.route('**/seckill', (route) => route.fetch(), { times: 1 });
    await button(page, 'Buy now').click();
    expect(await button(page, 'One moment').isDisabled()).toBe(true);
    await expect.poll(() => api.orders(sale)).toHaveLength(1);

    await page.goto(`${engine.url}/sale/${sale.id}?as=bob#jwt=${mintJwt('bob')}`);
    await button(page, 'Buy now').waitFor();
    expect(await page.locator('.card').count()).toBe(0);
    expect(sent).toHaveLength(1);

    await page.route('**/seckill', () => {}, { times: 1 });
    await page.goto(`${engine.url}/sale/${sale.id}?as=bob#jwt=${mintJwt('ann')}`);
    await expect.poll(() => sent).toHaveLength(2);
    await page.reload();
    await heading(page, 'Reserved for you').waitFor();
    await button(page, 'Order more').waitFor();
    expect(sent.map(({ token, retry }) => [token, retry])).toEqual(
      [undefined, true, true].map((retry) => [sent[0].token, retry]),
    );

    await page.reload();
    await button(page, 'Cancel order').click();
    await button(page, 'Yes, cancel').click();
    await heading(page, 'Order cancelled').waitFor();
    expect(await api.orders(sale)).toMatchObject([{ status: 'CANCELLED' }]);
    await button(page, 'Sign out').click();
    expect(await page.locator('.card').count()).toBe(0);
    expect(await page.evaluate(() => localStorage.length)).toBe(0);
    await page.reload();
    await button(page, 'Sign in to buy').waitFor();
  });

  it('learns what it missed while its socket was down, and then listens again', async () => {
    const sale = await api.createSale();
    const ready: { close(): Promise<void> }[] = [];
    let down = false;
    const page = await visit(sale, 'ann', {
      prepare: (page) =>
        page.routeWebSocket('**/ws/**', (socket) => {
          if (down) return socket.close();
          socket.connectToServer().onMessage((message) => {
            if (down) return;
            socket.send(message);
            if (String(message).includes('"ready"')) ready.push(socket);
          });
        }),
    });
    await button(page, 'Buy now').click();
    await expect.poll(() => ready).toHaveLength(1);
    const [order] = await api.orders(sale);
    down = true;
    await pay(api, order.id);
    await ready[0].close();
    await heading(page, 'Paid').waitFor();

    down = false;
    await expect.poll(() => ready).toHaveLength(2);
    await page.route('**/seckill/orders?*', (route) => route.abort());
    await api.admin('POST', `/admin/orders/${order.id}/refund`, { refundId: 'r', restock: true });
    await heading(page, 'Refunded').waitFor();
  });

  it('counts down by the server when the phone is five minutes fast, and an early click costs nothing', async () => {
    const sale = await api.createSale({ startsAt: secondsFromNow(290) });
    const page = await visit(sale, 'ann', { prepare: (page) => page.clock.setSystemTime(Date.now() + 300_000) });
    const sent = purchasesOf(page);
    await button(page, 'Not open yet').click({ force: true });
    expect(await page.getByRole('timer').textContent()).toMatch(/^Opens in 00 hours 0[2-4] min/);
    expect(sent).toEqual([]);

    await api.updateSale(sale, { startsAt: secondsFromNow(2) });
    await comeBack(page);
    await button(page, 'Buy now').hover();
    // The third click of a buyer who was already hammering the button.
    await page.mouse.down({ clickCount: 3 });
    await page.mouse.up({ clickCount: 3 });
    await heading(page, 'Reserved for you').waitFor();
    expect(sent).toHaveLength(1);
  });

  it("keeps the sale's text as text", async () => {
    const title = '<script>document.title="run"</script><img src=x>';
    const sale = await api.createSale({ title, description: title, items: [item(title, { title })] });
    const page = await visit(sale, title);
    await button(page, 'Buy now').click();
    await heading(page, 'Reserved for you').waitFor();
    expect([await page.title(), await page.locator('h1').textContent()]).toEqual([
      `Reserved for you · ${title}`,
      title,
    ]);
    expect(await page.locator('body :is(script, img)').count()).toBe(0);
  });

  it("speaks Chinese by the browser, the switch or the link, with times in the buyer's zone", async () => {
    const sale = await api.createSale({ endsAt: '2099-02-06T02:00:00Z' });
    const page = await visit(sale, '张伟', { locale: 'zh-CN', timezoneId: 'Asia/Shanghai' });
    expect(await page.locator('html').getAttribute('lang')).toBe('zh-CN');
    expect(await page.locator('time').textContent()).toMatch(/2099年2月6日.*10:00/);
    expect(await page.locator('.who').textContent()).toBe('张伟');
    await button(page, '立即抢购').click();
    await heading(page, '抢购成功').waitFor();
    await button(page, 'English').click();
    await page.reload();
    await heading(page, 'Reserved for you').waitFor();
    await page.goto(`${engine.url}/sale/${sale.id}?lang=zh`);
    await heading(page, '抢购成功').waitFor();
  });

  it("writes money in each currency's own minor units, and hides hidden stock", async () => {
    const page = await openPage();
    for (const [currency, price] of Object.entries({ JPY: '¥9,900', KWD: 'KWD 9.900', IDR: 'IDR 99.00' })) {
      await page.goto(`${engine.url}/sale/${(await api.createSale({ currency, showStock: false })).id}`);
      expect((await page.locator('.price').textContent())?.replace(/\s/g, ' ').trim()).toBe(price);
    }
  });

  it('explains a members-only presale, a pause and the end', async () => {
    const presale = { claim: 'gold', startsAt: secondsFromNow(-60) };
    const sale = await api.createSale({ startsAt: secondsFromNow(600), presale, eligibility: { claim: 'member' } });
    const page = await visit(sale, 'ann');
    const buyAs = async (claims: object) => {
      await page.goto(`${engine.url}/sale/${sale.id}#jwt=${mintJwt('ann', claims)}`);
      await page.waitForURL((url) => url.hash === '');
      await liftFinger(page);
      await button(page, 'Buy now').click();
    };
    await buyAs({});
    await told(page, 'members only');
    await buyAs({ member: true });
    await told(page, 'doesn’t have early access');
    expect(await button(page, 'Not open yet').isDisabled()).toBe(true);
    await buyAs({ member: true, gold: true });
    await heading(page, 'Reserved for you').waitFor();

    const other = await api.createSale();
    await api.admin('POST', `/admin/sales/${other.id}/pause`);
    await page.goto(`${engine.url}/sale/${other.id}`);
    expect(await button(page, 'Paused').isDisabled()).toBe(true);
    await api.updateSale(other, { endsAt: secondsFromNow(-1) });
    expect(await button(page, 'Ended').isDisabled()).toBe(true);
    await page.goto(`${engine.url}/sale/no-such-sale`);
    await heading(page, 'isn’t here').waitFor();
  });

  it("sends a buyer whose login has expired to the shop's, and back", async () => {
    const sale = await api.createSale({ loginUrl: `${engine.url}/healthz?sale={saleId}&back={returnUrl}` });
    const page = await visit(sale, 'ann', { claims: { exp: 1 } });
    await told(page, 'sign-in has expired');
    await button(page, 'Sign in to buy').click();
    await page.waitForURL('**/healthz?*');
    const query = Object.fromEntries(new URL(page.url()).searchParams);
    expect(query).toEqual({ sale: sale.id, back: `${engine.url}/sale/${sale.id}` });
  });

  it('finds an item among hundreds', async () => {
    const items = Array.from({ length: 300 }, (_, index) => item(`sku-${index}`, { title: `Print no. ${index}` }));
    const sale = await api.createSale({ items });
    const page = await visit(sale, 'ann');
    await button(page, 'Show more').click();
    expect(await page.locator('.tile').count()).toBe(48);
    await page.getByRole('searchbox').fill('no. 299');
    await button(page, 'Buy now').click();
    await expect.poll(() => api.orders(sale)).toMatchObject([{ sku: 'sku-299' }]);
  });
});
