import { expect, it } from 'vitest';
import { Quarantine } from '../../src/ledger/quarantine/quarantine.ts';
import { uniqueId } from '../support/api.ts';
import { FREE_FLOW, useGate } from '../support/gates.ts';
import { useLedger } from '../support/ledgers.ts';
import { buyOf, defineOf, requestOf } from '../support/model.ts';
import { describeWith } from '../support/shared.ts';

describeWith(['redis'], 'a gate and its journal', () => {
  const ledger = useLedger('sqlite');
  const parts = useGate(ledger);
  const { admit, settle, createSale, audit } = parts;
  /** Resolves to whether there was a quarantine. */
  const lift = () => new Quarantine(ledger.database).lift('admin');
  const CLEAN = { ok: true, pending: 0, findings: [] };

  it('queues the winners of a call as one message, and keeps nothing of the losers', async () => {
    const saleId = await createSale({}, [{ stock: 2 }]);
    const { stream, reservations } = parts.keys.sale(saleId);
    const requests = ['a', 'b', 'c'].map((buyer) => requestOf(buyer, { channel: 'app' }));
    await admit(saleId, ...requests);
    await admit(saleId, ...requests);
    const messages = (await parts.redis.xrange(stream, '-', '+')).filter(([, fields]) => fields[1] === saleId);
    expect(messages.map(([, fields]) => fields[3])).toEqual([
      `${requests[0].id}\ta\tx\t1\tapp\t\n${requests[1].id}\tb\tx\t1\tapp\t`,
    ]);
    expect(await parts.redis.hlen(reservations)).toBe(2);
  });

  it('sends requests to the ledger while it is missing, rather than calling the sale sold out', async () => {
    const saleId = await ledger.createSale();
    expect(await admit(saleId, requestOf('a'))).toEqual(['direct']);
    expect(await parts.sync.survey()).toContain(saleId);
    await parts.sync.sync(saleId);
    expect(await admit(saleId, requestOf('a'))).toEqual(['admitted']);
    expect(await parts.sync.survey()).not.toContain(saleId);
  });

  it('turns away from a full queue only the sale that has requests in it', async () => {
    const [busy, quiet] = [await createSale(), await createSale()];
    await admit(busy, requestOf('a'));
    const tryIn = (saleId, full) =>
      parts.gate.admit([{ saleId, checked: { request: requestOf('b') } }], { ...FREE_FLOW, full });
    expect(await tryIn(busy, 'queue')).toEqual([{ refused: 'busy' }]);
    expect(await tryIn(quiet, 'queue')).toEqual(['direct']);
    expect(await tryIn(quiet, 'ledger')).toEqual([{ refused: 'busy' }]);
  });

  it.each([-60_000, 60_000])(
    "opens and ends by the ledger's clock, when that is %i ms from Redis's",
    async (skewMs) => {
      const startsAt = Date.now() + skewMs;
      const endsAt = startsAt + 3_600_000;
      const saleId = await createSale({ startsAt, endsAt });
      const verdicts = [];
      for (const now of [startsAt - 1, startsAt, endsAt - 1, endsAt])
        verdicts.push(
          ...(await parts.gate.admit([{ saleId, checked: { request: requestOf(`b${now}`) } }], { ...FREE_FLOW, now })),
        );
      expect(verdicts).toEqual([{ refused: 'not_started' }, 'admitted', 'admitted', { refused: 'ended' }]);
    },
  );

  it('admits nothing until it has reached the head', async () => {
    const saleId = uniqueId('sale');
    const { entry } = await ledger.commit(saleId, [defineOf(saleId)]);
    expect(await parts.gate.apply(saleId, [entry], '')).toMatchObject({ number: 1, ready: false });
    expect(await admit(saleId, requestOf('a'))).toEqual(['direct']);
  });

  it('takes entries only in order, and each only once', async () => {
    const saleId = await createSale({}, [{ stock: 3 }]);
    const second = (await ledger.commit(saleId, [buyOf('a')])).entry;
    const third = (await ledger.commit(saleId, [buyOf('b')])).entry;
    expect(await parts.gate.apply(saleId, [third], third.id)).toMatchObject({ number: 1 });
    await parts.sync.publish(third);
    expect(await parts.gate.apply(saleId, [second], second.id)).toMatchObject({ number: 3 });
    expect(await admit(saleId, requestOf('c'), requestOf('d'))).toEqual([
      'admitted',
      { refused: 'sold_out', available: 0 },
    ]);
  });

  it('drops a reservation by its own quantity when the ledger settled the request otherwise', async () => {
    const saleId = await createSale({ limitPerBuyer: 5 }, [{ stock: 5 }, { sku: 'y' }]);
    const request = requestOf('a', { quantity: 5 });
    await admit(saleId, request);
    await settle(saleId, { ...request, lines: [{ sku: 'y', quantity: 1 }] });
    await parts.sync.sync(saleId);
    expect(await audit(saleId)).toEqual(CLEAN);
    expect(await admit(saleId, requestOf('b', { quantity: 5 }))).toEqual(['admitted']);
  });

  it('rebuilds a gate from another history, and keeps its reservations', async () => {
    const saleId = await createSale({}, [{ stock: 2 }]);
    const waiting = requestOf('a');
    await admit(saleId, waiting);
    const { id } = await parts.gate.position(saleId);
    const { entry } = await ledger.commit(saleId, [buyOf('b')]);
    await parts.gate.apply(
      saleId,
      [{ ...entry, id: 'lost', parent: id, items: [{ sku: 'x', available: 99, limit: 0 }] }],
      '',
    );
    expect((await audit(saleId))?.findings).toMatchObject([{ code: 'gate_diverged' }]);

    await parts.sync.sync(saleId);
    expect(await lift()).toBe(true);
    expect(await audit(saleId)).toEqual({ ...CLEAN, pending: 1 });
    expect(await admit(saleId, waiting, requestOf('c'))).toMatchObject([
      { status: 'PROCESSING' },
      { refused: 'sold_out' },
    ]);
  });

  it('forgets a sale that the ledger does not have', async () => {
    const source = uniqueId('sale');
    const { entry } = await ledger.commit(source, [defineOf(source)]);
    const ghost = uniqueId('ghost');
    await parts.gate.apply(ghost, [entry], entry.id);
    expect(await admit(ghost, requestOf('a'))).toEqual(['admitted']);
    expect(await parts.sync.survey()).toContain(ghost);
    await parts.sync.sync(ghost);
    expect(await lift()).toBe(true);
    for (const key of await parts.redis.keys(`*${ghost}*`)) expect(await parts.redis.pttl(key), key).not.toBe(-1);
    expect(await parts.gate.sales()).not.toContain(ghost);
  });

  it('takes the largest sale and the largest batch', async () => {
    const saleId = await createSale(
      {},
      Array.from({ length: 5000 }, (_, n) => ({ sku: `s${n}` })),
    );
    const requests = Array.from({ length: 1000 }, (_, n) => requestOf(`b${n}`, { sku: `s${n * 5}` }));
    expect(await admit(saleId, ...requests)).toEqual(Array(1000).fill('admitted'));
    await parts.sync.publish((await settle(saleId, ...requests)).entry);
    expect(await audit(saleId)).toEqual(CLEAN);
  });

  it('is audited at its own position, however far the ledger has moved on', async () => {
    const saleId = await createSale({ limitPerBuyer: 3 });
    await parts.sync.publish((await ledger.commit(saleId, [buyOf('a')])).entry);
    const request = requestOf('a');
    await admit(saleId, request);
    await settle(saleId, request);
    await ledger.commit(saleId, [buyOf('b')]);
    expect(await audit(saleId)).toEqual({ ...CLEAN, pending: 1 });
  });

  it.for([
    ['items', 'x', '7 0'],
    ['holdings', 'a', '[0]'],
    ['results', 'f'.repeat(32), '[]'],
    ['reserved', 'sx', '1'],
    ['state', 'rules', '{}'],
  ])('is found wrong when its %s are changed by hand', async ([key, field, value]) => {
    const saleId = await createSale();
    await parts.sync.publish((await ledger.commit(saleId, [buyOf('a')])).entry);
    await parts.redis.hset(parts.keys.sale(saleId)[key], field, value);
    expect((await audit(saleId))?.findings[0]).toMatchObject({ code: 'gate_mismatch' });
  });
});
