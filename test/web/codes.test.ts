// @module-tag slow

import { expect, it } from 'vitest';
import { roomSale } from '../features/room/calls.ts';
import { ADMIN_KEY, bodyOf, item, mintJwt, secondsFromNow } from '../support/api.ts';
import { expectAccessible, PHONES } from '../support/browser.ts';
import { button, buttonBoxes, comeBack, describeForBuyers, dockSays, heading } from './buyers.ts';
import { ask, follow, sees, signIn } from './operators.ts';

describeForBuyers('access codes in the pages', ({ api, engine, openPage, visit }) => {
  const items = [item('red', { title: 'Red' }), item('gold', { title: 'Gold', codeOnly: true })];
  async function saleWith(code: string) {
    const sale = await api.createSale({ items });
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/codes`, { codes: [code] }), 201);
    return sale;
  }

  it('are typed into the storefront, outlast a reload, and stop when revoked', async () => {
    const sale = await saleWith('GOLD-77');
    const page = await visit(sale, 'ann', { viewport: PHONES.tiny });
    await button(page, 'Buy now: Red').waitFor();
    await sees(page, 'Only with an access code');
    const boxes = await buttonBoxes(page);
    await button(page, 'Enter code: Gold').dispatchEvent('click');
    await page.keyboard.type('gold 78\n');
    await sees(page.getByRole('dialog'), 'That code doesn’t work');
    await expectAccessible(page);
    await page.getByRole('textbox').fill(' gold 77 ');
    await button(page, 'Use code').click();
    await button(page, 'Buy now: Gold').waitFor();
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    await page.evaluate(() => scrollTo(0, 0));
    expect(await buttonBoxes(page)).toEqual(boxes);

    await page.reload();
    await button(page, 'Buy now: Gold').waitFor();
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/codes/revoke`, { codes: ['GOLD-77'] }));
    await comeBack(page);
    await dockSays(page, 'no longer valid');
    await button(page, 'Enter code: Gold').waitFor();
    await button(page, 'Buy now: Red').click();
    await heading(page, 'Reserved for you').waitFor();
  });

  it('come by a link, which outlasts the sign-in, to the storefront and the buy button', async () => {
    const sale = await saleWith('LINK-1');
    const page = await openPage({ viewport: PHONES.tiny });
    const address = `${engine.url}/sale/${sale.id}`;
    await page.goto(`${address}#code=link1`);
    await button(page, 'Sign in to use your code').waitFor();
    expect(page.url()).toBe(address);
    await page.goto(`${address}?lang=en#jwt=${mintJwt('ann')}`);
    await button(page, 'Buy now: Gold').waitFor();

    const shop = await openPage({ viewport: PHONES.tiny });
    const body = `<!doctype html><meta charset="utf-8"><script src="/assets/buy-button.js"></script>
      <spillway-buy sale="${sale.id}" sku="gold" jwt="${mintJwt('ann')}"></spillway-buy>`;
    await shop.route('**/shop', (route) => route.fulfill({ contentType: 'text/html', body }));
    await shop.goto(`${engine.url}/shop#spillway-code=wrong`);
    await shop.locator('.message', { hasText: 'That code doesn’t work' }).waitFor();
    await button(shop, 'Enter code: Gold').click();
    await shop.keyboard.type('link-1\n');
    await button(shop, 'Buy now: Gold').press('Enter');
    await heading(shop, 'Reserved for you').waitFor();
  });

  it('let in a buyer whom the waiting room has turned away', async () => {
    const sale = await roomSale(api, 1, { items, startsAt: secondsFromNow(-5), eligibility: { claim: 'member' } });
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/codes`, { codes: ['GUEST-1'] }), 201);
    const page = await visit(sale, 'ann', { viewport: PHONES.tiny });
    await dockSays(page, 'members only');
    await button(page, 'Have an access code?').click();
    await page.keyboard.type('guest1\n');
    await button(page, 'Buy now: Gold').waitFor();
    await button(page, 'Buy now: Gold').press('Enter');
    await heading(page, 'Reserved for you').waitFor();
  });

  it('are generated, imported and revoked in the console', async () => {
    const sale = await api.createSale({ items });
    const page = await openPage({ viewport: PHONES.tiny });
    await page.goto(`${engine.url}/console#/sales/${sale.id}`);
    await signIn(page, ADMIN_KEY);
    await follow(page, 'Access codes');
    await ask(page, 'Import', 'Import them', { Codes: 'VIP-1\n VIP-2,', 'Buyers for each code': '5' });
    await ask(page, 'Generate', 'Generate them', { 'How many codes': '1' });
    await ask(page, 'Revoke several', 'Revoke them', { Codes: 'vip2' });
    await page.getByRole('row', { name: /VIP-2.*Revoked/ }).waitFor();
    await expectAccessible(page);
    expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/codes`)).codes).toMatchObject([
      { code: 'VIP-1', uses: 5, status: 'ACTIVE' },
      { code: 'VIP-2', status: 'REVOKED' },
      { uses: 1 },
    ]);
  });
});
