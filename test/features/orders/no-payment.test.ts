import { expect, it } from 'vitest';
import { bodyOf, expectProblem } from '../../support/api.ts';
import { checkoutOf } from '../../support/orders.ts';
import { eachSetup } from '../../support/setups.ts';
import { inLine } from '../line/calls.ts';

eachSetup('a sale that requires no payment', ({ api }) => {
  it('makes paid orders, also from its line, and counts no money for them', async () => {
    const shop = checkoutOf(api);
    const sale = await api.createSale({ requirePayment: false, stock: 1, limitPerBuyer: 2, waitlist: true });
    const get = async (path: string) => bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/${path}`));
    expect(bodyOf(await api.get(`/seckill/sales/${sale.id}`)).requirePayment).toBe(false);
    const order = await api.buyer().order(sale);
    expect(order).toMatchObject({ status: 'PAID', amount: 9900, payments: [] });
    expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: 0, paid: 1 });
    expect((await get('events')).events).toMatchObject([
      { type: 'order.created', data: { status: 'PAID', version: 1 } },
      { type: 'order.paid', data: { status: 'PAID', version: 2 } },
    ]);

    expectProblem(await shop.cancelAsBuyer(order), 409, 'invalid_state');
    expectProblem(await shop.pay(order), 409, 'already_paid');
    const edit = await api.admin('PUT', `/admin/sales/${sale.id}`, { ...sale.definition, requirePayment: true });
    expectProblem(edit, 409, 'edit_refused', { field: 'requirePayment' });

    const bob = inLine(api, sale);
    const place = await bob.join();
    expect(bodyOf(await shop.refund(order)).status).toBe('REFUNDED');
    expect((await shop.read(order)).timeline.at(-1)).toMatchObject({ type: 'order.refunded', quantity: 1, amount: 0 });
    expect(await bob.served()).toMatchObject({ status: 'PAID' });
    // A join whose answer was lost is sent again, and must not become a second place.
    expect(await bob.join()).toMatchObject({ id: place.id, status: 'SERVED' });

    expect(await get('totals')).toMatchObject({
      byStatus: { PAID: { orders: 1, amount: 9900 } },
      money: { received: 9900, rejected: 9900, net: 0, refunded: 0, refundDue: 0, unpaid: 0 },
    });
    await api.cleanAudit(sale);
  });
});
