import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, item, SKU, saleDefinition, secondsFromNow } from '../../support/api.ts';
import { checkoutOf } from '../../support/orders.ts';
import { eachSetup } from '../../support/setups.ts';
import { inLine } from '../line/calls.ts';

const slot = (id: string, from: number, to: number) => ({
  id,
  startsAt: secondsFromNow(from),
  endsAt: secondsFromNow(to),
});

eachSetup('slots', ({ api }) => {
  const shop = checkoutOf(api);
  const put = (sale, fields) => api.admin('PUT', `/admin/sales/${sale.id}`, { ...sale.definition, ...fields });

  it("ends a slot's sales, line and late payments, while the next slot goes on", async () => {
    const [first, second] = [{ ...slot('10:00', -50, 600), title: '十点场' }, slot('14:00', 600, 1200)];
    const items = [item(SKU, { stock: 1, slot: '10:00' }), item('fan', { stock: 1, slot: '14:00' })];
    const sale = await api.createSale({ waitlist: true, slots: [first, second], items });
    expect(bodyOf(await api.get(`/seckill/sales/${sale.id}`))).toMatchObject({
      slots: [first, second],
      items: [{ slot: '10:00' }, { slot: '14:00' }],
    });
    const [ann, bob, cy] = [inLine(api, sale), inLine(api, sale), inLine(api, sale)];
    expect(await ann.purchase(sale, { sku: 'fan' })).toMatchObject({ code: 'not_started' });
    const order = await ann.order(sale);
    expectProblem(await bob.tryJoin({ skus: [SKU, 'fan'] }), 409, 'not_started', { field: 'skus[1]' });
    await bob.join();
    await cy.join();

    const moved = await put(sale, { slots: [{ ...first, startsAt: secondsFromNow(-40) }, second] });
    expectProblem(moved, 409, 'edit_refused', { field: 'slots[0].startsAt' });
    const postponed = await put(sale, { items: [{ ...items[0], slot: '14:00' }, items[1]] });
    expectProblem(postponed, 409, 'edit_refused', { field: 'items[0].slot' });

    const now = { ...second, startsAt: secondsFromNow(-10) };
    await api.updateSale(sale, { slots: [{ ...first, endsAt: now.startsAt }, now] });
    expect((await bob.place()).status).toBe('CLOSED');
    await eventually(async () => expect(await api.buyer().purchase(sale)).toMatchObject({ code: 'ended' }));
    expect(await ann.purchase(sale, { sku: 'fan' })).toMatchObject({ code: 'limit_reached' });
    await api.buyer().order(sale, { sku: 'fan' });
    expect(await bob.join({ skus: ['fan'] })).toMatchObject({ status: 'WAITING' });
    await eventually(async () => expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`)).waiting).toBe(1));

    bodyOf(await shop.cancelAsBuyer(order));
    expect(bodyOf(await shop.pay(order)).status).toBe('REFUND_DUE');
    expect(await api.stock(sale)).toMatchObject({ available: 1, kept: 0 });
    expect(bodyOf(await shop.reinstate(order)).status).toBe('PAID');

    // What is left of an ended round can move to the next. The place that was closed stays closed.
    await api.updateSale(sale, { items: [item(SKU, { stock: 2, slot: '14:00' }), items[1]] });
    expect(await api.stock(sale)).toMatchObject({ available: 1, kept: 0 });
    expect((await cy.place()).status).toBe('CLOSED');
    await api.cleanAudit(sale);
  });

  it('names the field that is wrong', async () => {
    const good = slot('a', 0, 60);
    for (const [fields, field] of [
      [{ slots: [good], items: [item(SKU, { slot: 'A' })] }, 'items[0].slot'],
      [{ items: [item(SKU, { slot: 'a' })] }, 'items[0].slot'],
      [{ slots: [good, good] }, 'slots[1].id'],
      [{ slots: [slot('a', -600, 60)] }, 'slots[0].startsAt'],
      [{ slots: [slot('a', 0, 7200)] }, 'slots[0].endsAt'],
      [{ slots: [{ ...good, endsAt: good.startsAt }] }, 'slots[0].endsAt'],
      [{ slots: Array.from({ length: 501 }, (_, n) => ({ ...good, id: `s${n}` })) }, 'slots'],
      [{ slots: [good], mode: 'draw', drawAt: secondsFromNow(600) }, 'slots'],
    ]) {
      const reply = await api.admin('PUT', '/admin/sales/wrong', saleDefinition(fields));
      expectProblem(reply, 400, 'invalid_request', { field });
    }
  });
});
