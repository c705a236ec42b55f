import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem } from '../support/api.ts';
import { admit, backOnGate, configure, FRONT_ONLY, faultSuite, keysOf, NO_WORKER, redisAt } from '../support/faults.ts';

faultSuite('a gate', ({ start, env }) => {
  it('has a lost message made up for, and a long backlog left alone', { tags: 'slow' }, async () => {
    const engine = await start(NO_WORKER);
    const { api } = engine;
    const lostIn = await api.createSale();
    const { stream } = keysOf(engine, lostIn);
    let slowIn = await api.createSale();
    while (keysOf(engine, slowIn).stream === stream) slowIn = await api.createSale();
    const slow = await admit(api, slowIn);
    const lost = await admit(api, lostIn);
    await redisAt(env.SPILLWAY_REDIS_URL).xtrim(stream, 'MAXLEN', 0);

    expect(await lost.result()).toMatchObject({ status: 'SUCCESS' });
    await api.cleanAudit(lostIn);
    // It is the older of the two, so the round that found the other has passed it over.
    expect(bodyOf(await slow.buyer.poll(slowIn, slow.requestId)).status).toBe('PROCESSING');
    await start({ SPILLWAY_ROLES: 'worker' });
    expect(await slow.result()).toMatchObject({ status: 'SUCCESS' });
  });

  it.for([
    ['items', 'lantern', '0 0'],
    ['reserved', 'slantern', '9'],
    ['reserved', 'bann', 'not JSON'],
  ])('is rebuilt by the audit, with its reservations, when its %s say %s = %s', async ([key, field, value]) => {
    const engine = await start(FRONT_ONLY);
    const { api } = engine;
    const sale = await api.createSale({ stock: 2 });
    await admit(api, sale, api.buyer('ann'));
    await redisAt(env.SPILLWAY_REDIS_URL).hset(keysOf(engine, sale)[key], field, value);
    expect((await api.audit(sale)).findings).toMatchObject([{ code: 'gate_mismatch' }]);

    await eventually(async () => {
      expect(await api.audit(sale)).toEqual({ ok: true, pending: 1, findings: [] });
      expect(await engine.app.parts.gate?.onOffer(sale.id, ['lantern'])).toEqual([1]);
    });
    await admit(api, sale);
    expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
  });
});

faultSuite('the scheduler', ({ start, env }) => {
  it('finds a gate that was changed by hand, and rebuilds it unasked', { tags: 'slow' }, async () => {
    const engine = await start();
    const sale = await engine.api.createSale({ stock: 1 });
    const redis = redisAt(env.SPILLWAY_REDIS_URL);
    const { items } = keysOf(engine, sale);
    await redis.hset(items, 'lantern', '0 0');
    await eventually(async () => expect(await redis.hget(items, 'lantern')).toBe('1 0'));
    await backOnGate(engine, sale);
  });

  it('takes an ended sale out of Redis once nothing is pending, and brings it back only if it reopens', {
    tags: 'slow',
  }, async () => {
    const engine = await start(NO_WORKER);
    const { api, app } = engine;
    const sale = await api.createSale();
    const redis = redisAt(env.SPILLWAY_REDIS_URL);
    const { state, items, holdings, results, reservations, reserved } = keysOf(engine, sale);
    const keysLeft = () => redis.exists(state, items, holdings, results, reservations, reserved);
    const { buyer, token, requestId, result } = await admit(api, sale);
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));
    await configure(api, { gateRetentionSeconds: 0 });
    await app.parts.sync?.survey();
    expect(await redis.hlen(reservations)).toBe(1);

    await start({ SPILLWAY_ROLES: 'worker' });
    await eventually(async () => expect(await keysLeft()).toBe(0));
    expect(await result()).toMatchObject({ status: 'SUCCESS' });
    expect(bodyOf(await buyer.buy(sale, { token })).order.id).toBe(requestId);
    expectProblem(await api.buyer().buy(sale), 409, 'ended');

    bodyOf(await api.admin('POST', `/admin/orders/${requestId}/pay`, { paymentId: 'late' }));
    await app.parts.sync?.sync(sale.id);
    expect(await keysLeft()).toBe(0);
    expect((await result()).order.status).toBe('PAID');

    await api.updateSale(sale, {});
    await backOnGate(engine, sale);
  });
});
