// @module-tag slow

import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { reachDrawTime } from '../features/draw/draw-time.ts';
import { inLine, soldOut } from '../features/line/calls.ts';
import { item, secondsFromNow } from '../support/api.ts';
import { launchDemo, tempFolder } from '../support/program.ts';
import { button, describeForBuyers, hasFocus, heading } from './buyers.ts';

describeForBuyers("the storefront's line", ({ api, engine, openPage, visit }) => {
  it('joins a waitlist, leaves it, and is served by push', async () => {
    const { sale, orders, bob } = await soldOut(api);
    await bob.join();
    const page = await visit(sale, 'ann');
    await button(page, 'Join the waitlist').click();
    await heading(page, 'on the waitlist').waitFor();
    await page.reload();
    expect(await page.locator('.card').textContent()).toContain('Your place in line 2');

    await button(page, 'Leave').click();
    await button(page, 'Yes, leave').click();
    await heading(page, 'left the line').waitFor();
    await bob.leave();
    await button(page, 'Join the waitlist').click();
    await heading(page, 'on the waitlist').waitFor();
    await api.admin('POST', `/admin/orders/${orders[0].id}/cancel`);
    await heading(page, 'It’s your turn').waitFor();
    expect(await heading(page, 'on the waitlist').count()).toBe(0);
  });

  it('ranks choices for a draw, keeps them across a reload, and gives a receipt', async () => {
    const items = ['Red', 'Gold', 'Jade'].map((title) => item(title.toLowerCase(), { title }));
    const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600), items });
    const page = await visit(sale, 'ann');
    for (const { title } of items) await button(page, `Add to my choices: ${title}`).click();
    await page.reload();
    await button(page, 'Remove: Gold').click();
    await button(page, 'Move up: Jade').press('Enter');
    expect(await hasFocus(button(page, 'Move up: Jade'))).toBe(true);
    await button(page, 'Enter the draw').click();
    await heading(page, 'in the draw').waitFor();

    const download = page.waitForEvent('download');
    await page.getByRole('link', { name: 'Download receipt' }).click();
    const { receipt } = await inLine(api, sale, 'ann').place();
    expect(receipt.skus).toEqual(['jade', 'red']);
    expect(JSON.parse(readFileSync(await (await download).path(), 'utf8'))).toEqual(receipt);
  });

  it("shows a draw's result to the winner and to the loser", async () => {
    const pages = await Promise.all([openPage(), openPage()]);
    const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600), stock: 1 });
    const entrants = ['ann', 'bob'].map((id) => inLine(api, sale, id));
    await Promise.all(entrants.map((entrant) => entrant.join()));
    await reachDrawTime(engine, sale);
    await Promise.all(
      pages.map((page, index) => page.goto(`${engine.url}/sale/${sale.id}#jwt=${entrants[index].jwt}`)),
    );

    await expect.poll(() => api.orders(sale)).toHaveLength(1);
    const [{ buyerId }] = await api.orders(sale);
    const [winner, loser] = buyerId === 'ann' ? pages : pages.toReversed();
    await heading(winner, 'Your entry was successful').waitFor();
    await heading(loser, 'Not drawn this time').waitFor();
    await expect.poll(() => loser.locator('.yours').textContent()).toMatch(/place in line 1.*Download draw proof/);
  });

  it("goes from the demo's printed link through its login and checkout, and is the same guest after a restart", async () => {
    const cwd = tempFolder();
    const demo = await launchDemo({ cwd });
    const page = await openPage();
    await page.goto(demo.banner.match(/Storefront +(\S+)/)?.[1] ?? '');
    await button(page, 'Sign in to buy: Red lantern').click();
    await button(page, 'Buy now: Red lantern').click();
    await page.getByRole('link', { name: 'Go to checkout' }).click();
    await button(page, 'Pay').click();
    await page.getByText('PAID', { exact: true }).waitFor();
    await page.getByRole('link', { name: 'Back to the sale' }).click();
    await heading(page, 'Paid').waitFor();
    const loaded = () => page.locator('img').evaluateAll((images) => images.map((image) => image.naturalWidth > 0));
    await expect.poll(loaded).toEqual([true, true, true]);

    await demo.stop('SIGTERM');
    await launchDemo({ cwd, env: { SPILLWAY_PORT: new URL(demo.url).port } });
    await page.reload();
    await button(page, 'Sign in to buy: Red lantern').click();
    await heading(page, 'Paid').waitFor();

    await page.goto(`${demo.url}/demo/login?sale=demo&returnUrl=${engine.url}/not-listed`);
    await heading(page, 'Paid').waitFor();
    expect(page.url()).toBe(`${demo.url}/sale/demo`);
  });
});
