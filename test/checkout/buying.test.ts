import { expect, it } from 'vitest';
import { bodyOf, expectProblem, item, SKU, tally } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup('buying', ({ api }) => {
  it('turns a purchase into an unpaid order', async () => {
    const sale = await api.createSale({
      limitPerBuyer: 5,
      paymentWindowSeconds: 120,
      checkoutUrl: 'https://shop.example/checkout?order={orderId}',
    });
    const ann = api.buyer('ann');
    const { token, requestId } = await ann.token(sale);

    const reply = await ann.buy(sale, { token, quantity: 3, channel: 'mini-app' });
    expect([
      [202, 'PROCESSING'],
      [200, 'SUCCESS'],
    ]).toContainEqual([reply.status, reply.body.status]);
    expect(reply.body.requestId).toBe(requestId);

    const { order, ...result } = await ann.result(sale, requestId);
    expect(result).toEqual({ requestId, status: 'SUCCESS' });
    expect(order).toMatchObject({
      id: requestId,
      version: 1,
      saleId: sale.id,
      buyerId: 'ann',
      sku: SKU,
      quantity: 3,
      refundedQuantity: 0,
      refundedAmount: 0,
      unitPrice: 9900,
      amount: 29_700,
      currency: 'CNY',
      channel: 'mini-app',
      status: 'UNPAID',
      checkoutUrl: `https://shop.example/checkout?order=${requestId}`,
      payments: [],
    });
    expect(Date.parse(order.payBy) - Date.parse(order.createdAt)).toBe(120_000);
    expect(await api.stock(sale)).toMatchObject({ stock: 10, available: 7, unpaid: 3, paid: 0 });
    await api.cleanAudit(sale);
  });

  it('sells one unit, to be paid in 15 minutes, unless told otherwise', async () => {
    const order = await api.buyer().order(await api.createSale());
    expect(order).toMatchObject({ quantity: 1, amount: 9900 });
    expect(Date.parse(order.payBy) - Date.parse(order.createdAt)).toBe(900_000);
  });

  it('leaves the stock to others when a buyer tries again with new tokens', async () => {
    const sale = await api.createSale({ stock: 3 });
    const ann = api.buyer('ann');
    await ann.order(sale);
    expectProblem(await ann.buy(sale), 409, 'limit_reached', { allowance: 0 });
    expectProblem(await ann.buy(sale), 409, 'limit_reached', { allowance: 0 });
    await api.buyer('bob').order(sale);

    expect((await api.orders(sale)).map((order) => order.buyerId).sort()).toEqual(['ann', 'bob']);
    expect(await api.stock(sale)).toMatchObject({ available: 1 });
    await api.cleanAudit(sale);
  });

  it('gives one order to a buyer who clicks on several devices at once', async () => {
    const sale = await api.createSale();
    const devices = Array.from({ length: 5 }, () => api.buyer('ann'));
    const outcomes = await Promise.all(devices.map((device) => device.purchase(sale)));

    expect(tally(outcomes)).toEqual({ SUCCESS: 1, limit_reached: 4 });
    expect(await api.orders(sale)).toMatchObject([{ status: 'UNPAID' }]);
    await api.cleanAudit(sale);
  });

  it('does not let a request for too many block one that fits', async () => {
    const sale = await api.createSale({ stock: 2, limitPerBuyer: 3 });
    const [ann, bob] = await Promise.all([
      api.buyer('ann').purchase(sale, { quantity: 3 }),
      api.buyer('bob').purchase(sale, { quantity: 2 }),
    ]);
    expect(ann).toMatchObject({ status: 409, code: 'sold_out' });
    expect(bob).toMatchObject({ status: 'SUCCESS', order: { quantity: 2 } });
    await api.cleanAudit(sale);
  });

  it('says how many are left when fewer remain than were asked for', async () => {
    const sale = await api.createSale({ stock: 2, limitPerBuyer: 3 });
    expectProblem(await api.buyer().buy(sale, { quantity: 3 }), 409, 'sold_out', { available: 2 });
    expect(await api.stock(sale)).toMatchObject({ available: 2 });
  });

  it('hands a checkout link to four of 120 buyers when there are four units', async () => {
    const sale = await api.createSale({ stock: 4, checkoutUrl: 'https://shop.example/{orderId}' });
    const outcomes = await Promise.all(Array.from({ length: 120 }, () => api.buyer().purchase(sale)));

    expect(tally(outcomes)).toEqual({ SUCCESS: 4, sold_out: 116 });
    const linked = outcomes.filter((outcome) => JSON.stringify(outcome).includes('shop.example'));
    expect(linked.map(({ order }) => order.checkoutUrl).sort()).toEqual(
      (await api.orders(sale)).map(({ id }) => `https://shop.example/${id}`).sort(),
    );
    expect(linked).toHaveLength(4);
    await api.cleanAudit(sale);
  });

  it('keeps selling one item after another has sold out', async () => {
    const sale = await api.createSale({
      items: [item('x', { stock: 1 }), item('y', { stock: 1, price: 500 })],
    });
    await api.buyer().order(sale, { sku: 'x' });
    const bob = api.buyer();
    expectProblem(await bob.buy(sale, { sku: 'x' }), 409, 'sold_out', { available: 0 });
    expect(await bob.order(sale, { sku: 'y' })).toMatchObject({ sku: 'y', unitPrice: 500 });
    await api.cleanAudit(sale);
  });

  it("counts units of every item toward the sale's limit", async () => {
    const sale = await api.createSale({ limitPerBuyer: 3, items: [item('x'), item('y')] });
    const ann = api.buyer();
    await ann.order(sale, { sku: 'x', quantity: 2 });
    expectProblem(await ann.buy(sale, { sku: 'y', quantity: 2 }), 409, 'limit_reached', {
      allowance: 1,
    });
    await ann.order(sale, { sku: 'y' });
    expectProblem(await ann.buy(sale, { sku: 'x' }), 409, 'limit_reached', { allowance: 0 });
    await api.cleanAudit(sale);
  });

  it("applies an item's own limit to that item alone", async () => {
    const sale = await api.createSale({
      limitPerBuyer: 5,
      items: [item('rare', { limitPerBuyer: 2 }), item('common')],
    });
    const ann = api.buyer();
    await ann.order(sale, { sku: 'rare' });
    expectProblem(await ann.buy(sale, { sku: 'rare', quantity: 2 }), 409, 'limit_reached', {
      allowance: 1,
    });
    await ann.order(sale, { sku: 'common', quantity: 3 });
    await ann.order(sale, { sku: 'rare' });
    expect(await api.stock(sale, 'rare')).toMatchObject({ available: 8, unpaid: 2 });
    expect(await api.stock(sale, 'common')).toMatchObject({ available: 7, unpaid: 3 });
    await api.cleanAudit(sale);
  });

  it('counts limits separately in each sale', async () => {
    const [first, second] = await Promise.all([api.createSale(), api.createSale()]);
    const ann = api.buyer();
    await ann.order(first);
    expect(await ann.order(second)).toMatchObject({ saleId: second.id });
  });

  it('computes the largest possible amount exactly', async () => {
    const sale = await api.createSale({
      limitPerBuyer: 10_000,
      items: [item(SKU, { price: 99_999_999_999, stock: 1e9 })],
    });
    const order = await api.buyer().order(sale, { quantity: 9999 });
    expect(order.amount).toBe(999_899_999_990_001);
    expect(await api.stock(sale)).toMatchObject({ available: 999_990_001 });
    await api.cleanAudit(sale);
  });

  it('refuses an item that the sale does not have', async () => {
    const sale = await api.createSale();
    expectProblem(await api.buyer().buy(sale, { sku: 'kite' }), 404, 'unknown_item');
  });

  it("answers a poll only for the buyer's own requests", async () => {
    const sale = await api.createSale();
    const ann = api.buyer();
    const order = await ann.order(sale);

    expect(bodyOf(await ann.poll(sale, order.id))).toEqual({
      requestId: order.id,
      status: 'SUCCESS',
      order,
    });
    expectProblem(await api.buyer().poll(sale, order.id), 404, 'unknown_request');
    expectProblem(await ann.poll(await api.createSale(), order.id), 404, 'unknown_request');
  });

  it('knows nothing of a request that was refused or never sent', async () => {
    const sale = await api.createSale({ stock: 0 });
    const ann = api.buyer();
    const { token, requestId } = await ann.token(sale);
    expectProblem(await ann.poll(sale, requestId), 404, 'unknown_request');
    expectProblem(await ann.buy(sale, { token }), 409, 'sold_out');
    expectProblem(await ann.poll(sale, requestId), 404, 'unknown_request');
  });

  it("lists a buyer's own orders in one sale, or in all", async () => {
    const [sale, other] = await Promise.all([api.createSale({ limitPerBuyer: 2 }), api.createSale()]);
    const ann = api.buyer();
    expect(await ann.orders(sale)).toEqual([]);
    const own = [await ann.order(sale), await ann.order(sale)];
    const elsewhere = await ann.order(other);
    await api.buyer().order(sale);

    const listed = await ann.orders(sale);
    expect(listed).toHaveLength(2);
    expect(listed).toEqual(expect.arrayContaining(own));

    const { orders } = bodyOf(await ann.send('GET', '/seckill/orders'));
    expect(orders).toEqual([elsewhere, ...own.toReversed()]);
  });

  it("records the trace id of the purchase's traceparent header", async () => {
    const traceId = '7d3f0c5e9a1b4c2d8e6f1a2b3c4d5e6f';
    const traceparent = `00-${traceId}-1a2b3c4d5e6f7a8b-01`;
    const order = await api.buyer().order(await api.createSale(), {}, { traceparent });
    expect(bodyOf(await api.admin('GET', `/admin/orders/${order.id}`)).traceId).toBe(traceId);
  });

  it('ignores a malformed traceparent header', async () => {
    const headers = { traceparent: '00-nonsense-nonsense-01' };
    const order = await api.buyer().order(await api.createSale(), {}, headers);
    const stored = bodyOf(await api.admin('GET', `/admin/orders/${order.id}`));
    expect(JSON.stringify(stored)).not.toContain('nonsense');
  });
});
