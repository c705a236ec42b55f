// @module-tag slow
import { expect, it } from 'vitest';
import { reachDrawTime } from '../features/draw/draw-time.ts';
import { inLine } from '../features/line/calls.ts';
import { eventually, secondsFromNow } from '../support/api.ts';
import { describeInBrowser } from '../support/browser.ts';
import { heading } from './buyers.ts';
import { fill, follow, press, sees, sharedConsole } from './operators.ts';

describeInBrowser('the review of a draw', (openPage) => {
  const { api, open, engine } = sharedConsole(openPage);

  it('removes entrants by a file and by their network, and the storefront tells them', async () => {
    const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600) });
    const [ann, bob, cy] = ['ann', 'bob', 'cy'].map((id) => inLine(api, sale, id));
    for (const entrant of [ann, bob, cy]) await entrant.join();
    await api.updateSale(sale, { entriesCloseAt: secondsFromNow(-1) });
    const page = await open(`sales/${sale.id}`);
    const confirm = async () => {
      await fill(page, { Reason: 'A bot' });
      await press(page, 'Yes, remove');
    };
    await follow(page, 'Entrants');
    const buffer = Buffer.from('\ufeff买家ID\r\nann\r\nnobody\r\n');
    await page.getByLabel('A file of buyer ids').setInputFiles({ name: 'bots.csv', mimeType: 'text/csv', buffer });
    await confirm();
    await sees(page, 'Ids that match no place (1): nobody');
    await sees(page.getByRole('row', { name: /^ann/ }), 'Removed A bot');
    await press(page, 'Remove all');
    await sees(page, 'bob, cy');
    await confirm();
    await sees(page, 'Removed: 2.');
    expect(await cy.place()).toMatchObject({ status: 'REMOVED' });

    await page.goto(`${engine().url}/sale/${sale.id}#jwt=${ann.jwt}`);
    await heading(page, 'The shop removed your place').waitFor();
    await sees(page, 'The shop is checking the entries');
    await sees(page, 'Draw in');
  });

  it('shows the number that an entrant drew', async () => {
    const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600) });
    await inLine(api, sale, 'ann').join();
    await reachDrawTime(engine(), sale);
    await eventually(async () => expect(await api.orders(sale)).toHaveLength(1));
    const page = await open(`sales/${sale.id}/line`);
    await page.getByRole('row', { name: /^ann/ }).getByRole('cell', { name: '1', exact: true }).waitFor();
  });
});
