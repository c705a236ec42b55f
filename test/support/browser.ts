import axe from 'axe-core';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { describeUnless } from './missing.ts';
import { findProgram } from './servers/programs.ts';

const MISSING = 'chromium is missing; install it with: sudo apt-get install chromium';
const ACTION_TIMEOUT_MS = 30_000;
/** Without these Chromium calls its maker's servers at every start. */
export const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export const PHONE = { width: 390, height: 844 };
export const PHONES = {
  tiny: { width: 320, height: 568 },
  narrow: { width: 360, height: 640 },
  short: { width: 390, height: 720 },
  large: { width: 430, height: 932 },
};
export const DESKTOP = { width: 1280, height: 800 };

export type OpenPage = (options?: BrowserContextOptions) => Promise<Page>;

export const executablePath = ['chromium', 'chromium-browser']
  .map((name) => findProgram({ name, folders: [], install: '' }))
  .find(Boolean);

export function launchBrowser() {
  if (!executablePath) throw new Error(MISSING);
  return chromium.launch({ executablePath, args: QUIET });
}

/**
 * A `describe` whose tests share one browser. `openPage` gives a page with storage of its own, closed with the test,
 * which fails if the page threw or broke its content security policy.
 */
export function describeInBrowser(name: string, body: (openPage: OpenPage) => void) {
  describeUnless(executablePath ? undefined : MISSING, name, () => {
    let browser: Browser | undefined;
    beforeAll(async () => {
      browser = await launchBrowser();
    });
    afterAll(() => browser?.close());

    body(async (options) => {
      const context = await (browser as Browser).newContext({ locale: 'en-US', timezoneId: 'UTC', ...options });
      context.setDefaultTimeout(ACTION_TIMEOUT_MS);
      const faults: string[] = [];
      context.on('weberror', (thrown) => faults.push(String(thrown.error().stack)));
      context.on('console', (message) => {
        if (message.text().includes('Content Security Policy')) faults.push(message.text());
      });
      onTestFinished(async () => {
        await context.close();
        expect(faults).toEqual([]);
      });
      return context.newPage();
    });
  });
}

/** Fails for each serious or critical fault of accessibility that axe-core finds on the page as it is now. */
export async function expectAccessible(page: Page) {
  // Evaluated, because the pages' content security policy allows no added script.
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(`${axe.source};0`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }));
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
}
