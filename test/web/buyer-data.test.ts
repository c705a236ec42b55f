// @module-tag slow
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { ADMIN_KEY, bodyOf } from '../support/api.ts';
import { describeInBrowser } from '../support/browser.ts';
import { launch, tempFolder } from '../support/program.ts';
import { ask, press, search, sees, sharedConsole } from './operators.ts';

describeInBrowser('exporting and erasing a buyer', (openPage) => {
  const { api, open, engine } = sharedConsole(openPage);

  it('works in the console and on the command line', async () => {
    const sale = await api.createSale({ requirePayment: false });
    const [anns, bobs] = [await api.buyer('ann/1').order(sale), await api.buyer('bob').order(sale)];
    const options = { cwd: tempFolder(), env: { SPILLWAY_URL: engine().url, SPILLWAY_ADMIN_KEY: ADMIN_KEY } };
    const run = (verb: string) => launch(['buyers', verb, 'bob'], options).exited;
    expect((await run('erase')).stderr).toContain(`Sale ${sale.id} has not ended`);
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));

    const page = await open('orders');
    await search(page, 'ann/1');
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export')]);
    expect(JSON.parse(readFileSync(await download.path(), 'utf8')).orders).toMatchObject([{ id: anns.id }]);
    await ask(page, 'Erase', 'Erase the buyer');
    await sees(page, 'The id is erased');

    expect(JSON.parse((await run('export')).stdout).orders).toMatchObject([{ id: bobs.id }]);
    expect((await run('erase')).stdout).toContain('Erased from 1 sale');
    for (const { buyerId } of await api.orders(sale)) expect(buyerId).toMatch(/^erased-[0-9a-f]{32}$/);
  });
});
