import { Redis } from 'ioredis';
import { sql } from 'kysely';
import { expect, it, onTestFinished } from 'vitest';
import {
  type Api,
  bodyOf,
  eventually,
  expectProblem,
  type Json,
  mintJwt,
  SKU,
  tally,
  uniqueId,
} from '../support/api.ts';
import { newId } from '../support/model.ts';
import { checkoutOf } from '../support/orders.ts';
import { inCrowd } from '../support/race.ts';
import { eachSetup, WITH_REDIS } from '../support/setups.ts';
import { sharedRedisUrl } from '../support/shared.ts';
import { TABLES } from '../support/tables.ts';

function account(api: Api, claims: Json, id = uniqueId('buyer')) {
  const buyer = api.buyer(id, mintJwt(id, claims));
  return { ...buyer, join: (sale) => buyer.send('POST', '/seckill/line', { saleId: sale.id, skus: [SKU] }) };
}

eachSetup('limits per person', ({ api }) => {
  const shop = checkoutOf(api);

  it('are shared by the accounts that share any one claim, lapses included', async () => {
    const sale = await api.createSale({ limitBy: ['phone', 'card'], lapsesPerBuyer: 2 });
    const first = await account(api, { phone: '13800138000', card: 'c1' }).order(sale);
    const twins = [
      { phone: 13_800_138_000, card: 'c2' },
      { phone: '139', card: ' c1 ' },
    ];
    for (const claims of twins) {
      expectProblem(await account(api, claims).buy(sale), 409, 'limit_reached', { limit: 'person', allowance: 0 });
    }
    await account(api, { phone: 'c1', card: '13800138000' }).order(sale);
    for (const card of [undefined, null, '', ' ', true, ['c9'], 2 ** 60]) {
      expectProblem(await account(api, { phone: '137', card }).buy(sale), 403, 'not_eligible', {
        detail: expect.stringContaining('"card"'),
      });
    }

    bodyOf(await shop.cancelAsBuyer(first));
    const second = await eventually(() => account(api, twins[0]).order(sale));
    expect(bodyOf(await shop.pay(first)).status).toBe('REFUND_DUE');
    expectProblem(await shop.post(first, 'reinstate'), 409, 'limit_reached', { limit: 'person' });
    bodyOf(await shop.cancelAsBuyer(second));
    expectProblem(await account(api, twins[0]).buy(sale), 409, 'limit_reached', { limit: 'person' });
    await api.cleanAudit(sale);
  });

  it("count a lost order that is entered from the shop's records, which must name its claims", async () => {
    const sale = await api.createSale({ limitBy: ['phone', 'card'] });
    const claims = [undefined, { phone: 'a' }, { phone: 'a', card: ' ' }, { phone: ' 138 ', card: null }];
    const orders = [...claims, { phone: null, card: null }].map((each) => {
      const order = { id: newId(), saleId: sale.id, buyerId: uniqueId('buyer'), sku: SKU, quantity: 1 };
      return { ...order, status: 'UNPAID', claims: each };
    });
    expect(bodyOf(await api.admin('POST', '/admin/quarantine/orders', { orders }))).toMatchObject({
      entered: 2,
      refused: orders.slice(0, 3).map(({ id }) => ({ id, detail: expect.stringContaining('phone, card') })),
    });
    await api.cleanAudit(sale);
    expect(await account(api, { phone: 138, card: 'c' }).purchase(sale)).toMatchObject({ code: 'limit_reached' });
  });

  it('give a person one place, which another account can have once it is left, and count its order', async () => {
    const sale = await api.createSale({ limitBy: ['phone'], waitlist: true, stock: 1 });
    const order = await account(api, { phone: 'a' }).order(sale);
    const [one, two] = [1, 2].map(() => account(api, { phone: 'b' }));
    expectProblem(await account(api, {}).join(sale), 403, 'not_eligible', {
      detail: expect.stringContaining('"phone"'),
    });
    expectProblem(await account(api, { phone: 'a' }).join(sale), 409, 'limit_reached', { limit: 'person' });
    bodyOf(await one.join(sale));
    expectProblem(await two.join(sale), 409, 'limit_reached', { limit: 'person' });
    bodyOf(await one.send('DELETE', `/seckill/line?saleId=${sale.id}`));
    const place = bodyOf(await two.join(sale));
    expectProblem(await one.join(sale), 409, 'limit_reached', { limit: 'person' });

    bodyOf(await shop.cancel(order));
    expect(await eventually(async () => bodyOf(await two.poll(sale, place.id)))).toMatchObject({ status: 'SUCCESS' });
    expectProblem(await one.buy(sale), 409, 'limit_reached', { limit: 'person' });
    await api.cleanAudit(sale);
  });
});

eachSetup(
  '1,000 accounts that share 10 phone numbers',
  ({ spawn, start }) => {
    it('get 10 orders and 10 places, and leave no number in SQL, Redis or the log', { tags: 'slow' }, async () => {
      const PREFIX = '1555010999';
      const engine = await spawn({ SPILLWAY_LOG_LEVEL: 'debug' });
      const { api } = engine;
      const sale = await api.createSale({ limitBy: ['phone'], stock: 1_000 });
      const line = await api.createSale({ limitBy: ['phone'], stock: 0, waitlist: true });
      const accounts = Array.from({ length: 1_000 }, (_, n) => account(api, { phone: `+${PREFIX}${n % 10}` }));
      // An overloaded engine answers `busy`, which is no outcome.
      const settled = (send) =>
        eventually(async () => {
          const outcome = await send();
          expect(outcome.code).not.toBe('busy');
          return outcome;
        });
      const orders = await inCrowd(accounts, (each) => settled(() => each.purchase(sale)));
      expect(tally(orders)).toEqual({ SUCCESS: 10, limit_reached: 990 });
      const places = await inCrowd(accounts, (each) => settled(async () => (await each.join(line)).body));
      expect(tally(places)).toEqual({ WAITING: 10, limit_reached: 990 });
      for (const each of [sale, line]) await api.cleanAudit(each);

      const { database } = (await start()).app.parts;
      const tables = TABLES.map(({ name }) => database.read((db) => sql.raw(`select * from ${name}`).execute(db)));
      const redis = new Redis(sharedRedisUrl());
      onTestFinished(() => redis.disconnect());
      const keys = await redis.keys(`spillway:*:sale:${sale.id}:*`);
      const hashes = keys.map((key) => redis.hgetall(key));
      const texts = [
        JSON.stringify(await Promise.all(tables)),
        JSON.stringify(await Promise.all(hashes)),
        engine.output(),
      ];
      const { id } = orders.find(({ order }) => order).order;
      for (const text of texts) {
        expect(text).toContain(id);
        expect(text).not.toContain(PREFIX);
      }
    });
  },
  { only: WITH_REDIS, autostart: false },
);
