import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem, secondsFromNow, tally } from '../../support/api.ts';
import { configure, times } from '../../support/crowds.ts';
import { eachSetup } from '../../support/setups.ts';

const perHour = (requests: number) => ({ buyerRate: { requests, windowSeconds: 3600 } });

eachSetup('rate limits', ({ api, start, manyInstances }) => {
  it('throttles none of 200 buyers behind one address', async () => {
    await configure(api);
    const sale = await api.createSale({ stock: 200 });
    expect(tally(await times(200, () => api.buyer().purchase(sale)))).toEqual({ SUCCESS: 200 });
  });

  it('limits each buyer in each sale, says how long, and leaves the token unspent', async () => {
    await configure(api, perHour(2));
    const [sale, other, ann] = [await api.createSale(), await api.createSale(), api.buyer()];
    const greedy = await times(5, () => ann.purchase(sale, { quantity: 2 }));
    expect(tally(greedy)).toEqual({ limit_reached: 2, rate_limited: 3 });
    const { token } = await ann.token(sale);
    const refused = await ann.buy(sale, { token });
    expectProblem(refused, 429, 'rate_limited');
    expect(Number(refused.headers['retry-after'])).toBeGreaterThan(3400);
    expect(Number(refused.headers['retry-after'])).toBeLessThanOrEqual(3600);
    await api.buyer().order(sale);
    await ann.order(other);

    await configure(api, perHour(3));
    await ann.order(sale, { token });
  });

  it('charges nothing for early clicks, tokens and polls, and answers a winner who is over the limit', async () => {
    await configure(api, perHour(1));
    const [sale, ann] = [await api.createSale({ startsAt: secondsFromNow(600) }), api.buyer()];
    expect(tally(await times(5, () => ann.purchase(sale)))).toEqual({ not_started: 5 });
    const { token, requestId } = await ann.token(sale);
    await times(5, async () => expectProblem(await ann.poll(sale, requestId), 404, 'unknown_request'));
    await api.updateSale(sale, { startsAt: secondsFromNow(-1) });
    const order = await eventually(() => ann.order(sale, { token }));
    expectProblem(await ann.buy(sale), 429, 'rate_limited');
    expect(await ann.order(sale, { token })).toEqual(order);
  });

  it('limits polls, which leaves tokens and purchases alone', async () => {
    await configure(api, { buyerRate: { requests: 1, windowSeconds: 120 } });
    const [sale, ann] = [await api.createSale(), api.buyer()];
    // Ten for each second of the window, which is as long as a test may take.
    const polls = await times(1_205, async () => (await ann.poll(sale, '0'.repeat(32))).body);
    expect(tally(polls)).toEqual({ unknown_request: 1_200, rate_limited: 5 });
    expect([200, 202]).toContain((await ann.buy(sale)).status);
  });

  it("keeps one buyer's flood out of the sale's bucket", async () => {
    await configure(api, { buyerRate: { requests: 20, windowSeconds: 3600 }, saleRate: { perSecond: 1, burst: 4 } });
    const [sale, ann] = [await api.createSale(), api.buyer()];
    await ann.order(sale);
    await times(60, () => ann.buy(sale));
    expect(tally(await times(3, () => api.buyer().purchase(sale)))).toEqual({ SUCCESS: 3 });
  });

  it("admits one bucket's worth, over all instances, and refills", async () => {
    await configure(api, { saleRate: { perSecond: 1, burst: 20 } });
    const sale = await api.createSale({ stock: 100 });
    const apis = manyInstances ? [api, (await start()).api] : [api];
    const began = performance.now();
    const counts = tally(await times(60, (n) => apis[n % apis.length]?.buyer().purchase(sale)));
    expect(counts.SUCCESS).toBeGreaterThanOrEqual(20);
    expect(counts.SUCCESS).toBeLessThanOrEqual(20 + (performance.now() - began) / 1000);
    expect(counts.rate_limited).toBe(60 - Number(counts.SUCCESS));
    await eventually(() => api.buyer().order(sale));
  });

  it('makes the burst four times the rate unless it is given', async () => {
    const settings = bodyOf(await api.admin('PATCH', '/admin/settings', { saleRate: { perSecond: 25 } }));
    expect(settings.saleRate).toEqual({ perSecond: 25, burst: 100 });
  });

  it('charges nothing for a resend', async () => {
    await configure(api, perHour(2));
    const [sale, ann] = [await api.createSale({ limitPerBuyer: 2 }), api.buyer()];
    const { token } = await ann.token(sale);
    const order = await ann.order(sale, { token });
    await times(5, async () => expect(await ann.order(sale, { token, retry: true })).toEqual(order));
    await ann.order(sale);
  });
});
