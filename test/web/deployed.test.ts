// @module-tag slow
// The pages as they are deployed: behind deploy/nginx.conf with TLS, on two instances with PostgreSQL and Redis.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { ROLES } from '../../src/platform/roles.ts';
import { ADMIN_KEY, bodyOf, mintJwt } from '../support/api.ts';
import { DESKTOP, expectAccessible, PHONE } from '../support/browser.ts';
import { describeUnless } from '../support/missing.ts';
import { nginxProgram, startNginx } from '../support/servers/nginx.ts';
import { describeMissing, findProgram } from '../support/servers/programs.ts';
import { type Deployment, eachSetup } from '../support/setups.ts';
import { pay } from './buyers.ts';
import { BROWSERS, startBrowser } from './two-browsers.ts';

/** The shop's side, on an origin of its own: a login for Ann, a checkout, and a page with a buy button for Bob. */
async function startShop(engineUrl: string) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://shop');
    const sale = searchParams.get('sale');
    if (pathname === '/login') {
      const returnUrl = encodeURIComponent(searchParams.get('return'));
      const location = `${engineUrl}/sale/${sale}/signed-in?returnUrl=${returnUrl}#jwt=${mintJwt('ann')}`;
      return response.writeHead(303, { location }).end();
    }
    const content =
      pathname === '/product'
        ? `<script src="${engineUrl}/assets/buy-button.js" defer></script>
           <spillway-buy sale="${sale}" jwt="${mintJwt('bob')}"></spillway-buy>`
        : `<a href="${engineUrl}/sale/${sale}">Back to the sale</a>`;
    response.writeHead(200, { 'content-type': 'text/html' }).end(`<!doctype html><html lang="en"><body>${content}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Puts nginx in front of these instances, and a shop beside it. */
async function startSite(...engineUrls: string[]) {
  const nginx = await startNginx(Object.fromEntries(ROLES.map((role) => [role, engineUrls])), 'https');
  onTestFinished(nginx.stop);
  const shop = await startShop(nginx.url);
  return { nginx, shop, loginUrl: `${shop}/login?sale={saleId}&return={returnUrl}` };
}

async function runSale({ start }: Deployment, browser: string) {
  const [first, second] = [await start(), await start()];
  const { api } = second;
  const { nginx, shop, loginUrl } = await startSite(first.url, second.url);
  bodyOf(await api.admin('PATCH', '/admin/settings', { corsOrigins: [shop] }));
  const sale = await api.createSale({
    stock: 1,
    waitlist: true,
    loginUrl,
    checkoutUrl: `${shop}/checkout?sale={saleId}&order={orderId}`,
  });
  const open = await startBrowser(BROWSERS[browser]);

  const operator = await open(`${nginx.adminUrl}/console#/sales/${sale.id}/edit`, DESKTOP);
  await operator.fill('Admin key or API key', ADMIN_KEY);
  await operator.press('Sign in');
  await operator.fill('Title', 'Tonight');
  await operator.press('Save changes');
  await operator.press('Pause');
  await operator.sees('Nobody can buy');

  const ann = await open(`${nginx.url}/sale/${sale.id}`, PHONE);
  await ann.sees('Tonight');
  await ann.sees('The sale is paused');
  await operator.press('Resume');
  await ann.press('Sign in to buy: Red lantern');
  await ann.press('Buy now: Red lantern');
  await ann.sees('Reserved for you');
  expect(ann.page.url()).toBe(`${nginx.url}/sale/${sale.id}`);
  await expectAccessible(ann.page);
  await Promise.all([ann.page.waitForNavigation(), ann.follow('Go to checkout')]);
  await Promise.all([ann.page.waitForNavigation(), ann.follow('Back to the sale')]);
  await ann.sees('Reserved for you');
  await expect.poll(ann.pushed).toContain('ready');
  const [order] = await api.orders(sale);
  bodyOf(await pay(api, order.id));
  await expect.poll(ann.pushed).toContain('"PAID"');
  await ann.sees('Paid. It’s yours');

  const bob = await open(`${shop}/product?sale=${sale.id}`, PHONE);
  await bob.pressEmbedded('Join the waitlist');
  await bob.sees('You’re on the waitlist');

  await first.stop();
  await operator.press('Restock');
  await operator.fill('Units to add', '1');
  await operator.press('Add units');
  await bob.sees('It’s your turn');

  await operator.press('Run audit');
  await operator.sees('Everything adds up');
  await expectAccessible(operator.page);
  await operator.press('End');
  await operator.press('End the sale');
  await operator.sees('Ended');
  await operator.follow('Orders');
  await operator.fill('Buyer, payment, order or request id', 'ann');
  await operator.press('Search');
  await operator.follow(order.id);
  await operator.press('Refund');
  await operator.fill('Refund id', 'refund-1');
  await operator.press('Record refund');
  await ann.sees('The shop has refunded this order');
  await ann.sees('This sale ended');

  const orders = await api.orders(sale);
  expect(orders.map(({ buyerId, status }) => `${buyerId} ${status}`).sort()).toEqual(['ann REFUNDED', 'bob UNPAID']);
  await api.cleanAudit(sale);
}

async function buyWithoutSocket({ start }: Deployment, browser: string) {
  const { api, url } = await start();
  bodyOf(await api.admin('PATCH', '/admin/settings', { maxSockets: 0 }));
  const { nginx, loginUrl } = await startSite(url);
  const sale = await api.createSale({ stock: 1, loginUrl });
  const open = await startBrowser(BROWSERS[browser]);

  const ann = await open(`${nginx.url}/sale/${sale.id}`, PHONE);
  await ann.press('Sign in to buy: Red lantern');
  await ann.press('Buy now: Red lantern');
  await ann.sees('Reserved for you');
  await expect.poll(ann.failedSockets).toBeGreaterThan(0);
  const [order] = await api.orders(sale);
  bodyOf(await pay(api, order.id));
  await ann.sees('Paid. It’s yours');
  expect(await ann.pushed()).toBe('');
}

for (const [browser, { executablePath }] of Object.entries(BROWSERS)) {
  const noBrowser = executablePath
    ? undefined
    : `${browser} is missing; install it with: sudo apt-get install ${browser}`;
  describeUnless(findProgram(nginxProgram) ? noBrowser : describeMissing(nginxProgram), browser, () => {
    eachSetup(
      'behind nginx with TLS',
      (deployment) => {
        it('buyers and an operator go through a sale, while one instance stops', () => runSale(deployment, browser));
        it('a buyer learns of a payment although every socket is refused', () => buyWithoutSocket(deployment, browser));
      },
      { only: ['redis+postgres'], autostart: false, env: { SPILLWAY_TRUSTED_PROXIES: '127.0.0.1' } },
    );
  });
}
