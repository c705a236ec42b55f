// A request that was refused never becomes an order through an earlier attempt.
import { expect, it, vi } from 'vitest';
import { createClient } from '../../../src/client/index.ts';
import { bodyOf, eventually, expectProblem, item, SKU } from '../../support/api.ts';
import { admit, FRONT_ONLY, faultSuite } from '../../support/faults.ts';
import { startProxy } from '../../support/proxy.ts';
import { eachSetup } from '../../support/setups.ts';

eachSetup('a refusal', ({ api }) => {
  it('spends the token of a request in doubt, and of no other', { tags: 'slow' }, async () => {
    const [sale, ann, bob] = [await api.createSale({ stock: 0 }), api.buyer(), api.buyer()];
    const [doubted, plain] = [(await ann.token(sale)).token, (await bob.token(sale)).token];
    expectProblem(await ann.buy(sale, { token: doubted, inDoubt: true }), 409, 'sold_out', { available: 0 });
    expectProblem(await bob.buy(sale, { token: plain, retry: true }), 409, 'sold_out');
    await api.updateSale(sale, { items: [item(SKU, { stock: 2 })] });

    await eventually(() => bob.order(sale, { token: plain, retry: true }));
    // The first attempt, which was held up on its way.
    expect(await ann.purchase(sale, { token: doubted })).toMatchObject({ status: 'FAILED', code: 'sold_out' });
    await ann.order(sale);
    await api.cleanAudit(sale);
  });
});

faultSuite('an attempt that waits in a gate which cannot be reached', ({ start, env }) => {
  async function stranded(fields) {
    const proxy = await startProxy(env.SPILLWAY_REDIS_URL as string);
    const engine = await start({ SPILLWAY_REDIS_URL: proxy.url, ...FRONT_ONLY });
    const sale = await engine.api.createSale(fields);
    await engine.app.parts.sync?.sync(sale.id);
    const attempt = await admit(engine.api, sale);
    proxy.cut();
    await eventually(() => expect(engine.app.parts.gate?.reachable).toBe(false));
    /** Lets a worker deliver the attempt, and returns the buyer's orders. */
    const deliver = async () => {
      const { api, app } = await start();
      await eventually(async () => expect((await app.parts.queue?.backlog())?.messages).toBe(0));
      await api.cleanAudit(sale);
      return api.buyer(attempt.buyer.id).orders(sale);
    };
    return { ...engine, ...attempt, sale, deliver };
  }

  it('does not win after its resend was told that the item is sold out', { tags: 'slow' }, async () => {
    const { api, sale, buyer, token, deliver } = await stranded({ stock: 1 });
    const other = api.buyer();
    const { id } = await other.order(sale);
    expectProblem(await buyer.buy(sale, { token, retry: true }), 409, 'sold_out');
    bodyOf(await other.send('POST', `/seckill/orders/${id}/cancel`));
    expect(await deliver()).toEqual([]);
  });

  it('makes no second order for a client that resumes after its token has expired', async () => {
    const { url, app, sale, buyer, token, requestId, deliver } = await stranded({ limitPerBuyer: 2 });
    vi.spyOn(app.parts.clock, 'now').mockReturnValue(Date.now() + 6 * 60_000);
    const held = { saleId: sale.id, sku: SKU, token: { token, requestId, expiresAt: '' } };
    const outcome = await createClient({ url, jwt: buyer.jwt }).buy(held);
    expect(outcome.status).toBe('SUCCESS');
    expect(await deliver()).toMatchObject([{ id: outcome.requestId }]);
  });
});
