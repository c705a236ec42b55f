import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, item, SKU, tally } from '../../support/api.ts';
import { checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { atRest, inLine, restock, soldOut } from './calls.ts';

eachSetup(
  'a waitlist',
  ({ api }) => {
    const shop = checkoutOf(api);

    it('gives a returned unit to the buyer who waited, not to those who arrive', async () => {
      const { sale, orders, bob } = await soldOut(api);
      expectProblem(await bob.buy(sale), 409, 'sold_out');
      const place = await bob.join({ channel: 'app' });
      expect(place).toMatchObject({ status: 'WAITING', position: 1, skus: [SKU], quantity: 1 });
      const arrive = () => Promise.all(Array.from({ length: 5 }, () => api.buyer().purchase(sale)));
      const [during] = await Promise.all([arrive(), shop.cancelAsBuyer(orders[0])]);
      expect(tally([...during, ...(await arrive())])).toEqual({ sold_out: 10 });
      expect(await bob.served()).toMatchObject({ id: place.id, buyerId: 'bob', status: 'UNPAID', channel: 'app' });
      await api.cleanAudit(sale);
    });

    it('gives each place one item, the most wanted that there is', async () => {
      const stocked = (stock) => ['s', 'm', '张/"伟"'].map((sku) => item(sku, { stock }));
      const { sale, bob, cy, dee } = await soldOut(api, { items: stocked(0), limitPerBuyer: 3 });
      await bob.join({ skus: ['m', 's'] });
      await cy.join({ skus: ['m', '张/"伟"', 's'] });
      await dee.join({ skus: ['m'] });
      await api.updateSale(sale, { items: stocked(1) });
      expect([(await bob.served()).sku, (await cy.served()).sku]).toEqual(['m', '张/"伟"']);
      await atRest(api, sale, 1, 's');
      expect(await dee.place()).toMatchObject({ status: 'WAITING', position: 1 });
      await api.cleanAudit(sale);
    });

    it('passes over a place that does not fit, and serves it first once two single units are back', async () => {
      const { sale, orders, bob, cy, dee } = await soldOut(api, { stock: 3, limitPerBuyer: 2 });
      await bob.join({ quantity: 2 });
      await cy.join();
      await shop.cancel(orders[0]);
      await cy.served();
      await shop.cancel(orders[1]);
      await atRest(api, sale, 1);
      expect(await bob.place()).toMatchObject({ status: 'WAITING', position: 1 });
      await dee.join({ quantity: 2 });
      await shop.cancel(orders[2]);
      expect(await bob.served()).toMatchObject({ quantity: 2 });
      expect(await dee.place()).toMatchObject({ status: 'WAITING', position: 1 });
      await api.cleanAudit(sale);
    });

    it('counts positions, and sends one who leaves and returns to the back', async () => {
      const { sale, orders, bob, cy, dee } = await soldOut(api);
      const positions = () => Promise.all([bob, cy, dee].map(async (each) => (await each.place()).position));
      expectProblem(await bob.read(), 404, 'not_in_line');
      expectProblem(await bob.leave(), 404, 'not_in_line');
      const first = await bob.join();
      expect([(await cy.join()).position, (await dee.join()).position]).toEqual([2, 3]);
      for (const _ of [1, 2]) expect(bodyOf(await bob.leave())).toMatchObject({ id: first.id, status: 'LEFT' });
      expect(await positions()).toEqual([null, 1, 2]);
      expect((await bob.join()).id).not.toBe(first.id);
      expect(await positions()).toEqual([3, 1, 2]);
      await shop.cancel(orders[0]);
      await cy.served();
      expect(bodyOf(await cy.leave()).status).toBe('SERVED');
      expect(await positions()).toEqual([2, null, 1]);
      expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`)).waiting).toBe(2);
      await api.cleanAudit(sale);
    });

    it('answers a join that is sent again with the same place, even once it is an order', async () => {
      const { sale, bob } = await soldOut(api, { stock: 0, limitPerBuyer: 5 });
      const [place, ...copies] = await Promise.all([bob.join(), bob.join(), bob.join()]);
      expect(copies).toEqual([place, place]);
      expectProblem(await bob.tryJoin({ quantity: 2 }), 409, 'already_in_line');
      await restock(api, sale, 3);
      await bob.served();
      expect(await bob.join()).toMatchObject({ id: place.id, status: 'SERVED' });
      await atRest(api, sale, 2);
      await api.cleanAudit(sale);
    });

    it('puts on sale what nobody in line can take', async () => {
      const { sale, orders, bob } = await soldOut(api, { stock: 2, limitPerBuyer: 2 });
      await bob.join({ quantity: 2 });
      await shop.cancel(orders[0]);
      await atRest(api, sale, 1);
      await eventually(() => api.buyer().order(sale));
      await api.cleanAudit(sale);
    });

    it('moves on when the order that it made expires', { tags: 'slow' }, async () => {
      const { sale, bob, cy } = await soldOut(api, { stock: 0, paymentWindowSeconds: 1, paymentGraceSeconds: 0 });
      await bob.join();
      await cy.join();
      await restock(api, sale, 1);
      await cy.served();
      expect(await bob.served()).toMatchObject({ status: 'EXPIRED' });
    });

    it('passes over a buyer who is at the limit or has lapsed too often, until the limit is raised', async () => {
      const stocked = (stock) => [item(SKU, { stock }), item('other')];
      const sale = await api.createSale({ waitlist: true, items: stocked(0), lapsesPerBuyer: 1 });
      const [full, lapsed, next] = [1, 2, 3].map(() => inLine(api, sale));
      for (const each of [full, lapsed, next]) await each.join();
      await full.order(sale, { sku: 'other' });
      await shop.cancelAsBuyer(await lapsed.order(sale, { sku: 'other' }));
      await api.updateSale(sale, { items: stocked(2) });
      await next.served();
      await atRest(api, sale, 1);
      await api.updateSale(sale, { limitPerBuyer: 2 });
      await full.served();
      await lapsed.leave();
      expectProblem(await lapsed.tryJoin(), 409, 'limit_reached', { allowance: 0, limit: 'lapses' });
      await api.cleanAudit(sale);
    });
  },
  { only: EVERY_DATABASE },
);
