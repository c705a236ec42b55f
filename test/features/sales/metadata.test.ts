import { expect, it, onTestFinished } from 'vitest';
import { bodyOf, expectProblem, item, SKU, saleDefinition } from '../../support/api.ts';
import { checkoutOf } from '../../support/orders.ts';
import { deleteWebhooks, startReceiver } from '../../support/receiver.ts';
import { eachSetup } from '../../support/setups.ts';

eachSetup('metadata and original prices', ({ api }) => {
  it('shows the original price to all, and metadata only to the shop', async () => {
    const receiver = await startReceiver();
    await receiver.register(api, { events: ['order.created'] });
    onTestFinished(() => deleteWebhooks(api));
    const metadata = { bin: 'secret-7', 仓库: 'secret "东"\n' };
    const items = [item(SKU, { originalPrice: 12_900, metadata })];
    const sale = await api.createSale({ visibility: 'public', metadata: { b: 'secret', a: '' }, items });
    expect(await api.updateSale(sale, { metadata: { a: '', b: 'secret' } })).toMatchObject({
      revision: 1,
      metadata: { a: '', b: 'secret' },
      items,
    });

    const ann = api.buyer();
    const order = await ann.order(sale);
    const line = { sku: SKU, quantity: 1, refundedQuantity: 0, unitPrice: 9900, amount: 9900 };
    expect(order.lines).toEqual([line]);
    const shop = checkoutOf(api);
    const page = bodyOf(await api.get(`/seckill/sales/${sale.id}`));
    expect(page.items[0]).toMatchObject({ price: 9900, originalPrice: 12_900 });
    const forBuyers = [
      page,
      bodyOf(await api.get('/seckill/sales')),
      await ann.orders(sale),
      bodyOf(await shop.cancelAsBuyer(order)),
    ];
    expect(JSON.stringify(forBuyers)).not.toMatch(/secret|metadata/);

    const forShop = [
      await shop.read(order),
      ...(await api.orders(sale)),
      bodyOf(await api.admin('GET', `/admin/orders?buyerId=${ann.id}`)).orders[0],
      bodyOf(await shop.pay(order)),
      bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/events`)).events[0].data,
      (await receiver.waitFor(1))[0].body.data,
    ];
    expect(forShop.map(({ lines }) => lines)).toEqual(Array(6).fill([{ ...line, metadata }]));
  });

  it('names the field that is wrong', async () => {
    const tooMany = Object.fromEntries(Array.from({ length: 51 }, (_, n) => [`k${n}`, '']));
    for (const [fields, field] of [
      [{ items: [item(SKU, { originalPrice: 9899 })] }, 'items[0].originalPrice'],
      [{ items: [item(SKU, { metadata: { bin: 7 } })] }, 'items[0].metadata.bin'],
      [{ metadata: { note: 'x'.repeat(501) } }, 'metadata.note'],
      [{ metadata: { note: '\0' } }, 'metadata.note'],
      [{ metadata: { '': 'x' } }, 'metadata'],
      [{ metadata: tooMany }, 'metadata'],
      [{ metadata: ['x'] }, 'metadata'],
      [{ requirePayment: 'false' }, 'requirePayment'],
    ]) {
      const reply = await api.admin('PUT', '/admin/sales/wrong', saleDefinition(fields));
      expectProblem(reply, 400, 'invalid_request', { field });
    }
  });
});
