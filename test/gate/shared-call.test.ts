import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Gate } from '../../src/gate/gate.ts';
import { BusyError } from '../../src/platform/errors.ts';
import { shardOf } from '../../src/platform/redis/keys.ts';
import { uniqueId } from '../support/api.ts';
import { FREE_FLOW, useGate } from '../support/gates.ts';
import { useLedger } from '../support/ledgers.ts';
import { defineOf, requestOf } from '../support/model.ts';
import { describeWith } from '../support/shared.ts';

describeWith(['redis'], 'one call to the gate for several sales', () => {
  const ledger = useLedger('sqlite');
  const parts = useGate(ledger);
  const purchase = (saleId, request) => ({ saleId, checked: { request } });

  async function saleInShard(stock) {
    let saleId = uniqueId('sale');
    while (shardOf(saleId) !== 3) saleId = uniqueId('sale');
    await ledger.run(saleId, defineOf(saleId, { limitPerBuyer: 2 }, [{ stock }]));
    await parts.sync.sync(saleId);
    return saleId;
  }

  async function stateOf(saleId) {
    const { stream, reservations, reserved } = parts.keys.sale(saleId);
    const messages = (await parts.redis.xrange(stream, '-', '+')).filter(([, fields]) => fields[1] === saleId);
    return {
      queued: messages.flatMap(([, fields]) => fields[3].split('\n')),
      reservations: (await parts.redis.hkeys(reservations)).sort(),
      reserved: await parts.redis.hgetall(reserved),
    };
  }

  it('answers and reserves as a call for each purchase would', async () => {
    const wish = fc.record({ sale: fc.nat(2), buyer: fc.constantFrom('a', 'b', 'c'), quantity: fc.constantFrom(1, 2) });
    const seen = new Set();
    const property = fc.asyncProperty(fc.array(wish, { minLength: 1, maxLength: 20, size: 'max' }), async (wishes) => {
      const [together, apart] = [[], []];
      for (const stock of [1, 3, 9]) for (const sales of [together, apart]) sales.push(await saleInShard(stock));
      const requests = wishes.map(({ buyer, quantity }) => requestOf(buyer, { quantity }));
      const expected = [];
      for (const [at, { sale }] of wishes.entries()) expected.push(...(await parts.admit(apart[sale], requests[at])));

      const purchases = wishes.map(({ sale }, at) => purchase(together[sale], requests[at]));
      expect(await parts.gate.admit(purchases, FREE_FLOW)).toEqual(expected);
      for (const sale of [0, 1, 2]) expect(await stateOf(together[sale])).toEqual(await stateOf(apart[sale]));
      for (const verdict of expected) seen.add(verdict.refused ?? verdict);
    });
    await fc.assert(property, { seed: 1, numRuns: 10 });
    expect([...seen].sort()).toEqual(['admitted', 'limit_reached', 'sold_out']);
  });

  it.each([
    ['a key of the wrong type', ({ holdings }) => parts.redis.set(holdings, 'x')],
    ['rules that cannot be read', ({ state }) => parts.redis.hset(state, 'rules', '{\n')],
  ])('fails only the sale that has %s', async (_, damage) => {
    const [damaged, healthy] = [await saleInShard(5), await saleInShard(5)];
    await damage(parts.keys.sale(damaged));
    const purchases = [damaged, healthy, damaged, healthy].map((saleId, at) => purchase(saleId, requestOf(`b${at}`)));
    const failed = expect.any(BusyError);
    expect(await parts.gate.admit(purchases, FREE_FLOW)).toEqual([failed, 'admitted', failed, 'admitted']);
    expect((await stateOf(damaged)).queued).toEqual([]);
    expect((await stateOf(healthy)).queued).toHaveLength(2);
  });

  it('opens the breaker when all the sales of its calls fail', async () => {
    const saleId = await saleInShard(5);
    await parts.redis.set(parts.keys.sale(saleId).holdings, 'x');
    const gate = new Gate(parts.redis, parts.keys);
    for (let call = 0; call < 10; call++) {
      await expect(gate.admit([purchase(saleId, requestOf('a'))], FREE_FLOW)).rejects.toThrow(BusyError);
    }
    expect(gate.breaker.open).toBe(true);
  });
});
