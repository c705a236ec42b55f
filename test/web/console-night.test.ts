// @module-tag slow
// The console under a hurried operator, while orders change and things break.
import { expect, it, onTestFinished } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/features/settings/schemas.ts';
import { reachDrawTime } from '../features/draw/draw-time.ts';
import { inLine } from '../features/line/calls.ts';
import { bodyOf, eventually, secondsFromNow, tally, uniqueId } from '../support/api.ts';
import { describeInBrowser, expectAccessible } from '../support/browser.ts';
import { startProxy } from '../support/proxy.ts';
import { deleteWebhooks, startReceiver } from '../support/receiver.ts';
import {
  ask,
  faultAt,
  field,
  fill,
  follow,
  press,
  search,
  sees,
  sharedConsole,
  touchPhone,
  visit,
} from './operators.ts';

describeInBrowser('the console on the night', (openPage) => {
  const { api, read, open, engine } = sharedConsole(openPage);
  const act = (order, action, body?) => api.admin('POST', `/admin/orders/${order.id}/${action}`, body);

  async function draw() {
    const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(1_800), stock: 2, ordersPerMinute: 1 });
    const entrants = [0, 1, 2].map(() => inLine(api, sale));
    for (const entrant of entrants) await entrant.join();
    return { sale, entrants };
  }

  it('finds an entrant, a winner who has no order yet, and a buyer who waits', async () => {
    const { sale, entrants } = await draw();
    const page = await open('orders', touchPhone(360));
    await search(page, `${entrants[0].id} `);
    await sees(page, 'has entered the draw');
    await reachDrawTime(engine(), sale);
    const statuses = await eventually(async () => {
      const now = await Promise.all(entrants.map(async (entrant) => (await entrant.place()).status));
      expect(now.toSorted()).toEqual(['SERVED', 'WAITING', 'WON']);
      return now;
    });
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/pause`));
    await search(page, entrants[statuses.indexOf('WON')].id);
    await sees(page, 'The buyer won the draw');
    await search(page, entrants[statuses.indexOf('WAITING')].id);
    await sees(page, 'The buyer is waiting');
    expect(await page.getByText('Nothing is known').count()).toBe(0);
  });

  it('stays paused after a second tap, and after a double click', async () => {
    const sale = await api.createSale();
    const page = await open(`sales/${sale.id}`, touchPhone(390));
    const switches: string[] = [];
    page.on('request', (request) => request.method() === 'POST' && switches.push(request.url().split('/').at(-1)));
    // The second tap comes the moment that the button changes its meaning, however slow the machine is.
    await page.evaluate(`new MutationObserver((_, observer) => {
      const resume = [...document.querySelectorAll('button')].find((button) => button.textContent === 'Resume');
      if (resume) { observer.disconnect(); resume.click(); }
    }).observe(document.body, { subtree: true, childList: true, characterData: true })`);
    await page.getByRole('button', { name: 'Pause' }).tap();
    await press(page, 'Resume');
    await page.getByRole('button', { name: 'Pause' }).dblclick({ delay: 150 });
    await page.getByRole('button', { name: 'Resume', disabled: false }).waitFor();
    expect(switches).toEqual(['pause', 'resume', 'pause']);
    expect((await read(`sales/${sale.id}`)).state).toBe('PAUSED');
  });

  it('really limits when the rate is lowered', async () => {
    onTestFinished(() => api.admin('PATCH', '/admin/settings', { saleRate: DEFAULT_SETTINGS.saleRate }));
    const page = await open('settings');
    await fill(page, { 'Purchases a second': '1' });
    expect(await field(page, 'Burst').inputValue()).toBe('4');
    await press(page, 'Save settings');
    await sees(page, 'Saved.');
    expect((await read('settings')).saleRate).toEqual({ perSecond: 1, burst: 4 });
    const sale = await api.createSale({ stock: 30 });
    const outcomes = await Promise.all(Array.from({ length: 30 }, () => api.buyer().purchase(sale)));
    expect(tally(outcomes).rate_limited).toBeGreaterThan(0);
  });

  it('counts a pasted refund id once, and leads from a rejected payment to its return', async () => {
    const sale = await api.createSale({ limitPerBuyer: 3 });
    const order = await api.buyer().order(sale, { quantity: 3 });
    bodyOf(await act(order, 'pay', { paymentId: 'first' }));
    bodyOf(await act(order, 'pay', { paymentId: 'second' }), 409);
    bodyOf(await act(order, 'refund', { refundId: 're_1', quantity: 1, restock: false }));
    const page = await open(`sales/${sale.id}`, touchPhone(320));
    await follow(page, '297.00 CNY');
    await follow(page, order.id);
    await press(page, 'Refund');
    await fill(page, { 'Refund id': 're_1 ', Units: '1' });
    await press(page, 'Record refund');
    await faultAt(page, 'Refund id', 'recorded already');
    await expectAccessible(page);
    await press(page, 'Go back');
    await ask(page, 'Mark returned', 'It is returned');
    await sees(page, 'Payment returned');
    expect((await read(`sales/${sale.id}/totals`)).money).toMatchObject({ refunded: 9900, toReturn: 0 });
  });

  it('says what will be lost', async () => {
    const page = await open(`sales/${(await draw()).sale.id}`);
    await press(page, 'End');
    await sees(page, 'The draw is called off, and nobody wins. Entries so far: 3.');

    await visit(page, 'new-sale');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    const id = uniqueId('past');
    await fill(page, {
      Id: `${id} `,
      Title: 'Old',
      Currency: 'jpy ',
      SKU: 'tea',
      Name: 'Tea',
      Stock: '5',
      Price: '500',
    });
    await fill(page, { Starts: '2020-02-06T20:00', Ends: '2020-02-06T21:00' });
    const asked = page.waitForEvent('dialog').then(async (dialog) => {
      await dialog.dismiss();
      return dialog.message();
    });
    await follow(page, 'Orders');
    expect(await asked).toContain('will be lost');
    await page.waitForURL(/new-sale/);
    await press(page, 'Create sale');
    await sees(page.getByRole('dialog'), 'The end is in the past');
    expect((await api.admin('GET', `/admin/sales/${id}`)).status).toBe(404);
    await press(page, 'Save anyway');
    await sees(page, 'Live funnel');
    expect(await read(`sales/${id}`)).toMatchObject({ currency: 'JPY', items: [{ price: 500 }] });
  });

  it('says what happened when an order changes under a dialog, or a call fails after Esc', async () => {
    const sale = await api.createSale();
    const page = await open('orders');
    const dialog = page.getByRole('dialog');
    for (const [label, confirm, title, action, body, status] of [
      ['Cancel order', 'Cancel it', 'Cancel this order?', 'cancel', undefined, 'Cancelled'],
      ['Extend', 'Extend', 'Give more time to pay', 'pay', { paymentId: 'p' }, 'Paid'],
    ] as const) {
      const order = await api.buyer().order(sale);
      await visit(page, `orders/${order.id}`);
      await press(page, label);
      bodyOf(await act(order, action, body));
      await sees(page.locator('.timeline'), status);
      expect(await dialog.getByRole('heading').innerText()).toBe(title);
      await press(dialog, confirm);
      await sees(dialog, `Its status is now “${status}”`);
      await press(dialog, 'Go back');
    }

    await visit(page, `orders/${(await api.buyer().order(sale)).id}`);
    await page.route('**/cancel', async (route) => {
      await page.keyboard.press('Escape');
      await page.locator('dialog').waitFor({ state: 'detached' });
      await route.abort();
    });
    await press(page, 'Cancel order');
    await press(page, 'Cancel it');
    await sees(page, '“Cancel this order?” ran into a problem. The engine did not answer.');
  });

  it('does not restock twice when the first answer was lost', async () => {
    const sale = await api.createSale({ stock: 10 });
    const page = await open(`sales/${sale.id}`);
    await page.route(`**/admin/sales/${sale.id}`, async (route) => {
      if (route.request().method() !== 'PUT') return route.continue();
      await route.fetch();
      await route.abort();
    });
    await press(page, 'Restock');
    await fill(page, { 'Units to add': '5' });
    await press(page, 'Add units');
    await sees(page, 'It may have been done');
    await press(page, 'Add units');
    await sees(page, 'the stock has become 15');
    expect((await api.stock(sale)).stock).toBe(15);
  });

  it('tells of failing and disabled webhooks, and of a frozen engine', async () => {
    onTestFinished(() => deleteWebhooks(api));
    const receiver = await startReceiver(() => 500);
    await receiver.register(api);
    const sale = await api.createSale();
    const proxy = await startProxy(engine().url);
    const page = await open('webhooks', { at: `${proxy.url}/console` });
    await sees(page, 'Active');
    await api.buyer().order(sale);
    await sees(page.locator('.badge.bad').locator('..'), 'Failing');
    await sees(page, 'Your shop is missing events');
    receiver.respond = () => 410;
    await api.buyer().order(sale);
    await follow(page, receiver.id);
    await sees(page, 'answered 410 Gone');
    await ask(page, 'Replay a sale', 'Send them all', { 'Sale id': sale.id });
    await sees(page, 'Nothing is sent until the webhook is enabled');

    proxy.freeze();
    await sees(page, 'The engine is not answering');
    // This is said while the call is still waiting, long before it times out.
    await sees(page, 'What you see is out of date. Waiting for the engine');
    proxy.heal();
    await page.getByText('The engine is not answering').waitFor({ state: 'detached' });
  });
});
