// An operator at the console.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll } from 'vitest';
import { ADMIN_KEY, apiAt, bodyOf } from '../support/api.ts';
import type { OpenPage } from '../support/browser.ts';
import { startEngine } from '../support/engine.ts';

type Within = Page | Locator;

export const press = (within: Within, name: string) => within.getByRole('button', { name, exact: true }).click();
export const follow = (within: Within, name: string) => within.getByRole('link', { name, exact: true }).click();
export const sees = (within: Within, text: string) => within.getByText(text).first().waitFor();
export const field = (within: Within, label: string) =>
  within.getByLabel(label, { exact: true }).and(within.locator('[id]'));

export async function fill(within: Within, texts: Record<string, string>) {
  for (const [label, text] of Object.entries(texts)) await field(within, label).fill(text);
}

/** Presses a button that asks first, and answers. */
export async function ask(page: Page, label: string, confirm: string, texts: Record<string, string> = {}) {
  await press(page, label);
  await fill(page, texts);
  await press(page.getByRole('dialog'), confirm);
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Waits for a fault among the notes of the field that has the focus. */
export const faultAt = (page: Page, label: string, text: string) =>
  sees(field(page, label).and(page.locator(':focus')).locator('..'), text);

export async function signIn(page: Page, key: string) {
  await page.locator('#key').fill(key);
  await page.keyboard.press('Enter');
}

export async function search(page: Page, id: string) {
  await fill(page, { 'Buyer, payment, order or request id': id });
  // By the time of this call, the results of the search before are gone.
  const asked = page.waitForRequest((request) => new URL(request.url()).searchParams.get('id') === id);
  await Promise.all([asked, press(page, 'Search')]);
}

export const touchPhone = (width: number) => ({ viewport: { width, height: 700 }, hasTouch: true });

/** One engine for the tests of a suite, and a way to sign in to its console. */
export function sharedConsole(openPage: OpenPage) {
  let engine: Awaited<ReturnType<typeof startEngine>>;
  let folder: string;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'spillway-test-'));
    engine = await startEngine({ SPILLWAY_DATA_DIR: folder });
  });
  afterAll(async () => {
    await engine?.stop();
    await rm(folder, { recursive: true, force: true });
  });
  const api = apiAt(() => engine.url);
  const read = async (path: string) => bodyOf(await api.admin('GET', `/admin/${path}`));

  async function open(route: string, options: BrowserContextOptions & { key?: string; at?: string } = {}) {
    const { key = ADMIN_KEY, at = `${engine.url}/console`, ...context } = options;
    const page = await openPage(context);
    await page.goto(`${at}#/${route}`);
    await signIn(page, key);
    await page.locator('nav').waitFor();
    return page;
  }
  return { api, read, open, engine: () => engine };
}

/** Goes to another page of the console, without loading it again. */
export const visit = (page: Page, route: string) => page.evaluate(`location.hash = ${JSON.stringify(`#/${route}`)}`);
