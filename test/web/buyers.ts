import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { beforeAll, expect } from 'vitest';
import { type Api, apiAt, item, mintJwt, type Sale } from '../support/api.ts';
import { describeInBrowser, type OpenPage, PHONE } from '../support/browser.ts';
import { type Deployment, eachSetup } from '../support/setups.ts';

interface Stage {
  api: Api;
  engine: Awaited<ReturnType<Deployment['start']>>;
  openPage: OpenPage;
  /** The storefront on a phone, signed in as the shop would do it. `prepare` runs before it loads. */
  visit(sale: Sale, buyerId: string, options?: VisitOptions): Promise<Page>;
}

type VisitOptions = BrowserContextOptions & { claims?: object; prepare?(page: Page): Promise<unknown> };

/** One browser and one embedded engine. */
export function describeForBuyers(name: string, suite: (stage: Stage) => void) {
  describeInBrowser(name, (openPage) => {
    const body: Parameters<typeof eachSetup>[1] = ({ start }) => {
      const engine = {} as Stage['engine'];
      beforeAll(async () => {
        Object.assign(engine, await start());
      });
      const visit: Stage['visit'] = async (sale, buyerId, { claims, prepare, ...options } = {}) => {
        const page = await openPage({ viewport: PHONE, hasTouch: true, ...options });
        await prepare?.(page);
        await page.goto(`${engine.url}/sale/${sale.id}#jwt=${mintJwt(buyerId, claims)}`);
        return page;
      };
      suite({ api: apiAt(() => engine.url), engine, openPage, visit });
    };
    eachSetup('engine', body, { only: ['embedded'], autostart: false });
  });
}

export const button = (within: Page | Locator, name: string | RegExp) => within.getByRole('button', { name });

export const heading = (within: Page | Locator, name: string) => within.getByRole('heading', { name });

export const dockSays = (page: Page, text: string | RegExp) => page.locator('.dock', { hasText: text }).waitFor();

/** A finger that stays where this control is now. It taps that spot, whatever is there by then. */
export async function fingerOn(control: Locator) {
  await control.evaluate((node) => node.scrollIntoView({ block: 'nearest' }));
  const { x, y, width, height } = await control.boundingBox();
  return () => control.page().touchscreen.tap(x + width / 2, y + height / 2);
}

/** The pause after which a tap on the same spot counts as a new decision. */
export const liftFinger = (page: Page) => page.waitForTimeout(850);

/** Where every item's button is on the screen. */
export const buttonBoxes = (page: Page) =>
  page
    .locator('.action > .button')
    .evaluateAll((all) => all.map((each) => JSON.stringify(each.getBoundingClientRect())));

export const THREE_ITEMS = ['Red', 'Gold', 'Jade'].map((title) => item(title.toLowerCase(), { title }));

/** Three places that two kinds of ticket share. A child needs an adult. */
export const FESTIVAL = {
  limitPerBuyer: 4,
  linesPerOrder: 2,
  checkoutUrl: 'https://shop.example/pay/{orderId}',
  pools: [{ id: 'park', stock: 3 }],
  items: [
    item('adult', { title: 'Adult', price: 9_000, pools: ['park'] }),
    item('child', { title: 'Child', price: 3_000, pools: ['park'], requires: ['adult'] }),
  ],
};

export const hasFocus = (element: Locator) => element.evaluate((node) => node.matches(':focus'));

/** Waits for a sentence that is both on the screen and in the live region. */
export async function told(page: Page, text: string) {
  await page.locator('.message', { hasText: text }).first().waitFor();
  expect(await page.getByRole('status').allTextContents()).toContainEqual(expect.stringContaining(text));
}

/** As when the buyer comes back to the tab: the page asks at once, rather than at its next poll. */
export const comeBack = (page: Page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

/** The purchase calls that the page makes from now on. */
export function purchasesOf(page: Page) {
  const bodies: { token: string; retry?: boolean }[] = [];
  page.on('request', (request) => {
    if (request.method() === 'POST' && request.url().endsWith('/seckill')) bodies.push(request.postDataJSON());
  });
  return bodies;
}

export const pay = (api: Api, orderId: string) =>
  api.admin('POST', `/admin/orders/${orderId}/pay`, { paymentId: `pay-${orderId}` });
