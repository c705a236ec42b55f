// @module-tag slow
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { readItems } from '../../src/formats/items/read.ts';
import { describeInBrowser, expectAccessible } from '../support/browser.ts';
import { workbook } from '../support/workbooks.ts';
import { press, sees, sharedConsole } from './operators.ts';

describeInBrowser('items from a spreadsheet, in the console', (openPage) => {
  const { api, read, open } = sharedConsole(openPage);
  const choose = (page, name, content) =>
    page.locator('form input[type=file]').setInputFiles({ name, mimeType: '', buffer: Buffer.from(content) });

  it('previews a workbook, saves its items, and downloads them again', async () => {
    const { id } = await api.createSale();
    const page = await open(`sales/${id}/edit`);
    // Large enough that the libraries would compress it in a worker.
    const rows = Array.from({ length: 100 }, (_, n) => [`0${n}`, `Lamp ${n}`, 19.9, 5, `${n}`.padEnd(4_000, '灯')]);
    const sheet = [['SKU', 'Title', 'Price', 'Stock', 'Description'], ...rows];
    await choose(page, 'items.xlsx', await workbook({ Old: sheet.slice(0, 2), New: sheet }));
    await press(page, 'Read “New”');
    await sees(page, '100 added, 0 changed, 1 removed.');
    await sees(page, 'New: Lamp 0, 19.90 CNY, stock 5');
    await expectAccessible(page);
    await press(page, 'Put in the form');
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download xlsx')]);
    await press(page, 'Save changes');
    await page.waitForURL(new RegExp(`${id}$`));
    const { items } = await read(`sales/${id}`);
    expect(items[0]).toMatchObject({ sku: '00', price: 1990, stock: 5 });
    expect(items).toMatchObject((await readItems(readFileSync(await download.path()), 'CNY')).map(({ item }) => item));
  });

  it('explains faults in Chinese, and reads GB18030 when asked to', async () => {
    const { id } = await api.createSale();
    const page = await open(`sales/${id}/edit`, { locale: 'zh-CN' });
    await choose(page, 'a.csv', '货号,名称,价格,库存\n3月4日,灯,1,1');
    await sees(page, '第 2 行 A 列（货号）');
    await choose(page, 'a.csv', Buffer.from('sku,title,price,stock\nlantern,\xb5\xc6,99,25', 'latin1'));
    await press(page, '按 GB18030 读取（中文版 Excel）');
    await sees(page, '→ 灯');
    await sees(page, '库存：10 → 25');
  });
});
