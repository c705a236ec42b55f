import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, item, SKU, secondsFromNow } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup('sale pages', ({ api }) => {
  const page = async (sale) => bodyOf(await api.get(`/seckill/sales/${sale.id}`));
  const listedIds = async () => bodyOf(await api.get('/seckill/sales')).sales.map(({ id }) => id);
  const stateBecomes = (sale, state) => eventually(async () => expect((await page(sale)).state).toBe(state));

  it("shows the sale and the server's time without a login", async () => {
    const sale = await api.createSale({ items: [item('x'), item('y', { stock: 0, price: 1 })] });
    const before = Date.now();
    const shown = await page(sale);

    expect(shown).toMatchObject({
      id: sale.id,
      title: 'Lantern drop',
      currency: 'CNY',
      state: 'OPEN',
      items: [
        { sku: 'x', title: 'Red lantern', price: 9900, available: 10 },
        { sku: 'y', price: 1, available: 0 },
      ],
    });
    expect(Date.parse(shown.serverTime)).toBeGreaterThan(before - 1000);
    expect(Date.parse(shown.serverTime)).toBeLessThan(Date.now() + 1000);
  });

  it("follows the stock, and keeps the shop's own counts out of it", async () => {
    const sale = await api.createSale();
    await page(sale);
    await api.buyer().order(sale);

    await eventually(async () => {
      expect((await page(sale)).items).toMatchObject([{ sku: SKU, available: 9 }]);
    });
    expect((await page(sale)).items[0]).not.toHaveProperty('unpaid');
  });

  it('lists public sales only, and shows unlisted ones by id', async () => {
    const unlisted = await api.createSale();
    await api.createSale({ visibility: 'draft' });
    const listed = await api.createSale({ visibility: 'public' });

    await eventually(async () => expect(await listedIds()).toEqual([listed.id]));
    expect(await page(unlisted)).toMatchObject({ id: unlisted.id });
  });

  it('answers for a draft as for a sale that does not exist, until it is published', async () => {
    const sale = await api.createSale({ visibility: 'draft' });
    const ann = api.buyer();
    for (const saleId of [sale.id, 'no-such-sale']) {
      expectProblem(await api.get(`/seckill/sales/${saleId}`), 404, 'unknown_sale');
      expectProblem(await ann.send('POST', '/seckill/token', { saleId }), 404, 'unknown_sale');
    }

    await api.updateSale(sale, { visibility: 'unlisted' });
    await stateBecomes(sale, 'OPEN');
    expect(await ann.order(sale)).toMatchObject({ saleId: sale.id });
  });

  it('hides an upcoming sale that goes back to being a draft, from holders of a token too', async () => {
    const sale = await api.createSale({ startsAt: secondsFromNow(600) });
    const ann = api.buyer();
    const { token } = await ann.token(sale);
    await api.updateSale(sale, { visibility: 'draft', startsAt: secondsFromNow(-60) });
    expectProblem(await ann.buy(sale, { token }), 404, 'unknown_sale');
  });

  it('opens and ends by the clock alone, and an early click costs nothing', async () => {
    const sale = await api.createSale({ startsAt: secondsFromNow(600) });
    const [ann, bob] = [api.buyer(), api.buyer()];
    const [early, late] = [await ann.token(sale), await bob.token(sale)];
    expect((await page(sale)).state).toBe('SCHEDULED');
    expectProblem(await ann.buy(sale, { token: early.token }), 409, 'not_started');

    await api.updateSale(sale, { startsAt: secondsFromNow(0.5) });
    await stateBecomes(sale, 'OPEN');
    const order = await ann.order(sale, { token: early.token });
    expect(Date.parse(order.createdAt)).toBeGreaterThanOrEqual(Date.parse(sale.definition.startsAt));

    await api.updateSale(sale, { endsAt: secondsFromNow(0.5) });
    await stateBecomes(sale, 'ENDED');
    expectProblem(await bob.buy(sale, { token: late.token }), 409, 'ended');
  });

  it('reads 10:00 in Shanghai as 02:00 UTC', async () => {
    const sale = await api.createSale({
      startsAt: '2099-02-06T10:00:00+08:00',
      endsAt: '2099-02-06T04:00:00+01:00',
    });
    const { startsAt, endsAt } = await page(sale);

    // With an offset, a browser can show the time in its own zone.
    expect(startsAt).toMatch(/(Z|[+-]\d\d:\d\d)$/);
    expect(new Date(startsAt).toISOString()).toBe('2099-02-06T02:00:00.000Z');
    expect(new Date(endsAt).toISOString()).toBe('2099-02-06T03:00:00.000Z');
  });

  it('opens at the instant meant, not at the digits on the clock', async () => {
    const inZone = (seconds, hours, offset) => secondsFromNow(seconds + hours * 3600).replace('Z', offset);
    const open = await api.createSale({ startsAt: inZone(-60, 8, '+08:00') });
    const upcoming = await api.createSale({ startsAt: inZone(600, -5, '-05:00') });

    expect(await api.buyer().purchase(open)).toMatchObject({ status: 'SUCCESS' });
    expectProblem(await api.buyer().buy(upcoming), 409, 'not_started');
  });
});
