import { expect, it } from 'vitest';
import { expectProblem, item } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

// Ids that a collation, a JavaScript object, Lua, JSON or a key separator could confuse.
const IDS = [
  ...['abc', 'ABC', 'abc ', ' abc', '\u00e1bc', 'a\u0301bc'],
  ...['__proto__', 'constructor', 'toString', 'null'],
  ...['1', '01', '1.0', '1e3', '0x10'],
  ...['🏮', '🎈', '张伟', '\u2028'],
  ...[`"'`, '{a}', '{"a":1}', 'a\\', '%s', 'a/b', 'a:b', 'a|b', 'a.b', 'a,b'],
  ...['x'.repeat(255), `${'x'.repeat(254)}y`, '灯'.repeat(85)],
];

eachSetup('opaque ids', ({ api }) => {
  it('keeps buyers apart byte for byte', async () => {
    const sale = await api.createSale({ stock: 100 });
    const orders = await Promise.all(IDS.map((id) => api.buyer(id).order(sale)));
    expect(orders.map(({ buyerId }) => buyerId)).toEqual(IDS);

    for (const order of orders) {
      const buyer = api.buyer(order.buyerId);
      expect(await buyer.orders(sale)).toEqual([order]);
      expectProblem(await buyer.buy(sale), 409, 'limit_reached');
    }
    await api.cleanAudit(sale);
  });

  it('keeps SKUs apart byte for byte', { tags: 'slow' }, async () => {
    // One buyer tries every SKU, faster than a person could.
    await api.admin('PATCH', '/admin/settings', { buyerRate: { requests: 1000, windowSeconds: 10 } });
    const sale = await api.createSale({
      limitPerBuyer: 100,
      items: IDS.map((sku, price) => item(sku, { price, stock: 2, limitPerBuyer: 1 })),
    });
    const [ann, bob, cy] = [api.buyer(), api.buyer(), api.buyer()];

    for (const [price, sku] of IDS.entries()) {
      expect(await ann.order(sale, { sku })).toMatchObject({ sku, unitPrice: price });
      expectProblem(await ann.buy(sale, { sku }), 409, 'limit_reached');
    }
    await Promise.all(IDS.map((sku) => bob.order(sale, { sku })));
    for (const sku of IDS) expectProblem(await cy.buy(sale, { sku }), 409, 'sold_out');
    await api.cleanAudit(sale);
  });

  it.each(['ABC', 'abc ', '\u00e1bc', '__proto__', 'constructor'])(
    'does not take %j for the SKU "abc"',
    async (sku) => {
      const sale = await api.createSale({ items: [item('abc')] });
      expectProblem(await api.buyer().buy(sale, { sku }), 404, 'unknown_item');
    },
  );

  it.each([':', '|', '/', ' '])('does not confuse ids joined by %j', async (mark) => {
    const sale = await api.createSale({
      items: ['c', `b${mark}c`].map((sku) => item(sku, { limitPerBuyer: 1 })),
    });
    await api.buyer(`a${mark}b`).order(sale, { sku: 'c' });
    const outcome = await api.buyer('a').purchase(sale, { sku: `b${mark}c` });
    expect(outcome).toMatchObject({ status: 'SUCCESS' });
    await api.cleanAudit(sale);
  });
});
