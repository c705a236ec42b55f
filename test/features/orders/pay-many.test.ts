import { expect, it } from 'vitest';
import { bodyOf, expectProblem, uniqueId } from '../../support/api.ts';
import { eachSetup } from '../../support/setups.ts';

eachSetup('many payments in one call', ({ api }) => {
  it('get a result each, within the limits of the key', async () => {
    const [own, other] = [await api.createSale(), await api.createSale()];
    const [a, b, c] = await Promise.all([own, own, other].map((sale) => api.buyer().order(sale)));
    const input = { name: uniqueId('key'), scope: 'orders', sales: [own.id] };
    const { key } = bodyOf(await api.admin('POST', '/admin/keys', input), 201);
    const send = (payments) => api.call('POST', '/admin/orders/pay', { bearer: key, body: { payments } });
    const payments = [
      { orderId: a.id, paymentId: 'p', amount: 9900 },
      { orderId: a.id, paymentId: 'twice' },
      { orderId: b.id, paymentId: 'short', amount: 1 },
      { orderId: c.id, paymentId: 'p' },
      { orderId: '\0', paymentId: 'p' },
      { orderId: b.id, paymentId: 'p' },
    ];
    expectProblem(await send([...payments, { orderId: a.id }]), 400, 'invalid_request', {
      field: 'payments[6].paymentId',
    });
    expectProblem(await send(Array(1_001).fill(payments[0])), 400, 'invalid_request', { field: 'payments' });

    // By the second call, the last payment has paid the order of the short one.
    for (const short of ['amount_mismatch', 'already_paid']) {
      const { results } = bodyOf(await send(payments));
      expect(results.map(({ orderId }) => orderId)).toEqual(payments.map(({ orderId }) => orderId));
      const words = results.map(({ order, problem }) => order?.status ?? problem.code);
      expect(words).toEqual(['PAID', 'already_paid', short, 'forbidden', 'unknown_order', 'PAID']);
    }
    expect(bodyOf(await api.admin('GET', `/admin/sales/${own.id}/totals`)).money).toMatchObject({ received: 29_701 });
    expect(await api.orders(other)).toMatchObject([{ status: 'UNPAID' }]);
    await api.cleanAudit(own);
  });
});
