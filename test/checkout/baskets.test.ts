import { expect, it } from 'vitest';
import { bodyOf, expectProblem, item, type Json, saleDefinition, secondsFromNow, uniqueId } from '../support/api.ts';
import { linesOf, newId } from '../support/model.ts';
import { checkoutOf } from '../support/orders.ts';
import { eachSetup } from '../support/setups.ts';

const basket = (units: Record<string, number>, more: Json = {}) => ({ sku: undefined, lines: linesOf(units), ...more });

const festival = (hall = 6) => ({
  limitPerBuyer: 10,
  linesPerOrder: 3,
  pools: [{ id: 'hall', title: 'The hall', stock: hall }],
  items: [
    item('adult', { price: 5000, stock: undefined, pools: ['hall'], metadata: { gate: 'A' } }),
    item('child', { price: 2000, stock: 3, pools: ['hall'] }),
    item('parking', { price: 700, stock: 2, requires: ['adult'] }),
  ],
});

eachSetup('baskets and pools', ({ api }) => {
  const shop = checkoutOf(api);
  const read = async (sale) => bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`));
  const left = async (sale) => {
    const { items, pools } = await read(sale);
    return [...items, ...pools].map(({ available }) => available);
  };

  it('makes one order of several lines, which is paid, counted and refunded as one', async () => {
    const sale = await api.createSale(festival());
    const ann = api.buyer();
    const { token } = await ann.token(sale);
    const lines = [{ sku: 'adult' }, { sku: 'child', quantity: 2 }, { sku: 'adult' }, { sku: 'parking' }];
    const order = await ann.order(sale, { sku: undefined, lines, token });
    expect(order).toMatchObject({ sku: null, unitPrice: null, quantity: 5, amount: 14_700 });
    expect(order.lines).toEqual([
      { sku: 'adult', quantity: 2, refundedQuantity: 0, unitPrice: 5000, amount: 10_000 },
      { sku: 'child', quantity: 2, refundedQuantity: 0, unitPrice: 2000, amount: 4000 },
      { sku: 'parking', quantity: 1, refundedQuantity: 0, unitPrice: 700, amount: 700 },
    ]);
    expect(await left(sale)).toEqual([2, 1, 1, 2]);
    const page = bodyOf(await api.get(`/seckill/sales/${sale.id}`));
    expect(page).toMatchObject({
      linesPerOrder: 3,
      items: [{ stock: 6, available: 2 }, { available: 1 }, { requires: ['adult'] }],
    });

    await api.updateSale(sale, { linesPerOrder: 2 });
    expect(await ann.order(sale, basket({ parking: 1, child: 2, adult: 2 }, { token, retry: true }))).toEqual(order);
    expectProblem(await ann.buy(sale, basket({ adult: 2, child: 2 }, { token })), 422, 'token_reused');

    expectProblem(await shop.pay(order, { amount: 5000 }), 422, 'amount_mismatch');
    expect(bodyOf(await shop.pay(order, { amount: 14_700 })).lines[0].metadata).toEqual({ gate: 'A' });
    expect((await read(sale)).pools).toEqual([
      { id: 'hall', title: 'The hall', stock: 6, available: 2, unpaid: 0, paid: 4, writtenOff: 0, kept: 0 },
    ]);
    expectProblem(await shop.refund(order, { quantity: 1 }), 400, 'invalid_request', { field: 'quantity' });
    const refunded = bodyOf(await shop.refund(order, { restock: false }));
    expect(refunded).toMatchObject({ status: 'REFUNDED', refundedQuantity: 5 });
    expect(refunded.lines.map((line) => line.refundedQuantity)).toEqual([2, 2, 1]);
    expect((await read(sale)).pools).toMatchObject([{ available: 2, paid: 0, writtenOff: 4 }]);

    const admin = async (path) => bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/${path}`));
    expect((await admin('totals')).money).toMatchObject({ refunded: 14_700, net: 0 });
    expect((await admin('events')).events[0].data).toMatchObject({ sku: null, lines: order.lines });
    expect(await admin('orders.csv')).toContain(order.id);
    expect(bodyOf(await api.admin('GET', `/admin/requests/${order.id}`))).toMatchObject({ sku: null, quantity: 5 });
    await api.cleanAudit(sale);
  });

  it('refuses a whole basket, and names the line or the field at fault', async () => {
    const sale = await api.createSale({ ...festival(), linesPerOrder: 2 });
    const refusals: Json[] = [
      [basket({ adult: 4, child: 3 }), 409, 'sold_out', { sku: 'child', available: 2 }],
      [basket({ child: 4 }), 409, 'sold_out', { sku: 'child', available: 3 }],
      [basket({ adult: 9, child: 2 }), 409, 'limit_reached', { sku: 'child', limit: 'sale', allowance: 10 }],
      [basket({ adult: 1, dog: 1 }), 404, 'unknown_item', { sku: 'dog' }],
      [basket({ child: 1, parking: 1 }), 409, 'requires_item', { sku: 'parking' }],
      [{ sku: 'parking' }, 409, 'requires_item', { sku: 'parking' }],
      [basket({ adult: 1, child: 1, parking: 1 }), 400, 'invalid_request', { field: 'lines' }],
      [basket({ adult: 1 }, { sku: 'adult' }), 400, 'invalid_request', { field: 'lines' }],
      [basket({ adult: 1 }, { quantity: 2 }), 400, 'invalid_request', { field: 'lines' }],
      [basket({ adult: 10_000, child: 1 }), 400, 'invalid_request', { field: 'lines' }],
      [basket({}), 400, 'invalid_request', { field: 'lines' }],
      [basket({ adult: 0 }), 400, 'invalid_request', { field: 'lines[0].quantity' }],
      [{ sku: undefined }, 400, 'invalid_request', { field: 'sku' }],
    ];
    for (const [fields, ...problem] of refusals) expectProblem(await api.buyer().buy(sale, fields), ...problem);
    expect((await api.buyer().buy(sale, { sku: 'child', quantity: 4 })).body).not.toHaveProperty('sku');
    expect(await left(sale)).toEqual([6, 3, 2, 6]);
  });

  it('revives a late basket whole or not at all, and reinstates it after a restock of the pool', async () => {
    const sale = await api.createSale(festival(3));
    const [early, late] = [api.buyer(), api.buyer()];
    const first = await early.order(sale, basket({ adult: 1, child: 1, parking: 1 }));
    bodyOf(await shop.cancelAsBuyer(first));
    const second = await late.order(sale, basket({ adult: 1, child: 1 }));
    bodyOf(await shop.cancelAsBuyer(second));
    expect(bodyOf(await shop.pay(second)).status).toBe('PAID');
    expect(bodyOf(await shop.pay(first)).status).toBe('REFUND_DUE');
    expect(await left(sale)).toEqual([1, 1, 2, 1]);

    expectProblem(await shop.post(first, 'reinstate'), 409, 'sold_out', { sku: 'child' });
    await api.updateSale(sale, festival(4));
    expect(bodyOf(await shop.post(first, 'reinstate')).status).toBe('PAID');
    expect(await left(sale)).toEqual([0, 0, 1, 0]);
    await api.cleanAudit(sale);
  });

  it('enters a lost basket again, as the API showed it', async () => {
    const [source, sale] = [await api.createSale(festival()), await api.createSale(festival())];
    const paid = bodyOf(await shop.pay(await api.buyer().order(source, basket({ adult: 2, child: 1 }))));
    const enter = (fields) =>
      api.admin('POST', '/admin/quarantine/orders', { orders: [{ ...paid, id: newId(), saleId: sale.id, ...fields }] });
    expectProblem(await enter({ lines: undefined }), 400, 'invalid_request', { field: 'orders[0].sku' });
    expect(bodyOf(await enter({}))).toEqual({ entered: 1, refused: [], refundsToRepeat: [] });
    expect(await api.orders(sale)).toMatchObject([{ status: 'PAID', lines: paid.lines }]);
    expect(await left(sale)).toEqual([3, 2, 2, 3]);
  });

  it('refuses edits that would miscount a pool', async () => {
    const sale = await api.createSale(festival());
    await api.buyer().order(sale, { sku: 'adult', quantity: 2 });
    const put = (fields) => api.admin('PUT', `/admin/sales/${sale.id}`, { ...sale.definition, ...fields });
    const [adult, child, parking] = festival().items;
    const [ownAdult, ownChild] = [adult, child].map((each) => ({ ...each, stock: 5, pools: [] }));
    expect(bodyOf(await put({})).revision).toBe(1);
    expectProblem(await put(festival(1)), 409, 'stock_below_held', { field: 'pools[0].stock' });
    expectProblem(await put({ items: [ownAdult, child, parking] }), 409, 'edit_refused', { field: 'items[0].pools' });
    expectProblem(await put({ limitBy: ['phone'] }), 409, 'edit_refused', { field: 'limitBy' });
    bodyOf(await put({ ...festival(2), items: [adult, ownChild, parking] }));
    expect(await left(sale)).toEqual([0, 5, 2, 0]);
    await api.buyer().order(sale, { sku: 'child' });
    await api.cleanAudit(sale);
  });

  it('refuses a definition that makes no sense, by its field', async () => {
    const hall = { id: 'hall', stock: 1 };
    const needs = (sku, ...requires) => item(sku, { requires });
    const [ten, noon, two] = [10, 20, 30].map((seconds) => secondsFromNow(seconds));
    const slots = [
      { id: 'am', startsAt: ten, endsAt: noon },
      { id: 'pm', startsAt: noon, endsAt: two },
    ];
    const faults: Json[] = [
      ['linesPerOrder', { linesPerOrder: 51 }],
      ['limitBy', { limitBy: ['a', 'b', 'c', 'd'] }],
      ['limitBy[1]', { limitBy: ['a', 'a'] }],
      ['pools[1].id', { pools: [hall, hall] }],
      ['pools[0].id', { pools: [{ ...hall, id: 'x'.repeat(251) }] }],
      ['items[0].pools', { items: [item('a', { pools: ['yard'] })] }],
      ['items[0].pools[1]', { items: [item('a', { pools: ['hall', 'hall'] })] }],
      ['items[0].stock', { items: [item('a', { stock: undefined, pools: [] })] }],
      ['items[0].requires', { items: [needs('a', 'b')] }],
      ['items[0].requires', { items: [needs('a', 'a')] }],
      ['items[0].requires', { items: [needs('a', 'b'), needs('b', 'a')] }],
      ['items[1].requires', { slots, items: [item('a', { slot: 'am' }), { ...needs('b', 'a'), slot: 'pm' }] }],
      ['items[2].requires', { linesPerOrder: undefined }],
      ['items[2].requires', { limitPerBuyer: 1 }],
      ['items[2].requires', { linesPerOrder: 2, items: [item('a'), needs('b', 'a'), needs('c', 'b')] }],
    ];
    for (const [field, fields] of faults) {
      const reply = await api.admin(
        'PUT',
        `/admin/sales/${uniqueId('sale')}`,
        saleDefinition({ ...festival(), ...fields }),
      );
      expectProblem(reply, 400, 'invalid_request', { field });
    }
  });

  it('shows none of this in a sale that uses none of it', async () => {
    const sale = await api.createSale();
    const answers = [await read(sale), bodyOf(await api.get(`/seckill/sales/${sale.id}`))];
    expect(JSON.stringify(answers)).not.toMatch(/pools|requires|linesPerOrder|limitBy/);
  });
});
