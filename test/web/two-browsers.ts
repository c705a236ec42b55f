// Playwright drives only its own build of Firefox. Puppeteer drives a stock one, over WebDriver BiDi.
import puppeteer, { type LaunchOptions, type Page } from 'puppeteer-core';
import { expect, onTestFinished } from 'vitest';
import { executablePath, QUIET } from '../support/browser.ts';
import { findProgram } from '../support/servers/programs.ts';

const TIMEOUT_MS = 60_000;
/**
 * Firefox reports it as a page's error when a socket is refused, as by an instance that is stopping, or is closed
 * before it has opened. The page has not thrown.
 */
const SOCKET_NOTICE = /^(Firefox can’t establish a connection to the server at|The connection to) wss?:/;

/** By the name of Debian's package. Neither browser can look up a name, so both stay on loopback. */
export const BROWSERS: Record<string, LaunchOptions> = {
  chromium: {
    executablePath,
    // Its sandbox does not start for root.
    args: [...QUIET, '--no-sandbox', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  },
  'firefox-esr': {
    browser: 'firefox',
    executablePath: findProgram({ name: 'firefox-esr', folders: [], install: '' }),
    env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1' },
    extraPrefsFirefox: {
      'network.dns.disabled': true,
      'network.trr.mode': 5,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
      'dom.push.connection.enabled': false,
    },
  },
};

/** Starts a browser that ends with the test, which fails if a page threw. Returns a way to open a tab. */
export async function startBrowser(options: LaunchOptions) {
  const browser = await puppeteer.launch({ ...options, acceptInsecureCerts: true, timeout: TIMEOUT_MS });
  const faults: unknown[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  return async (url: string, viewport: { width: number; height: number }) => {
    const page = await browser.newPage();
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on('pageerror', (error: Error) => SOCKET_NOTICE.test(error.message) || faults.push(error));
    await page.setViewport(viewport);
    await page.evaluateOnNewDocument(`{
      window.pushed = [];
      window.failedSockets = 0;
      window.WebSocket = class extends WebSocket {
        constructor(url) {
          super(url);
          this.addEventListener('message', ({ data }) => pushed.push(data));
          this.addEventListener('error', () => failedSockets++);
        }
      };
    }`);
    await page.goto(url);
    return personAt(page);
  };
}

/** Each step brings its tab to the front, because a hidden page does not refresh. */
function personAt(page: Page) {
  async function sees(text: string) {
    await page.bringToFront();
    // On a timer, because Puppeteer's locators watch the document for changes, and miss those inside a shadow root.
    const shown = (wanted: string) =>
      [document.body, document.querySelector('spillway-buy')?.shadowRoot].some((root) =>
        root?.textContent.includes(wanted),
      );
    await page.waitForFunction(shown, { polling: 100 }, text);
  }
  async function click(selector: string) {
    // Puppeteer clicks a spot without asking what covers it, such as the storefront's bar at the bottom.
    const centred = (element: Element) => {
      element.scrollIntoView({ block: 'center', behavior: 'instant' });
      return element;
    };
    await page.bringToFront();
    await page.locator(selector).map(centred).click();
  }
  const named = (role: string, name: string) => `::-p-aria([role="${role}"][name="${name}"])`;
  return {
    page,
    press: (name: string) => click(named('button', name)),
    follow: (name: string) => click(named('link', name)),
    /** Firefox does not search shadow roots by role. */
    pressEmbedded: (text: string) => sees(text).then(() => click(`spillway-buy >>> button::-p-text(${text})`)),
    fill: async (label: string, text: string) => {
      await page.bringToFront();
      const field = (name) =>
        [...document.querySelectorAll('label')].find((each) => each.textContent === name)?.control;
      const input = await page.waitForFunction(field, {}, label);
      await input.asElement().asLocator().fill(text);
    },
    sees,
    /** All that the page's sockets have received. */
    pushed: () => page.evaluate('pushed.join()'),
    failedSockets: () => page.evaluate('failedSockets'),
  };
}
