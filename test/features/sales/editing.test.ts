import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, item, mintJwt, SKU, secondsFromNow } from '../../support/api.ts';
import { checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

eachSetup(
  'editing a live sale',
  ({ api }) => {
    const shop = checkoutOf(api);
    const put = (sale, fields) => api.admin('PUT', `/admin/sales/${sale.id}`, { ...sale.definition, ...fields });
    const press = async (sale, action) => bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/${action}`));
    const stockOf = (stock) => ({ items: [item(SKU, { stock })] });
    const refuses = async (sale, code, fields?) =>
      expect(await api.buyer().purchase(sale, fields)).toMatchObject({ code });
    const sells = (sale, fields?) => eventually(() => api.buyer().order(sale, fields));

    it('sells exactly what a restock adds', async () => {
      const sale = await api.createSale({ stock: 1 });
      await sells(sale);
      await api.updateSale(sale, stockOf(3));
      await sells(sale);
      await sells(sale);
      await refuses(sale, 'sold_out');
      await api.cleanAudit(sale);
    });

    it('reduces stock to what is unpaid, paid and written off, and no further', async () => {
      const sale = await api.createSale({ limitPerBuyer: 2 });
      await sells(sale);
      const order = await sells(sale, { quantity: 2 });
      bodyOf(await shop.pay(order));
      bodyOf(await shop.refund(order, { quantity: 1, restock: false }));
      expectProblem(await put(sale, stockOf(2)), 409, 'stock_below_held', { field: 'items[0].stock' });
      await api.updateSale(sale, stockOf(3));
      expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: 1, paid: 1, writtenOff: 1 });
      await refuses(sale, 'sold_out');
      await api.cleanAudit(sale);
    });

    it('adds an item, and removes one only if it never had an order', async () => {
      const sale = await api.createSale();
      await api.updateSale(sale, { items: [item(SKU), item('kite', { price: 500 })] });
      const order = await sells(sale, { sku: 'kite' });
      expect(order.amount).toBe(500);
      // A late payment may yet revive it.
      bodyOf(await shop.cancelAsBuyer(order));
      expectProblem(await put(sale, { items: [item(SKU)] }), 409, 'edit_refused', { field: 'items' });
      await api.updateSale(sale, { items: [item('kite', { price: 500 })] });
      await refuses(sale, 'unknown_item');
      await api.cleanAudit(sale);
    });

    it('moves the end either way', async () => {
      const sale = await api.createSale();
      expect(await api.updateSale(sale, { endsAt: secondsFromNow(-1) })).toMatchObject({ state: 'ENDED' });
      await eventually(() => refuses(sale, 'ended'));
      expect(await api.updateSale(sale, { endsAt: secondsFromNow(600) })).toMatchObject({ state: 'OPEN' });
      await sells(sale);
    });

    it('stays paused through an edit, takes payments meanwhile, and resumes', async () => {
      const sale = await api.createSale();
      const order = await sells(sale);
      await press(sale, 'pause');
      expect(await api.updateSale(sale, stockOf(20))).toMatchObject({ state: 'PAUSED' });
      await eventually(() => refuses(sale, 'paused'));
      expect(bodyOf(await shop.pay(order)).status).toBe('PAID');
      expect(await press(sale, 'resume')).toMatchObject({ state: 'OPEN' });
      await sells(sale);
    });

    it('ends now, once, and leaves orders their time to pay', async () => {
      const sale = await api.createSale();
      const order = await sells(sale);
      const { state, endsAt, revision } = await press(sale, 'end');
      expect(state).toBe('ENDED');
      expect(await press(sale, 'end')).toMatchObject({ endsAt, revision });
      expect(await press(sale, 'resume')).toMatchObject({ state: 'ENDED' });
      await eventually(() => refuses(sale, 'ended'));
      expect(bodyOf(await shop.pay(order))).toMatchObject({ status: 'PAID', payBy: order.payBy });
      expectProblem(await api.admin('POST', '/admin/sales/no-such-sale/end'), 404, 'unknown_sale');
    });

    it('ends a sale that has not opened', async () => {
      const sale = await api.createSale({ startsAt: secondsFromNow(600) });
      const { state, startsAt, endsAt } = await press(sale, 'end');
      expect(state).toBe('ENDED');
      await eventually(() => refuses(sale, 'ended'));
      expect(await api.updateSale(sale, { startsAt, endsAt, title: 'Called off' })).toMatchObject({ state: 'ENDED' });
    });

    it('keeps the planned times when it is ended in the presale, so the same definition reopens it', async () => {
      const member = (id) => api.buyer(id, mintJwt(id, { member: true }));
      const presale = { claim: 'member', startsAt: secondsFromNow(-60) };
      const sale = await api.createSale({ startsAt: secondsFromNow(600), presale });
      const planned = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`));
      await eventually(() => member('early').order(sale));
      const { endsAt, revision, ...ended } = await press(sale, 'end');
      expect(ended).toMatchObject({ state: 'ENDED', startsAt: planned.startsAt, presale: planned.presale });
      expect(bodyOf(await put(sale, { endsAt }))).toMatchObject({ state: 'ENDED', endsAt, revision });
      expect(bodyOf(await put(sale, {}))).toMatchObject({ state: 'SCHEDULED', endsAt: planned.endsAt });
      await eventually(() => member('later').order(sale));
      await api.cleanAudit(sale);
    });

    it.each([
      ['items[0].price', { items: [item(SKU, { price: 1, stock: 99 })] }],
      ['currency', { currency: 'EUR' }],
      ['startsAt', { startsAt: secondsFromNow(1800) }],
      ['visibility', { visibility: 'draft' }],
    ])('changes %s until a buyer has ordered, and then refuses the whole edit', async (field, edit) => {
      bodyOf(await put(await api.createSale(), edit));

      const sale = await api.createSale();
      await sells(sale);
      expectProblem(await put(sale, { ...edit, title: 'Changed' }), 409, 'edit_refused', { field });
      const after = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`));
      expect(after).toMatchObject({ revision: 1, title: sale.definition.title, items: [{ price: 9900, stock: 10 }] });
    });

    it("mends last year's dates, and the price of an item that nobody has ordered", async () => {
      const year = 365 * 86_400;
      const sale = await api.createSale({ startsAt: secondsFromNow(-year), endsAt: secondsFromNow(3600 - year) });
      const items = (price) => [item(SKU), item('kite', { price })];
      await api.updateSale(sale, { startsAt: secondsFromNow(-1), endsAt: secondsFromNow(3600), items: items(10) });
      await sells(sale);
      await api.updateSale(sale, { items: items(1000) });
      expect(await sells(sale, { sku: 'kite' })).toMatchObject({ amount: 1000 });
    });

    it('leaves orders alone when the limit and the time to pay shrink', async () => {
      const sale = await api.createSale({ limitPerBuyer: 3 });
      const ann = api.buyer();
      const order = await ann.order(sale, { quantity: 3 });
      await api.updateSale(sale, { limitPerBuyer: 1, paymentWindowSeconds: 60 });
      expect(bodyOf(await shop.pay(order))).toMatchObject({ status: 'PAID', payBy: order.payBy });
      bodyOf(await shop.refund(order, { quantity: 1 }));
      expect(await ann.purchase(sale)).toMatchObject({ code: 'limit_reached' });
      await api.cleanAudit(sale);
    });
  },
  { only: EVERY_DATABASE },
);
