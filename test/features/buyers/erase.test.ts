import { expect, it } from 'vitest';
import { BlockLists } from '../../../src/features/blocks/lists.ts';
import { fromDeadLetter } from '../../../src/formats/dead-letter.ts';
import { resultValue } from '../../../src/formats/gate.ts';
import { readOrder } from '../../../src/ledger/orders.ts';
import { bodyOf, eventually, expectProblem, item, mintJwt, SKU, secondsFromNow, uniqueId } from '../../support/api.ts';
import { requestOf } from '../../support/model.ts';
import { startReceiver } from '../../support/receiver.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { TABLES } from '../../support/tables.ts';
import { reachDrawTime } from '../draw/draw-time.ts';
import { finish, NOWHERE, pathOf, placesNaming } from './support.ts';

/** A new table fails the test until it is added here, or until the buyer below leaves a row in it. */
const NEVER_NAME_A_BUYER = `cancellations codes cursors deleted_sales erasures instances items keys meta money origin
  payments proofs removals rooms signing_keys subscriptions webhooks`.split(/\s+/);

const pay = async (api, { id, amount }, paymentId = uniqueId('pay')) =>
  bodyOf(await api.admin('POST', `/admin/orders/${id}/pay`, { paymentId, amount }));

eachSetup(
  'erasing a buyer',
  ({ start, env, manyInstances }) => {
    it('leaves the id in no table, Redis key or file, and all else as it was', { tags: 'slow' }, async () => {
      const engine = await start();
      const { api, app } = engine;
      const { database, committer } = app.parts;
      const read = async (path: string) => bodyOf(await api.admin('GET', path));
      // The mark is searched for, because each store escapes the rest in its own way.
      const mark = uniqueId('mark');
      const id = `"Zoë" 100%_\\/?${mark}`.padEnd(250, 'x');
      const as = (buyerId: string, phone: string) => api.buyer(buyerId, mintJwt(buyerId, { phone }));
      const [ann, annsOther, bob] = [as(id, '1'), as('other account', '1'), as('bob', '2')];
      const shop = await startReceiver(() => 500);
      await shop.register(api, { events: ['order.created', 'order.paid', 'place.joined', 'place.removed'] });
      bodyOf(await api.admin('PATCH', '/admin/settings', { buyerRate: { requests: 50, windowSeconds: 600 } }));

      const plain = await api.createSale({ limitBy: ['phone'], limitPerBuyer: 3 });
      const [code] = bodyOf(await api.admin('POST', `/admin/sales/${plain.id}/codes`, { count: 1 }), 201).codes;
      bodyOf(await ann.send('POST', '/seckill/code', { saleId: plain.id, code }));
      bodyOf(await ann.send('POST', `/seckill/orders/${(await ann.order(plain)).id}/cancel`));
      const paid = await pay(api, await ann.order(plain));
      for (const other of [annsOther, bob]) await pay(api, await other.order(plain));

      const free = { requirePayment: false, limitBy: ['phone'] };
      const draw = await api.createSale({ ...free, mode: 'draw', drawAt: secondsFromNow(600), stock: 1 });
      const line = await api.createSale({ ...free, waitlist: true, stock: 1 });
      await bob.order(line);
      const join = async (who, sale) =>
        bodyOf(await who.send('POST', '/seckill/line', { saleId: sale.id, skus: [SKU] }));
      for (const who of [ann, bob]) await join(who, draw);
      await join(ann, line);
      bodyOf(await api.admin('POST', `/admin/sales/${line.id}/line/remove`, { buyerIds: [id], reason: 'Too quick' }));
      await reachDrawTime(engine, draw);
      await eventually(async () => expect(await api.orders(draw)).toHaveLength(1));
      const archived = await api.createSale({ requirePayment: false });
      await ann.order(archived);
      const running = await api.createSale({ items: [item(SKU, { limitPerBuyer: 1 })] });
      expect((await ann.buy(running, { quantity: 2 })).body.code).toBe('limit_reached');

      const failed = requestOf(id, { sku: SKU });
      await committer.submit(plain.id, { type: 'abandon', request: failed });
      const letter = { saleId: plain.id, failedAt: Date.now(), request: failed, attempts: 16, error: `No ${id}` };
      const { order } = await readOrder(database, paid.id);
      const sales = [plain, draw, line, archived];
      await finish(api, ...sales);
      bodyOf(await api.admin('POST', `/admin/sales/${archived.id}/archive`));
      await database.write(async (db) => {
        await db.insertInto('spillway_dead_letters').values(fromDeadLetter(letter)).execute();
        const lost = { since: 1, id: order.id, sale_id: plain.id, body: resultValue(order) };
        await db.insertInto('spillway_lost_orders').values(lost).execute();
        // As a line leaves it that empties between two steps of its closing.
        const sale = db.selectFrom('spillway_sales').select('line').where('id', '=', line.id);
        const stored = JSON.stringify({ ...JSON.parse((await sale.executeTakeFirst()).line), closed: id });
        await db.updateTable('spillway_sales').set({ line: stored }).where('id', '=', line.id).execute();
      });
      bodyOf(await api.admin('PATCH', '/admin/settings', { blockedBuyers: [id, 'bot'] }));
      const slowInstance = new BlockLists(database);
      await slowInstance.refresh();
      bodyOf(await api.admin('POST', '/admin/blocks/remove', { buyers: [id] }));

      const before = await eventually(async () => {
        const found = await read(pathOf(id));
        expect(found.deliveries.length).toBeGreaterThanOrEqual(7);
        return found;
      });
      expect(before).toMatchObject({
        buyerId: id,
        requests: [{ requestId: failed.id, deadLetter: { attempts: 16 } }],
        redemptions: [{ saleId: plain.id }],
        lostOrders: [{ id: paid.id }],
        activity: [{ action: 'sale.line.remove' }, { action: 'settings.update' }, { action: 'block.remove' }],
        blocked: false,
        complete: true,
      });
      expect(before.orders).toContainEqual(await read(`/admin/orders/${paid.id}`));
      expect(before.holdings).toContainEqual({ saleId: plain.id, units: 1, lapses: 1 });
      expect(before.places.map((place) => place.saleId).sort()).toEqual([draw.id, line.id].sort());
      expect(JSON.stringify(before)).not.toMatch(/"(bob|bot|other account)"/);

      const named = await placesNaming(app.parts, env, mark);
      const others = TABLES.map(({ name }) => name).filter((name) => name && !named.tables.includes(name));
      expect(others.sort()).toEqual(NEVER_NAME_A_BUYER.map((name) => `spillway_${name}`));
      if (manyInstances) expect(named.keys).toEqual(['attempts', 'holdings', 'results']);
      else expect(named.files).not.toEqual([]);
      const figures = async () => [
        ...(await Promise.all(sales.map((sale) => read(`/admin/sales/${sale.id}/totals`)))),
        await read(`/admin/sales/${plain.id}/events`),
        await read(`/admin/sales/${draw.id}/events?events=place.won,place.lost`),
        await (await fetch(`${engine.url}/seckill/sales/${draw.id}/draw`)).text(),
      ];
      const figuresBefore = JSON.stringify(await figures());

      const report = bodyOf(await api.admin('DELETE', pathOf(id)));
      const { pseudonym } = report;
      expect(report).toEqual({ pseudonym, sales: sales.map((sale) => sale.id).sort(), filesCleared: true, copies: [] });
      expect(await placesNaming(app.parts, env, mark)).toEqual(NOWHERE);
      expect(await placesNaming(app.parts, env, order.persons[0].slice(1))).toEqual(NOWHERE);
      expect(await figures()).toEqual(JSON.parse(figuresBefore.replaceAll(JSON.stringify(id), `"${pseudonym}"`)));
      for (const sale of sales) await api.cleanAudit(sale);
      expect((await read(pathOf(pseudonym))).orders).toEqual(
        before.orders.map((each) => ({ ...each, buyerId: pseudonym })),
      );
      expect((await read('/admin/activity')).activity[0]).toMatchObject({ action: 'buyer.erase', confirmed: true });
      await slowInstance.refresh();
      expect([...slowInstance.blockedBuyers]).toEqual(['bot']);

      bodyOf(await api.admin('POST', `/admin/orders/${paid.id}/refund`, { refundId: 'late', restock: true }));
      await api.cleanAudit(plain);
      expect(bodyOf(await api.admin('DELETE', pathOf(id))).sales).toEqual([]);
      await engine.stop();
      expect(bodyOf(await (await start()).api.admin('GET', '/admin/quarantine')).active).toBe(false);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

eachSetup('what an erasure waits for', ({ api }) => {
  it('is named, and nothing is erased meanwhile', async () => {
    const ann = api.buyer();
    const [old, sale] = [await api.createSale({ requirePayment: false }), await api.createSale()];
    await ann.order(old);
    await finish(api, old);
    const order = await ann.order(sale);
    const refusedFor = async (reason: string) => {
      const reply = await api.admin('DELETE', pathOf(ann.id));
      expectProblem(reply, 409, 'invalid_state', { detail: expect.stringContaining(reason) });
      expect(bodyOf(await api.admin('GET', pathOf(ann.id))).orders).toHaveLength(2);
    };
    const change = async (verb: string, body?) =>
      bodyOf(await api.admin('POST', `/admin/orders/${order.id}/${verb}`, body));

    await refusedFor(`Sale ${sale.id} has not ended`);
    await finish(api, sale);
    await refusedFor(`Order ${order.id} in sale ${sale.id} is unpaid`);
    await change('cancel');
    await pay(api, order);
    await refusedFor('is due a refund');
    await change('refund', { refundId: 'back', restock: true });
    await api.admin('POST', `/admin/orders/${order.id}/pay`, { paymentId: 'twice', amount: order.amount });
    await refusedFor('has a payment to return');
    await change('return-payment', { paymentId: 'twice' });
    bodyOf(await api.admin('POST', '/admin/blocks', { buyers: [ann.id] }));
    await refusedFor('The buyer is blocked');
    bodyOf(await api.admin('POST', '/admin/blocks/remove', { buyers: [ann.id] }));

    for (const limits of [{ scope: 'orders' }, { scope: 'admin', sales: [sale.id] }]) {
      const { key } = bodyOf(await api.admin('POST', '/admin/keys', { name: uniqueId('key'), ...limits }), 201);
      expectProblem(await api.call('DELETE', pathOf(ann.id), { bearer: key }), 403, 'forbidden');
    }
    expectProblem(await api.admin('DELETE', pathOf('a\u0000b')), 400, 'invalid_request');
    for (const reply of await Promise.all([1, 2].map(() => api.admin('DELETE', pathOf(ann.id))))) bodyOf(reply);
    expect(bodyOf(await api.admin('GET', pathOf(ann.id)))).toMatchObject({ orders: [], holdings: [], activity: [] });
    await api.cleanAudit(sale);
  });
});
