// @module-tag slow
import { expect, it } from 'vitest';
import { entrant } from '../features/room/calls.ts';
import { describeInBrowser, expectAccessible } from '../support/browser.ts';
import { festivalFields } from '../support/festival-sale.ts';
import { faultAt, field, fill, press, sees, sharedConsole, touchPhone, visit } from './operators.ts';

describeInBrowser("the console's pools, slots and room", (openPage) => {
  const { api, read, open } = sharedConsole(openPage);

  it('are out of sight in a new sale until they are asked for', async () => {
    const page = await open('new-sale');
    await fill(page, { Id: 'fair', Title: 'Fair', Currency: 'EUR', SKU: 'adult', Name: 'Adult', Price: '90' });
    await fill(page, { Starts: '2097-02-06T10:00', Ends: '2097-02-06T20:00' });
    expect(
      await page
        .locator('label')
        .getByText(/pool|slot|only with$|one order/i)
        .count(),
    ).toBe(0);
    await press(page, 'Create sale');
    await faultAt(page, 'Stock', 'This is required');

    for (const button of ['Baskets, pools and slots…', 'Add a pool', 'Add a slot']) await press(page, button);
    await fill(page, { 'Different items in one order': '2', 'Claims that identify a person': 'phone， card ' });
    await fill(page, { 'Pool id': 'park ', 'Pool stock': '50', 'Takes from pools': 'prak' });
    await fill(page, { 'Slot id': '10', 'Slot starts': '2097-02-06T09:00', 'Slot ends': '2097-02-06T12:00' });
    await field(page, 'Sells in slot').selectOption('10');
    await press(page, 'Create sale');
    await faultAt(page, 'Slot starts', 'within the sale');
    await fill(page, { 'Slot starts': '2097-02-06T10:00' });
    await press(page, 'Create sale');
    await faultAt(page, 'Takes from pools', 'No pool has the id "prak"');
    await fill(page, { 'Takes from pools': 'park' });
    await press(page, 'Create sale');
    await sees(page, 'In all, 50 of 50');
    expect(await read('sales/fair')).toMatchObject({
      linesPerOrder: 2,
      limitBy: ['phone', 'card'],
      slots: [{ id: '10', endsAt: '2097-02-06T12:00:00.000Z' }],
      items: [{ pools: ['park'], slot: '10', available: 50 }],
    });
  });

  it('are run from a phone', async () => {
    const fields = festivalFields();
    const sale = await api.createSale({ ...fields, room: { ...fields.room, admitPerMinute: 1 } });
    const buyers = [];
    for (const phone of ['1', '2', '3']) buyers.push(await entrant(api, sale, undefined, { phone }));
    const page = await open(`sales/${sale.id}`, touchPhone(320));
    const card = (name: string) => page.getByRole('region', { name, exact: true });
    const figures = () => card('Waiting room').locator('dd').allInnerTexts();
    await expect.poll(async () => Number((await figures())[0])).toBeGreaterThan(0);
    await fill(page, { 'Admissions a minute': '0' });
    await press(page, 'Set pace');
    await faultAt(page, 'Admissions a minute', 'must be from 1 to');
    await fill(page, { 'Admissions a minute': '6000' });
    await page.keyboard.press('Enter');
    await sees(page, 'The pace is 6,000 a minute');
    for (const buyer of buyers) await expect.poll(async () => (await buyer.place()).admitted).toBe(true);
    await expect.poll(async () => (await figures()).slice(0, 2)).toEqual(['0', '3']);

    expect(await card('Slots').locator('.badge').allInnerTexts()).toEqual(['Open', 'Scheduled']);
    await press(card('Pools'), 'Restock');
    await fill(page, { 'Units to add': '20' });
    await press(page, 'Add units');
    await sees(page, 'In all, 150 of 150');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(320);
    await expectAccessible(page);
    await visit(page, 'sales');
    await sees(page, '150 of 150');
  });
});
