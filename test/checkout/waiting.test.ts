// `Prefer: wait`, and the resend of a buyer who was blocked after being admitted.
import { expect, it, vi } from 'vitest';
import { Checkout } from '../../src/checkout/checkout.ts';
import { MAX_WAITERS, Waiters } from '../../src/checkout/waiters.ts';
import { createClient } from '../../src/client/index.ts';
import { preferredWaitSeconds } from '../../src/http/prefer.ts';
import { bodyOf, eventually, expectProblem, type Json, mintJwt, SKU } from '../support/api.ts';
import { configure, times } from '../support/crowds.ts';
import { admit, faultSuite, NO_WORKER } from '../support/faults.ts';
import { eachSetup } from '../support/setups.ts';

const WAIT = { prefer: 'wait=5' };

it.for<[string | string[] | undefined, number]>([
  [undefined, 0],
  ['wait=3', 3],
  ['respond-async, WAIT = "2"; x=y', 2],
  [['handling=lenient', 'wait=1'], 1],
  ['wait=1, wait=4', 1],
  [`wait=${'9'.repeat(400)}`, 5],
  ['note="a, wait=4, \\"b", wait=2', 2],
  ['other; wait=4', 0],
  ['await=4, waiting=4', 0],
  ['wait=-1', 0],
  ['wait=1.5', 0],
  ['wait, wait=4', 0],
])('reads Prefer: %j as %i s', ([header, seconds]) => {
  expect(preferredWaitSeconds(header)).toBe(seconds);
});

it('lets only so many purchases wait, and none after a drain', async () => {
  const feeds: Json = { listen: () => ({ wasReady: true, leave() {} }) };
  const waiters = new Waiters(feeds, { find: async () => undefined });
  const waits = Array.from({ length: MAX_WAITERS + 1 }, (_, n) => waiters.wait('sale', `b${n}`, `r${n}`, 5_000));
  expect(waits.indexOf(undefined)).toBe(MAX_WAITERS);
  waiters.drain();
  await Promise.all(waits);
  expect(waiters.wait('sale', 'ann', 'r', 5_000)).toBeUndefined();
});

eachSetup(
  'a purchase',
  ({ start }) => {
    it('that prefers to wait gets its result first, so the client needs no poll', async () => {
      const { api, url } = await start();
      const sale = await api.createSale({ stock: 6 });
      const poll = vi.spyOn(Checkout.prototype, 'poll');
      for (const reply of await times(5, () => api.buyer().buy(sale, {}, { prefer: 'wait=60' }))) {
        expect(reply).toMatchObject({ status: 200, body: { status: 'SUCCESS', order: { sku: SKU } } });
        expect(reply.headers['preference-applied']).toBe('wait=5');
      }
      const outcome = await createClient({ url, jwt: mintJwt('ann') }).buy({ saleId: sale.id, sku: SKU });
      expect([outcome.status, poll.mock.calls]).toEqual(['SUCCESS', []]);
      const refused = await api.buyer().buy(sale, {}, WAIT);
      expectProblem(refused, 409, 'sold_out');
      expect(refused.headers).not.toHaveProperty('preference-applied');
    });

    it('of a blocked buyer gets its order if it has one, and is otherwise refused for good', async () => {
      const { api } = await start();
      const [sale, ann] = [await api.createSale({ limitPerBuyer: 5 }), api.buyer()];
      const [won, unsent] = [await ann.token(sale), await ann.token(sale)];
      const order = await ann.order(sale, { token: won.token });
      for (const block of [{ blockedBuyers: [ann.id] }, { blockedRanges: ['127.0.0.0/8'] }]) {
        await configure(api, block);
        for (const retry of [false, true]) {
          expect(await ann.order(sale, { token: won.token, retry })).toEqual(order);
          expectProblem(await ann.buy(sale, { token: unsent.token, retry }), 403, 'blocked');
        }
        expectProblem(await ann.buy(sale, { token: 'made-up' }), 403, 'blocked');
      }
      expectProblem(await ann.buy(sale, { token: unsent.token, inDoubt: true }), 403, 'blocked');
      await configure(api);
      // The attempt that was in doubt, arriving late.
      expect(await ann.purchase(sale, { token: unsent.token })).toMatchObject({ status: 'FAILED', code: 'blocked' });
      await api.cleanAudit(sale);
    });
  },
  { autostart: false },
);

faultSuite('a purchase that no worker has taken yet', ({ start }) => {
  async function queued() {
    const engine = await start(NO_WORKER);
    await configure(engine.api);
    const sale = await engine.api.createSale();
    await engine.api.cleanAudit(sale);
    const wait = vi.spyOn(Waiters.prototype, 'wait');
    return {
      ...engine,
      sale,
      untilWaiting: (count: number) => eventually(() => expect(wait).toHaveBeenCalledTimes(count)),
    };
  }

  it('waits without counting as in flight, until its time is up or the process stops', { tags: 'slow' }, async () => {
    const { api, sale, stop, untilWaiting } = await queued();
    await configure(api, { maxInFlight: 1 });
    const late = await api.buyer().buy(sale, {}, { prefer: 'wait=1' });
    expect(late).toMatchObject({ status: 202, headers: { 'preference-applied': 'wait=1' } });
    const drain = vi.spyOn(Waiters.prototype, 'drain');
    const first = api.buyer().buy(sale, {}, WAIT);
    await untilWaiting(2);
    const second = api.buyer().buy(sale, {}, WAIT);
    await untilWaiting(3);
    await stop();
    expect(drain).toHaveBeenCalledOnce();
    for (const reply of await Promise.all([first, second])) expect(bodyOf(reply, 202).status).toBe('PROCESSING');
  });

  it("hears of another process's commit, also as the resend of a buyer who has been blocked since", async () => {
    const { api, url, sale, untilWaiting } = await queued();
    const { buyer, token, requestId } = await admit(api, sale);
    const client = createClient({ url, jwt: mintJwt('bob'), WebSocket: null, timeoutMs: 1_999 });
    const poll = vi.spyOn(Checkout.prototype, 'poll');
    const outcome = client.buy({ saleId: sale.id, sku: SKU });
    await eventually(() => expect(poll).toHaveBeenCalled());
    await configure(api, { blockedBuyers: [buyer.id, 'bob'] });
    const resent = eventually(async () => bodyOf(await buyer.buy(sale, { token, retry: true }, WAIT)));
    await untilWaiting(1);
    await start({ SPILLWAY_ROLES: 'worker' });
    expect(await resent).toMatchObject({ requestId, status: 'SUCCESS' });
    expect(await outcome).toMatchObject({ status: 'SUCCESS' });
  });
});
