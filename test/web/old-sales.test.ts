// @module-tag slow
import { expect, it } from 'vitest';
import { ADMIN_KEY, bodyOf } from '../support/api.ts';
import { describeInBrowser } from '../support/browser.ts';
import { launch, tempFolder } from '../support/program.ts';
import { ask, sees, sharedConsole } from './operators.ts';

describeInBrowser('putting sales away', (openPage) => {
  const { api, open, engine } = sharedConsole(openPage);

  it('works in the console and on the command line', async () => {
    const [first, second] = [await api.createSale(), await api.createSale()];
    for (const { id } of [first, second]) bodyOf(await api.admin('POST', `/admin/sales/${id}/end`));
    const page = await open(`sales/${first.id}`);
    await ask(page, 'Archive', 'Archive the sale');
    await sees(page, 'This sale is archived');
    expect(await page.getByRole('link', { name: 'Edit' }).count()).toBe(0);
    await ask(page, 'Delete', 'Delete the sale');
    await page.waitForURL(/#\/sales$/);
    await sees(page, 'What is on, what is to come');
    bodyOf(await api.admin('GET', `/admin/sales/${first.id}`), 404);

    const options = { cwd: tempFolder(), env: { SPILLWAY_URL: engine().url, SPILLWAY_ADMIN_KEY: ADMIN_KEY } };
    const run = async (verb: string) => (await launch(['sale', verb, second.id], options).exited).stdout;
    expect(await run('archive')).toBe(`${second.id} is ARCHIVED.\n`);
    expect(await run('delete')).toBe(`${second.id} is deleted.\n`);
  });
});
