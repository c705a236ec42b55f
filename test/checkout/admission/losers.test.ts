// Gateways refuse a crowd of losers from memory, and nobody else.
import { Redis } from 'ioredis';
import { expect, it, vi } from 'vitest';
import { FromMemory, LOSERS_TO_FOLLOW } from '../../../src/checkout/admission/from-memory.ts';
import { Outlook } from '../../../src/checkout/admission/outlook.ts';
import {
  bodyOf,
  eventually,
  expectProblem,
  item,
  type Json,
  mintJwt,
  SKU,
  secondsFromNow,
  uniqueId,
} from '../../support/api.ts';
import { configure, times } from '../../support/crowds.ts';
import { admit, NO_WORKER, outwaitStalls } from '../../support/faults.ts';
import { pipeline } from '../../support/pipeline.ts';
import { eachSetup } from '../../support/setups.ts';

const withPhone = (api, phone = uniqueId('phone'), id = uniqueId('buyer')) => api.buyer(id, mintJwt(id, { phone }));

function crowd({ url, app }, sale, count: number, fields: Json = { sku: SKU }) {
  return pipeline(url, count, () => {
    const id = uniqueId('loser');
    const { token } = app.parts.tokens.issue(sale.id, id, Date.now());
    return { path: '/seckill', bearer: mintJwt(id, { phone: id }), body: { saleId: sale.id, token, ...fields } };
  });
}

/** Sends losers until one is refused from memory, and returns that refusal. */
async function untilFromMemory(engine, sale, fields?: Json) {
  await crowd(engine, sale, LOSERS_TO_FOLLOW, fields);
  const refusal = vi.spyOn(FromMemory.prototype, 'refusal');
  return eventually(async () => {
    await crowd(engine, sale, 1, fields);
    expect(refusal.mock.results.at(-1)?.value).toBeDefined();
    return refusal.mock.results.at(-1)?.value;
  });
}

eachSetup(
  'losers',
  ({ start, manyInstances }) => {
    /** With Redis, the gateway under test commits nothing itself. */
    async function open() {
      const main = await start();
      await configure(main.api);
      return { api: main.api, front: manyInstances ? await start({ SPILLWAY_ROLES: 'gateway' }) : main };
    }

    it('cost the stores no more when they are many than when they are few', { tags: 'slow' }, async () => {
      const { api, front } = await open();
      await outwaitStalls(front, api);
      const sale = await api.createSale({ stock: 3 });
      await times(3, () => api.buyer().order(sale));
      // With the clock held, a slow machine cannot make the outlook too old.
      const { clock, database, gate } = front.app.parts;
      vi.spyOn(clock, 'now').mockReturnValue(clock.now());
      await untilFromMemory(front, sale);
      const check = vi.spyOn(Outlook.prototype, 'check');
      const lookups = vi.spyOn(database.dialect, 'isIn');
      const commands = vi.spyOn(Redis.prototype, 'sendCommand');
      const admits = gate && vi.spyOn(gate, 'admit');
      const workFor = async (losers: number, fields?: Json) => {
        for (const spy of [lookups, commands, check]) spy.mockClear();
        const startedAt = performance.now();
        expect(await crowd(front, sale, losers, fields)).toEqual({ '409 sold_out': losers });
        expect(check.mock.calls.length).toBeLessThanOrEqual(1 + (performance.now() - startedAt) / 250);
        const aboutLosers = ([command]: Json) => command.args.some((arg) => String(arg).includes('loser-'));
        // A purchase's statements name its request, whose id has 32 characters.
        const statements = lookups.mock.calls.filter(([, ids]: Json) => ids.some((id) => /^\w{32}$/.test(id)));
        return commands.mock.calls.filter(aboutLosers).length + statements.length;
      };
      expect([await workFor(10), await workFor(2_000)]).toEqual([0, 0]);
      expect(admits?.mock.calls ?? []).toEqual([]);
      // The count can see work: a resend still goes to the stores.
      expect(await workFor(10, { sku: SKU, retry: true })).toBeGreaterThan(0);
    });

    it('are told what the stores would say, and winners still get their orders', { tags: 'slow' }, async () => {
      const { api, front } = await open();
      const items = [item(SKU, { stock: 5, pools: ['p'] }), item('twin', { pools: ['p'] }), item('ample')];
      const terms = { items, pools: [{ id: 'p', stock: 1 }], linesPerOrder: 2, limitBy: ['phone'], showStock: false };
      const sale = await api.createSale({ ...terms, limitPerBuyer: 2 });
      const ann = withPhone(api, 'shared');
      const { token } = await ann.token(sale);
      const order = await ann.order(sale, { token });
      const basket = { lines: [{ sku: 'ample' }, { sku: 'twin' }] };
      expect(await untilFromMemory(front, sale, basket)).toEqual({ refused: 'sold_out', available: 0, sku: 'twin' });
      await untilFromMemory(front, sale);

      const annHere = withPhone(front.api, 'shared', ann.id);
      for (const retry of [false, true]) expect(await annHere.order(sale, { token, retry })).toEqual(order);
      expectProblem(await annHere.buy(sale, { quantity: 2 }), 409, 'limit_reached', { limit: 'sale' });
      const sibling = await withPhone(front.api, 'shared').buy(sale, { quantity: 2 });
      expectProblem(sibling, 409, 'limit_reached', { limit: 'person' });
      expectProblem(await withPhone(front.api).buy(sale, { quantity: 3 }), 409, 'limit_reached');
      expectProblem(await front.api.buyer().buy(sale), 403, 'not_eligible');
      await withPhone(front.api).order(sale, { sku: 'ample' });

      const doubter = withPhone(front.api);
      const doubted = await doubter.token(sale);
      expectProblem(await doubter.buy(sale, { token: doubted.token, inDoubt: true }), 409, 'sold_out');
      expect(await doubter.result(sale, doubted.requestId)).toMatchObject({ status: 'FAILED' });

      // A unit that comes back is on sale at once, and its winner is not mistaken for a loser.
      await untilFromMemory(front, sale);
      const [bob, cy] = [withPhone(api), withPhone(front.api)];
      const [bobs, cys] = [await bob.token(sale), await cy.token(sale)];
      bodyOf(await ann.send('POST', `/seckill/orders/${order.id}/cancel`));
      const won = await bob.order(sale, { token: bobs.token });
      expect(await front.api.buyer(bob.id, bob.jwt).order(sale, { token: bobs.token })).toEqual(won);
      await untilFromMemory(front, sale);
      await api.updateSale(sale, { pools: [{ id: 'p', stock: 2 }] });
      await cy.order(sale, { token: cys.token });
      await api.cleanAudit(sale);
    });

    it("follow a sale's start, pause and end, and count against their own rate and in the funnel", {
      tags: 'slow',
    }, async () => {
      const { api, front } = await open();
      const presale = { claim: 'member', startsAt: secondsFromNow(-60) };
      const sale = await api.createSale({ startsAt: secondsFromNow(600), presale });
      expect(await untilFromMemory(front, sale)).toEqual({ refused: 'not_started' });
      await front.api.buyer('member', mintJwt('member', { member: true })).order(sale);
      bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/pause`));
      expect(await untilFromMemory(front, sale)).toEqual({ refused: 'paused' });
      bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));
      expect(await untilFromMemory(front, sale)).toEqual({ refused: 'ended' });

      const gone = await api.createSale({ stock: 0 });
      await configure(api, { buyerRate: { requests: 2, windowSeconds: 3600 } });
      await eventually(() => expect(front.app.parts.settings.current.buyerRate.requests).toBe(2));
      await untilFromMemory(front, gone);
      const eager = front.api.buyer();
      expect((await times(6, () => eager.buy(gone))).map(({ status }) => status)).toContain(429);
      await eventually(async () => {
        const funnel = bodyOf(await api.admin('GET', `/admin/sales/${gone.id}/funnel`));
        expect(JSON.stringify(funnel)).toMatch(/"limited":[2-4]\b/);
      });
    });

    if (manyInstances)
      it('do not include a buyer whose request is still pending', async () => {
        const [main, front] = [await start(NO_WORKER), await start({ SPILLWAY_ROLES: 'gateway' })];
        await configure(main.api);
        const sale = await main.api.createSale({ items: [item(SKU), item('idle')] });
        await main.api.cleanAudit(sale);
        const { buyer, token } = await admit(main.api, sale);
        bodyOf(await main.api.admin('POST', `/admin/sales/${sale.id}/pause`));
        await untilFromMemory(front, sale, { sku: 'idle' });
        const check = vi.spyOn(Outlook.prototype, 'check');
        await eventually(async () => {
          expect(await crowd(front, sale, 1)).toEqual({ '409 paused': 1 });
          expect(check.mock.calls.length).toBeGreaterThan(1);
        });
        bodyOf(await front.api.buyer(buyer.id).buy(sale, { token }), 202);
      });
  },
  { autostart: false },
);
