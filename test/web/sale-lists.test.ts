// @module-tag slow
import { expect, it } from 'vitest';
import { item, SKU, secondsFromNow } from '../support/api.ts';
import { describeInBrowser, expectAccessible, PHONES } from '../support/browser.ts';
import { field, fill, follow, press, sees, sharedConsole } from './operators.ts';

describeInBrowser('the lists of sales', (openPage) => {
  const { api, open, engine } = sharedConsole(openPage);

  it('show buyers what is on and what is next, and let operators find any sale', async () => {
    const page = await openPage({ viewport: PHONES.tiny });
    await page.goto(`${engine().url}/sale/`);
    await sees(page, 'No sale is on right now');

    const create = (title: string, fields = {}) => api.createSale({ title, visibility: 'public', ...fields });
    const later = (days: number) => ({ startsAt: secondsFromNow(days * 86_400), endsAt: secondsFromNow(9 * 86_400) });
    const items = [item(SKU, { imageUrl: `${engine().url}/lantern.svg` }), item('kite', { price: 500 })];
    const picture = '<svg xmlns="http://www.w3.org/2000/svg"><rect width="100%" height="100%" fill="#b23c17"/></svg>';
    await page.route('**/lantern.svg', (route) => route.fulfill({ contentType: 'image/svg+xml', body: picture }));
    const lanterns = await create('<b>Lanterns</b> and kites for the New Year', { items });
    await api.buyer().order(await create('Tea', { stock: 1 }));
    await create('Next week', later(7));
    await create('W'.repeat(40), later(1));
    await create('Secret', { visibility: 'unlisted' });
    await api.admin('POST', `/admin/sales/${(await create('Over')).id}/end`);

    await page.reload();
    const titles = (group: string) => page.locator('section', { hasText: group }).locator('h3').allTextContents();
    await sees(page, 'Sold out');
    expect(await titles('On now')).toEqual([lanterns.definition.title, 'Tea']);
    expect(await titles('Coming up')).toEqual(['W'.repeat(40), 'Next week']);
    await sees(page, 'From CN¥5.00');
    await expectAccessible(page);
    await press(page, '中文');
    await sees(page, '活动预告');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONES.tiny.width);
    await page.getByRole('link', { name: /Lanterns/ }).click();
    await page.waitForURL(`${engine().url}/sale/${lanterns.id}`);
    await sees(page, '正在抢购');

    const desk = await open('sales');
    const rows = () => desk.locator('tbody a').allTextContents();
    await sees(desk, '20 of 20');
    expect(await rows()).toEqual([lanterns.definition.title, 'Tea', 'Secret', 'W'.repeat(40), 'Next week', 'Over']);
    await follow(desk, 'All sales');
    await field(desk, 'State').selectOption('SCHEDULED');
    await fill(desk, { From: secondsFromNow(86_400).slice(0, 16), To: secondsFromNow(0).slice(0, 16) });
    await press(desk, 'Show');
    await sees(desk, 'This must not be before');
    await fill(desk, { To: secondsFromNow(2 * 86_400).slice(0, 16) });
    await press(desk, 'Show');
    await expect.poll(rows, { timeout: 30_000 }).toEqual(['W'.repeat(40)]);
  });
});
