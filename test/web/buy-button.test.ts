// @module-tag slow
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { eventually, item, mintJwt, secondsFromNow } from '../support/api.ts';
import { expectAccessible, PHONES } from '../support/browser.ts';
import {
  button,
  buttonBoxes,
  describeForBuyers,
  FESTIVAL,
  fingerOn,
  heading,
  liftFinger,
  pay,
  THREE_ITEMS,
  told,
} from './buyers.ts';

describeForBuyers('the buy button', ({ api, engine, openPage }) => {
  /** A shop's page on another origin, with a strict policy of its own. */
  async function openShop(body: string, viewport = PHONES.narrow) {
    const policy = `default-src 'none'; script-src ${engine.url}; connect-src ${engine.url} ${engine.url.replace('http', 'ws')}`;
    const server = createServer((_request, response) => {
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': policy });
      response.end(`<!doctype html><script src="${engine.url}/assets/buy-button.js"></script>${body}`);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await api.admin('PATCH', '/admin/settings', { corsOrigins: [origin] });
    await eventually(async () =>
      expect((await api.call('OPTIONS', '/seckill', { headers: { origin } })).status).toBe(204),
    );

    const page = await openPage({ viewport, hasTouch: true });
    await page.addInitScript(() => {
      window.heard = [];
      for (const type of ['order', 'refusal', 'place', 'login', 'turn']) {
        document.addEventListener(`spillway-${type}`, ({ target, detail }) => {
          const about = detail.order?.status ?? detail.place?.status ?? detail.code ?? 'wanted';
          window.heard.push(`${target.getAttribute('sku')} ${type} ${about}`);
        });
      }
    });
    await page.goto(origin);
    const signIn = (jwt: string) =>
      page.locator('spillway-buy').evaluateAll((all, jwt) => all.map((each) => each.setAttribute('jwt', jwt)), jwt);
    return { page, origin, signIn, heard: () => page.evaluate(() => window.heard) };
  }

  it('signs in, buys and tells the shop, with one socket for all its buttons', async () => {
    const sale = await api.createSale({ items: [item('red', { title: 'Red' }), item('gold', { title: 'Gold' })] });
    const { page, signIn, heard } = await openShop(
      ['red', 'gold'].map((sku) => `<spillway-buy sale="${sale.id}" sku="${sku}"></spillway-buy>`).join(''),
    );
    let sockets = 0;
    page.on('websocket', () => sockets++);
    await button(page, 'Sign in to buy: Red').click();
    await signIn(mintJwt('ann'));
    await liftFinger(page);
    await button(page, 'Buy now: Red').click();
    await heading(page, 'Reserved for you').waitFor();
    expect(await button(page, 'Limit reached: Gold').isDisabled()).toBe(true);
    expect(await page.locator('.card').evaluate((card) => getComputedStyle(card).display)).toBe('grid');

    const [order] = await api.orders(sale);
    await pay(api, order.id);
    await heading(page, 'Paid').waitFor();
    expect(await heard()).toEqual(['red login wanted', 'red order UNPAID', 'red order PAID']);
    await expect.poll(() => sockets).toBe(1);

    await signIn(mintJwt('bob'));
    await button(page, 'Buy now: Red').waitFor();
    expect(await page.locator('.card').count()).toBe(0);
  });

  it("joins a waitlist in the page's language, once an expired JWT is replaced", async () => {
    const sale = await api.createSale({ stock: 0, waitlist: true });
    const { page, signIn, heard } = await openShop(
      `<div lang="zh"><spillway-buy sale="${sale.id}" sku="lantern" jwt="${mintJwt('ann', { exp: 1 })}"></spillway-buy></div>`,
    );
    await expect.poll(heard).toEqual(['lantern refusal unauthenticated']);
    await signIn(mintJwt('ann'));
    await button(page, '加入候补').click();
    await heading(page, '已加入候补').waitFor();
    expect(await heard()).toEqual(['lantern refusal unauthenticated', 'lantern place WAITING']);
  });

  it("lets a winner sign in through the shop's login after the item has sold out, and cleans the address", async () => {
    const sale = await api.createSale({ stock: 1, loginUrl: `${engine.url}/healthz?back={returnUrl}` });
    await api.buyer('ann').order(sale);
    const { page, origin } = await openShop(`<spillway-buy sale="${sale.id}"></spillway-buy>`, PHONES.tiny);
    await page.goto(`${origin}/lanterns?colour=red#reviews`);
    await button(page, 'Sign in').tap();
    await page.waitForURL('**/healthz?*');
    const returnUrl = encodeURIComponent(new URL(page.url()).searchParams.get('back'));
    await page.goto(`${engine.url}/sale/${sale.id}/signed-in?returnUrl=${returnUrl}#jwt=${mintJwt('ann')}`);
    await heading(page, 'Reserved for you').waitFor();
    expect(page.url()).toBe(`${origin}/lanterns?colour=red#reviews`);

    await page.reload();
    await button(page, 'Sign out').tap();
    await button(page, 'Sign in').waitFor();
    expect(await page.evaluate(() => localStorage.length)).toBe(0);
  });

  it('holds still through the opening, makes one order, and is readable on a dark page', async () => {
    const sale = await api.createSale({ items: THREE_ITEMS, limitPerBuyer: 2, startsAt: secondsFromNow(600) });
    const tag = (sku) => `<spillway-buy sale="${sale.id}" sku="${sku}" jwt="${mintJwt('ann')}"></spillway-buy>`;
    const { page } = await openShop(`<html lang="en"><title>Shop</title>${tag('red')}${tag('gold')}`);
    await page.evaluate(() => document.body.style.setProperty('background', '#000'));
    const tap = await fingerOn(button(page, 'Not open yet: Gold'));
    const boxes = await buttonBoxes(page);
    await api.updateSale(sale, { startsAt: secondsFromNow(-1) });
    await expect
      .poll(
        async () => {
          await page.evaluate(() => dispatchEvent(new Event('online')));
          await tap();
          return page.locator('.card').count();
        },
        { interval: 150 },
      )
      .toBe(1);
    await tap();
    expect(await buttonBoxes(page)).toEqual(boxes);
    expect(await api.orders(sale)).toMatchObject([{ sku: 'gold' }]);
    const fill = await button(page, 'Buy now: Red').evaluate((node) => getComputedStyle(node).backgroundColor);
    expect(fill).toBe('rgb(255, 255, 255)');
    await expectAccessible(page);
  });

  it('fills a basket in the waiting room, and buys it at the turn', async () => {
    const sale = await api.createSale({ ...FESTIVAL, room: { opensAt: secondsFromNow(-600), admitPerMinute: 6_000 } });
    await api.admin('POST', `/admin/sales/${sale.id}/pause`);
    const { page, signIn, heard } = await openShop(
      ['sku="adult"', 'sku="child"', '']
        .map((sku) => `<spillway-buy sale="${sale.id}" ${sku} basket></spillway-buy>`)
        .join(''),
    );
    await signIn(mintJwt('ann'));
    await heading(page, 'The queue is paused').waitFor();
    for (const title of ['Adult', 'Child']) await button(page, `Add to basket: ${title}`).tap();
    await api.admin('POST', `/admin/sales/${sale.id}/resume`);
    await button(page, 'Buy now: Basket').tap();
    await heading(page, 'Reserved for you').waitFor();
    expect(await api.orders(sale)).toMatchObject([{ lines: [{ sku: 'adult' }, { sku: 'child' }] }]);
    expect(await heard()).toEqual(['null turn wanted', 'null order UNPAID']);
  });

  it('backs off when the shop answers each bad JWT with another', async () => {
    const sale = await api.createSale();
    const { page, signIn, heard } = await openShop(`<spillway-buy sale="${sale.id}"></spillway-buy>`, PHONES.large);
    const bad = Array.from({ length: 50 }, (_, jti) => `${mintJwt('ann', { jti: `${jti}` })}x`);
    await page.evaluate((bad) => {
      window.times = [];
      document.addEventListener('spillway-refusal', ({ target }) => {
        window.times.push(performance.now());
        target.setAttribute('jwt', bad.pop());
      });
    }, bad.slice(1));
    await signIn(bad[0]);
    await expect.poll(async () => (await heard()).length).toBeGreaterThanOrEqual(4);
    const times = await page.evaluate(() => window.times);
    expect(times[2] - times[1]).toBeGreaterThan(900);
    expect(times[3] - times[2]).toBeGreaterThan(1_900);
    await signIn('not a JWT');
    await told(page, 'Signing in didn’t work');
  });

  it('says what is wrong with a sale or an item that does not exist', async () => {
    const sale = await api.createSale();
    const { page } = await openShop(
      `<spillway-buy sale="nowhere"></spillway-buy><spillway-buy sale="${sale.id}" sku="nothing"></spillway-buy>`,
    );
    await expect
      .poll(() => page.locator('.remark').allTextContents())
      .toEqual(['This sale isn’t available.', 'This item isn’t in the sale.']);
  });

  it.each(['storefront.js', 'buy-button.js'])('%s is under 50 KB gzipped', async (file) => {
    const { status, body } = await api.get(`/assets/${file}`);
    expect(status).toBe(200);
    expect(gzipSync(body).length).toBeLessThan(50_000);
  });
});
