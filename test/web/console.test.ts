// @module-tag slow
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { keepDeadLetter } from '../../src/queue/dead-letters.ts';
import { apiAt, bodyOf, item, SKU, secondsFromNow } from '../support/api.ts';
import { describeInBrowser, PHONE } from '../support/browser.ts';
import { launchDemo, tempFolder } from '../support/program.ts';
import { startReceiver } from '../support/receiver.ts';
import { ask, faultAt, field, fill, follow, press, search, sees, sharedConsole, signIn, visit } from './operators.ts';

describeInBrowser('the console', (openPage) => {
  const { api, read, open, engine } = sharedConsole(openPage);

  it('makes a key, shows a narrow one no button that it may not use, and shuts out a revoked one', async () => {
    const sale = await api.createSale();
    const order = await api.buyer().order(sale);
    const page = await open('keys');
    await ask(page, 'New key', 'Make key', { Name: 'watcher' });
    const key = await page.locator('.secret').innerText();
    await press(page, 'Sign out');
    await signIn(page, 'wrong');
    await sees(page, 'That key is wrong');
    await signIn(page, key);
    await sees(page, 'This page needs a key with the scope admin');
    expect(await page.locator('nav a').allInnerTexts()).toEqual([
      'Sales',
      'Orders',
      'Blocks',
      'Settings',
      'Activity',
      'System',
    ]);

    await page.reload();
    for (const [route, loaded, buttons] of [
      ['sales', sale.id, ['All sales']],
      [`sales/${sale.id}`, 'Awaited', ['See orders', 'Export CSV', 'Run audit']],
      [`orders/${order.id}`, 'Timeline', []],
      ['settings', 'Rate limits', []],
      ['blocks', 'Find a buyer', []],
    ] as const) {
      await visit(page, route);
      await sees(page, loaded);
      expect(await page.locator('main :is(button, .button)').allInnerTexts(), route).toEqual(buttons);
    }
    expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] });
    bodyOf(await api.admin('DELETE', '/admin/keys/watcher'), 204);
    await sees(page, 'That key no longer works');
  });

  it('makes a key for one sale, which then sees only that sale and who changed it', async () => {
    const [own, other] = [await api.createSale(), await api.createSale()];
    const page = await open('keys');
    await ask(page, 'New key', 'Make key', {
      Name: 'brand',
      'Only for sales': ` ${own.id} `,
      Expires: '2099-01-01T00:00',
    });
    const key = await page.locator('.secret').innerText();
    bodyOf(await api.admin('POST', `/admin/sales/${own.id}/pause`));

    const limited = await open('activity', { key });
    await sees(limited, 'paused: false → true');
    expect(await limited.locator('nav a').allInnerTexts()).toEqual(['Sales', 'Orders', 'Activity']);
    expect(await limited.locator('main').innerText()).not.toContain(other.id);
    await visit(limited, 'settings');
    await sees(limited, 'your key is only for some');
  });

  it('creates a sale with exact prices and times, and keeps markup as text', async () => {
    const title = '<script>document.body.remove()</script><img src=x>';
    const page = await open('new-sale', { timezoneId: 'Europe/Berlin' });
    await field(page, 'Time zone').selectOption('Asia/Shanghai');
    await fill(page, { Id: 'spring', Title: title, Currency: 'USD', SKU: 'tea', Name: title, Stock: '5' });
    await fill(page, { Starts: '2097-02-06T20:00', Ends: '2097-02-06T19:00', Price: '19.999' });
    await sees(page, 'Your time: 6 Feb 2097');
    await press(page, 'Create sale');
    await faultAt(page, 'Price', 'USD has 2 decimal places');
    await fill(page, { Price: '19.99' });
    await press(page, 'Create sale');
    await faultAt(page, 'Ends', 'must be after the start');
    await fill(page, { Ends: '2097-02-06T21:00' });
    await press(page, 'Create sale');

    await page.getByRole('heading', { name: title, exact: true }).waitFor();
    await sees(page, '13:00:00 CET');
    expect(await read('sales/spring')).toMatchObject({
      startsAt: '2097-02-06T12:00:00.000Z',
      items: [{ price: 1999 }],
    });
    await follow(page, 'Sales');
    await page.getByRole('link', { name: title }).waitFor();
    expect(await page.locator('body script, body img').count()).toBe(0);
  });

  it("edits a sale without losing a field, a millisecond or somebody else's edit", async () => {
    const sale = await api.createSale({
      description: 'Two\r\nlines',
      eligibility: { claim: 'tier', oneOf: [3, '3'] },
      presale: { claim: 'vip', startsAt: secondsFromNow(-600) },
    });
    const page = await open(`sales/${sale.id}/edit`);
    await fill(page, { Title: 'Mine', 'Seconds to pay': '300' });
    const theirs = await api.updateSale(sale, { title: 'Theirs', items: [item(SKU, { stock: 77 }), item('new')] });
    await press(page, 'Save changes');
    await faultAt(page, 'Title', 'Somebody else has changed this to “Theirs”');
    expect((await read(`sales/${sale.id}`)).revision).toBe(theirs.revision);

    await press(page, 'Save changes');
    await sees(page, 'Live funnel');
    const mine = { title: 'Mine', paymentWindowSeconds: 300, revision: theirs.revision + 1 };
    expect(await read(`sales/${sale.id}`)).toEqual({ ...theirs, ...mine, serverTime: expect.any(String) });
  });

  it('runs a sale from a phone', async () => {
    const sale = await api.createSale({ stock: 1 });
    const page = await open(`sales/${sale.id}`, { viewport: PHONE });
    const order = await api.buyer().order(sale);
    await api.buyer().buy(sale);
    await expect.poll(() => page.locator('[data-step]').allInnerTexts()).toEqual([...'210110000']);
    expect(await page.getByRole('button', { name: 'crowd' }).count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);

    await ask(page, 'Restock', 'Add units', { 'Units to add': '4' });
    expect(await api.stock(sale)).toMatchObject({ stock: 5, available: 4 });
    await press(page, 'Pause');
    await sees(page, 'Nobody can buy');
    expect(await api.buyer().purchase(sale)).toMatchObject({ code: 'paused' });
    await expect.poll(() => page.locator('[data-step]').allInnerTexts()).toEqual([...'310110100']);
    await press(page, 'Resume');
    await press(page, 'Run audit');
    await sees(page, 'Everything adds up');
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(order.id);
    await ask(page, 'End', 'Go back');
    expect((await read(`sales/${sale.id}`)).state).toBe('OPEN');
    await ask(page, 'End', 'End the sale');
    expect((await read(`sales/${sale.id}`)).state).toBe('ENDED');
  });

  it('finds orders by any id, and extends, cancels and refunds them', async () => {
    const sale = await api.createSale();
    const [unpaid, paid] = [await api.buyer('a&b=张伟?').order(sale), await api.buyer().order(sale)];
    bodyOf(await api.admin('POST', `/admin/orders/${paid.id}/pay`, { paymentId: 'pay-1' }));
    const page = await open('orders');
    await search(page, unpaid.buyerId);
    await follow(page, unpaid.id);
    await ask(page, 'Extend', 'Extend');
    await ask(page, 'Cancel order', 'Cancel it');
    await expect
      .poll(() => page.locator('.timeline strong').allInnerTexts())
      .toEqual(['Created', 'Extended', 'Cancelled']);

    await follow(page, 'Orders');
    for (const id of [` ${paid.id} `, 'pay-1']) {
      await search(page, id);
      await expect.poll(() => page.locator('td .id').allInnerTexts()).toEqual([paid.id]);
    }
    await follow(page, paid.id);
    await ask(page, 'Refund', 'Record refund', { 'Refund id': 'refund-1' });
    await sees(page, '99.00 CNY, refund refund-1');
    expect(await api.stock(sale)).toMatchObject({ available: 9, writtenOff: 1 });
  });

  it('reinstates an order that is due a refund', async () => {
    const sale = await api.createSale();
    const { id } = await api.buyer().order(sale);
    bodyOf(await api.admin('POST', `/admin/orders/${id}/cancel`));
    bodyOf(await api.admin('POST', `/admin/orders/${id}/pay`, { paymentId: 'late' }));
    const page = await open(`orders/${id}`);
    await ask(page, 'Reinstate', 'Reinstate it');
    await sees(page, 'payment late, reinstated');
    expect(await api.stock(sale)).toMatchObject({ available: 9, paid: 1 });
  });

  it('answers "I won but have no order"', async () => {
    const { committer, database, tokens } = engine().app.parts;
    const sale = await api.createSale({ stock: 0 });
    const [late, dead] = ['late', 'dead'].map((buyerId) => {
      return { id: tokens.newId(Date.now()), buyerId, lines: [{ sku: SKU, quantity: 1 }], channel: '', trace: '' };
    });
    await committer.submit(sale.id, { type: 'buy', request: late, admitted: true });
    await keepDeadLetter(database, {
      saleId: sale.id,
      failedAt: 1,
      request: dead,
      attempts: 16,
      error: 'disk says no',
    });
    await committer.submit(sale.id, { type: 'abandon', request: dead });

    const page = await open('system');
    await sees(page, String(process.pid));
    await follow(page, dead.id);
    await sees(page, 'given up after 16 attempts: disk says no');
    await search(page, 'late');
    await sees(page, 'The last units had gone');
    await search(page, '0'.repeat(32));
    await sees(page, 'Nothing is known of this id');
  });

  it('changes only the settings that were typed, and logs it', async () => {
    const page = await open('settings');
    await fill(page, { Burst: '1234', 'Shop origins': 'https://a.example\nnonsense' });
    bodyOf(await api.admin('PATCH', '/admin/settings', { blockedBuyers: ['bot'] }));
    await press(page, 'Save settings');
    await faultAt(page, 'Shop origins', 'Entry 2: This must be like');
    await fill(page, { 'Shop origins': 'https://a.example ' });
    await press(page, 'Save settings');
    await sees(page.getByRole('region', { name: 'Changes' }), 'Burst: 1,234');
    expect(await read('settings')).toMatchObject({ blockedBuyers: ['bot'], corsOrigins: ['https://a.example'] });
  });

  it("blocks ids as they were pasted, and keeps two operators' additions", async () => {
    bodyOf(await api.admin('PATCH', '/admin/settings', { blockedBuyers: [] }));
    const [one, other] = [await open('blocks'), await open('blocks')];
    await press(one, 'Block');
    await fill(one, { 'Buyer ids': 'bot5 bot6' });
    await press(one, 'Block them');
    await faultAt(one, 'Buyer ids', 'has a space');
    await ask(other, 'Block', 'Block them', { 'Buyer ids': 'bot2 ', Addresses: ' 203.0.113.0/24' });
    await fill(one, { 'Buyer ids': 'bot5, bot6, bot2' });
    await press(one, 'Block them');
    await sees(one, 'Blocked: 2. Already blocked: 1.');
    const lists = { blockedBuyers: ['bot2', 'bot5', 'bot6'], blockedRanges: ['203.0.113.0/24'] };
    expect(await read('settings')).toMatchObject(lists);

    await press(one.getByRole('row', { name: /bot5/ }), 'Unblock');
    await press(one, 'Yes, unblock');
    await sees(one, 'Unblocked: 1.');
    await fill(one, { 'Find a buyer id or an address, exactly as it was blocked': 'bot5 ' });
    await sees(one, 'This is not on the list.');
    expect((await read('settings')).blockedBuyers).toEqual(['bot2', 'bot6']);
  });

  it('adds a webhook, shows its failures and replays them', async () => {
    const receiver = await startReceiver(() => 500);
    const page = await open('webhooks');
    await ask(page, 'New webhook', 'Add webhook', { Id: 'shop', URL: receiver.url });
    receiver.secret = await page.locator('.secret').innerText();
    const order = await api.buyer().order(await api.createSale());
    await follow(page, 'shop');
    await sees(page, 'HTTP 500');
    receiver.respond = () => 204;
    const [replay] = await Promise.all([page.waitForResponse(/\/replay$/), press(page, 'Replay all')]);
    expect(replay.status()).toBe(202);
    expect(await receiver.waitFor(1)).toMatchObject([{ body: { data: { id: order.id } } }]);
    await ask(page, 'Delete', 'Delete it');
    await sees(page, 'There are no webhooks yet');
  });

  it('sends one crowd at a time in the demo, for the admin key only', async () => {
    const cwd = tempFolder();
    const demo = await launchDemo({ cwd });
    const key = readFileSync(demo.banner.match(/Admin key +(\S+)/)?.[1] ?? '', 'utf8').trim();
    const send = async (bearer?: string) =>
      (await apiAt(demo.url).call('POST', '/demo/crowd', { bearer, body: { saleId: 'demo' } })).status;
    expect(await send()).toBe(401);

    const page = await openPage();
    await page.goto(`${demo.url}/console#/sales/demo`);
    await signIn(page, key);
    await press(page, 'Send a crowd of 3,000');
    await sees(page, 'The crowd is buying');
    expect(await send(key)).toBe(409);
    await expect.poll(() => page.locator('[data-step="soldOut"]').innerText()).not.toBe('0');
  });
});
