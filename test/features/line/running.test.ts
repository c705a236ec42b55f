import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, item, SKU, saleDefinition, secondsFromNow } from '../../support/api.ts';
import { checkoutOf } from '../../support/orders.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eachSetup, WITH_REDIS } from '../../support/setups.ts';
import { logIn } from '../../support/sockets.ts';
import { atRest, inLine, NO_SCHEDULER, restock, soldOut } from './calls.ts';

eachSetup('running a line', ({ api }) => {
  const shop = checkoutOf(api);
  const control = async (sale, action) => bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/${action}`));

  it('keeps a unit through a pause, even from a late payment', async () => {
    const { sale, orders, bob, cy } = await soldOut(api);
    await bob.join();
    await control(sale, 'pause');
    expectProblem(await cy.tryJoin(), 409, 'paused');
    await shop.cancelAsBuyer(orders[0]);
    expect(bodyOf(await shop.pay(orders[0])).status).toBe('REFUND_DUE');
    // The scheduler has been round once it has served another sale.
    const other = await soldOut(api, { stock: 0 });
    await other.bob.join();
    await restock(api, other.sale, 1);
    await other.bob.served();
    expect(await api.stock(sale)).toMatchObject({ available: 1, kept: 1 });
    await api.cleanAudit(sale);
    await control(sale, 'resume');
    await bob.served();
  });

  it('serves nobody after the end, and keeps closed places closed when the sale reopens', async () => {
    const { sale, orders, bob, cy } = await soldOut(api);
    await bob.join();
    await control(sale, 'pause');
    await shop.cancelAsBuyer(orders[0]);
    await control(sale, 'end');
    await control(sale, 'resume');
    await atRest(api, sale, 1);
    expect(await bob.place()).toMatchObject({ status: 'CLOSED', position: null });
    expectProblem(await cy.tryJoin(), 409, 'ended');
    expect(bodyOf(await shop.pay(orders[0])).status).toBe('REFUND_DUE');
    await eventually(async () => expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`)).waiting).toBe(0));

    expect(await api.updateSale(sale, {})).toMatchObject({ state: 'OPEN' });
    await eventually(() => cy.order(sale));
    expect((await bob.place()).status).toBe('CLOSED');
    expect(await bob.join()).toMatchObject({ status: 'WAITING', position: 1 });
    await api.cleanAudit(sale);
  });

  it('makes orders no faster than the pace, and takes up a faster pace at once', async () => {
    const { sale, bob, cy, dee } = await soldOut(api, { stock: 0, ordersPerMinute: 1 });
    const line = [bob, cy, dee, inLine(api, sale)];
    for (const each of line) await each.join();
    await restock(api, sale, 4);
    await bob.served();
    expect(await api.stock(sale)).toMatchObject({ unpaid: 1, kept: 3 });
    await api.updateSale(sale, { ordersPerMinute: 150 });
    const times = await Promise.all(line.slice(1).map(async (each) => Date.parse((await each.served()).createdAt)));
    const changed = Date.parse((await api.orders(sale)).find((order) => order.buyerId === 'bob').createdAt);
    for (const [index, time] of times.entries()) expect(time - changed).toBeGreaterThanOrEqual(index * 400);
    expect(times).toEqual(times.toSorted());
  });

  it('refuses edits that would wrong those in line', async () => {
    const { sale, bob } = await soldOut(api, { items: [item(SKU, { stock: 0 }), item('other', { stock: 0 })] });
    await bob.join();
    const put = (fields) => api.admin('PUT', `/admin/sales/${sale.id}`, { ...sale.definition, ...fields });
    expectProblem(await put({ waitlist: false }), 409, 'edit_refused', { field: 'waitlist' });
    expectProblem(await put({ items: [item('other')] }), 409, 'edit_refused', { field: 'items' });
    expectProblem(await put({ mode: 'draw', drawAt: secondsFromNow(60) }), 409, 'edit_refused', { field: 'mode' });
    await bob.leave();
    bodyOf(await put({ waitlist: false, items: [item('other')] }));
    await api.cleanAudit(sale);
  });

  it('refuses a place for more units than the sale has', async () => {
    const items = [item(SKU, { stock: 1 }), item('other', { stock: 2 })];
    const { bob } = await soldOut(api, { items, limitPerBuyer: 2 });
    const entrant = inLine(
      api,
      await api.createSale({ items, limitPerBuyer: 2, mode: 'draw', drawAt: secondsFromNow(600) }),
    );
    for (const buyer of [bob, entrant]) {
      expectProblem(await buyer.tryJoin({ quantity: 2 }), 409, 'limit_reached', { field: 'quantity', allowance: 1 });
      await buyer.join({ quantity: 2, skus: [SKU, 'other'] });
    }
  });

  it('names what is wrong with a join', async () => {
    const sale = await api.createSale({ waitlist: true, items: [item(SKU, { stock: 0 }), item('other')] });
    const bob = inLine(api, sale);
    const many = Array.from({ length: 51 }, (_, index) => `s${index}`);
    const bad = [[], [SKU, SKU], many, SKU, ['a\nb'], undefined].map((skus) => ({ skus }));
    for (const fields of [...bad, { quantity: 0 }, { quantity: 1.5 }, { buyerId: 'ann' }]) {
      expectProblem(await bob.tryJoin(fields), 400, 'invalid_request');
    }
    expectProblem(await bob.tryJoin({ skus: [SKU, 'none'] }), 404, 'unknown_item', { field: 'skus[1]' });
    expectProblem(await bob.tryJoin({ skus: [SKU, 'other'] }), 409, 'in_stock', { field: 'skus[1]' });
    expectProblem(await bob.tryJoin({ quantity: 2 }), 409, 'limit_reached', { allowance: 1 });
    expectProblem(await bob.tryJoin({ saleId: 'none' }), 404, 'unknown_sale');
    expectProblem(await bob.read(), 404, 'not_in_line');
    expectProblem(await api.get(`/seckill/line?saleId=${sale.id}`), 401, 'unauthenticated');
    expectProblem(await api.get(`/seckill/sales/${sale.id}/draw`), 409, 'not_drawn');
    for (const [fields, status, code] of [
      [{ waitlist: false }, 409, 'no_line'],
      [{ visibility: 'draft' }, 404, 'unknown_sale'],
      [{ startsAt: secondsFromNow(600) }, 409, 'not_started'],
      [{ eligibility: { claim: 'member' } }, 403, 'not_eligible'],
    ]) {
      const other = await api.createSale({ waitlist: true, stock: 0, ...fields });
      expectProblem(await inLine(api, other).tryJoin(), status, code);
    }
  });

  it.for([
    [{ mode: 'draw' }, 'drawAt'],
    [{ drawAt: secondsFromNow(60) }, 'drawAt'],
    [{ mode: 'draw', drawAt: secondsFromNow(90_000) }, 'drawAt'],
    [{ ordersPerMinute: 10 }, 'ordersPerMinute'],
    [{ waitlist: true, ordersPerMinute: 0 }, 'ordersPerMinute'],
  ])('refuses a sale with %j', async ([fields, field]) => {
    expectProblem(await api.admin('PUT', '/admin/sales/bad', saleDefinition(fields)), 400, 'invalid_request', {
      field,
    });
  });
});

eachSetup(
  'a line, and the rest of the engine',
  ({ start }) => {
    it('gives the order a fresh payment window, a push and a webhook', { tags: 'slow' }, async () => {
      const { api, url } = await start();
      const { sale, orders, bob } = await soldOut(api, { paymentWindowSeconds: 600 });
      const receiver = await startReceiver();
      await receiver.register(api, { events: ['order.created'] });
      const socket = await logIn(url, bob.jwt, sale);
      await bob.join();
      const { timeline } = await checkoutOf(api)
        .cancel(orders[0])
        .then(() => checkoutOf(api).read(orders[0]));
      const order = await bob.served();
      expect(Date.parse(order.payBy)).toBeGreaterThanOrEqual(Date.parse(timeline.at(-1).at) + 600_000);
      await eventually(() => expect(socket.results()).toMatchObject([{ requestId: order.id, order }]));
      await eventually(() => expect(receiver.accepted.map(({ body }) => body.data)).toContainEqual(order));
    });

    it('closes the places of a waitlist or a draw before it reopens, with no scheduler', async () => {
      const { api } = await start(NO_SCHEDULER);
      for (const fields of [{ waitlist: true }, { mode: 'draw', drawAt: secondsFromNow(600) }]) {
        const sale = await api.createSale({ stock: 0, ...fields });
        const bob = inLine(api, sale);
        await bob.join();
        const ended = bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));
        const reopened = await restock(api, sale, 1);
        expect(reopened).toMatchObject({ state: 'OPEN', waiting: 0, items: [{ kept: 0 }] });
        if (ended.draw) expect(reopened.draw.seedHash).not.toBe(ended.draw.seedHash);
        expect((await bob.place()).status).toBe('CLOSED');
        await api.cleanAudit(sale);
      }
    });

    it('lets a newcomer fit on the units that are kept and those on sale together', { tags: 'slow' }, async () => {
      const first = await start(NO_SCHEDULER);
      const { sale, bob, cy } = await soldOut(first.api, { stock: 0, limitPerBuyer: 2 });
      await bob.join();
      await restock(first.api, sale, 2);
      await cy.join({ quantity: 2 });
      await bob.leave();
      await first.stop();
      expect(await inLine((await start()).api, sale, 'cy').served()).toMatchObject({ quantity: 2 });
    });
  },
  { autostart: false, freshStores: true },
);

eachSetup(
  'a line while no worker runs',
  ({ api, start }) => {
    it('never takes a unit that the gate has reserved, nor changes its price', async () => {
      const sale = await api.createSale({ waitlist: true, stock: 1 });
      const [ann, bob, cy] = [1, 2, 3].map(() => inLine(api, sale));
      const { requestId } = bodyOf(await ann.buy(sale), 202);
      const repriced = { ...sale.definition, items: [item(SKU, { stock: 1, price: 1 })] };
      expectProblem(await api.admin('PUT', `/admin/sales/${sale.id}`, repriced), 409, 'edit_refused');
      await bob.join();
      await cy.join();
      await atRest(api, sale, 1);
      expect((await bob.place()).status).toBe('WAITING');
      await restock(api, sale, 2);
      await bob.served();
      await atRest(api, sale, 1);

      await start({ SPILLWAY_ROLES: 'worker' });
      expect((await ann.result(sale, requestId)).status).toBe('SUCCESS');
      expect(await cy.place()).toMatchObject({ status: 'WAITING', position: 1 });
      await api.cleanAudit(sale);
    });
  },
  { only: WITH_REDIS, env: { SPILLWAY_ROLES: 'catalog,gateway,admin,scheduler' } },
);
