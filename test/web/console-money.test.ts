// @module-tag slow
import { readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { basket, FESTIVAL } from '../features/orders/festival.ts';
import { bodyOf } from '../support/api.ts';
import { describeInBrowser, expectAccessible } from '../support/browser.ts';
import { checkoutOf } from '../support/orders.ts';
import { ask, faultAt, fill, press, sees, sharedConsole, touchPhone, visit } from './operators.ts';

describeInBrowser('money in the console', (openPage) => {
  const { api, open, read } = sharedConsole(openPage);

  it('reduces a basket, refunds a line less a fee, cancels the sale and exports the day', async () => {
    const sale = await api.createSale(FESTIVAL);
    const order = await api.buyer().order(sale, basket({ adult: 2, child: 2, parking: 1 }));
    const page = await open(`orders/${order.id}`, touchPhone(320));
    await ask(page, 'Reduce', 'Reduce it', { 'Units of parking': '0' });
    await sees(page, '140.00 CNY, 2 × adult, 2 × child');
    bodyOf(await checkoutOf(api).pay(order));

    await press(page, 'Refund');
    await fill(page, { 'Refund id': 'r', 'Units of adult': '0', 'Units of child': '1', 'Amount returned': '21' });
    await press(page, 'Record refund');
    await faultAt(page, 'Amount returned', 'more than was paid');
    await expectAccessible(page);
    await fill(page, { 'Amount returned': '19.50' });
    await press(page, 'Record refund');
    await sees(page, '1 × child, 0.50 CNY kept as a fee');

    await visit(page, `sales/${sale.id}`);
    await press(page, 'Cancel sale');
    await fill(page, { Reason: 'Rain' });
    await press(page, 'See what changes');
    await sees(page, 'due a refund: 1, for 120.00 CNY');
    expect((await read(`orders/${order.id}`)).status).toBe('PAID');
    await press(page, 'Cancel for good');
    await sees(page, 'This sale is cancelled.');

    await visit(page, 'orders');
    const download = page.waitForEvent('download');
    await ask(page, 'Export payments', 'Download', { Day: '2020-01-01', 'Last day': '2999-01-01' });
    expect(await readFile(await (await download).path(), 'utf8')).toContain(',r,CNY,-1950,-19.50,50,');
  });
});
