import { expect, it } from 'vitest';
import { holdDraw } from '../../../src/features/draw/hold.ts';
import { readProofPart } from '../../../src/features/draw/store.ts';
import { verifyDraw } from '../../../src/features/draw/verify/index.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import { decide } from '../../../src/sale/decide.ts';
import { onSale } from '../../../src/sale/model.ts';
import { bodyOf, eventually, expectProblem, item } from '../../support/api.ts';
import { times } from '../../support/crowds.ts';
import { useLedger } from '../../support/ledgers.ts';
import { buyOf, newId } from '../../support/model.ts';
import { checkoutOf } from '../../support/orders.ts';
import { eachSetup } from '../../support/setups.ts';
import { atRest, inLine } from './calls.ts';

const inHall = (sku, stock?) => item(sku, { stock, pools: ['hall'] });
const hall = (stock) => ({ pools: [{ id: 'hall', stock }] });

eachSetup('a waitlist over a pool', ({ api }) => {
  it('gives a unit that another item returns, or a restock of the pool, to the first place that it fits', async () => {
    const items = [inHall('adult'), inHall('child', 5), inHall('vip', 0), item('parking', { requires: ['adult'] })];
    const sale = await api.createSale({ waitlist: true, limitPerBuyer: 4, linesPerOrder: 2, ...hall(2), items });
    const [ann, bob, cy] = ['ann', 'bob', 'cy'].map((id) => inLine(api, sale, id));
    expectProblem(await bob.tryJoin({ skus: ['child'] }), 409, 'in_stock');
    const [order] = await times(2, () => api.buyer().order(sale, { sku: 'adult' }));
    expectProblem(await bob.tryJoin({ skus: ['parking'] }), 409, 'requires_item', { sku: 'parking' });
    expectProblem(await bob.tryJoin({ skus: ['child'], quantity: 3 }), 409, 'limit_reached', { allowance: 2 });
    await ann.join({ skus: ['vip'] });
    await bob.join({ skus: ['child'] });
    await cy.join({ skus: ['vip', 'adult'], quantity: 2 });

    bodyOf(await checkoutOf(api).cancel(order));
    expect(await bob.served()).toMatchObject({ sku: 'child' });
    await api.updateSale(sale, hall(5));
    expect(await cy.served()).toMatchObject({ sku: 'adult', quantity: 2 });
    await atRest(api, sale, 1, 'adult');
    await eventually(() => api.buyer().order(sale, { sku: 'child' }));
    expect(await ann.place()).toMatchObject({ status: 'WAITING', position: 1 });
    await api.cleanAudit(sale);
  });
});

const ledger = useLedger('sqlite');
const joinOf = (buyerId, skus, quantity = 1) => ({
  type: 'join',
  placeRequest: { id: newId(), buyerId, skus, quantity, channel: '', trace: '' },
});

it('keeps no more of a pool off sale than the places could take', async () => {
  const items = [inHall('x'), inHall('vip', 1)];
  const saleId = await ledger.createSale({ waitlist: true }, items, hall(20).pools);
  const { id } = await ledger.run(saleId, buyOf('ann', { sku: 'vip' }));
  await ledger.commit(
    saleId,
    Array.from({ length: 30 }, (_, n) => joinOf(`fan${n}`, ['vip'])),
  );
  await ledger.run(saleId, { type: 'cancel', orderId: id, actor: 'admin' });
  expect((await readStockedSale(ledger.database, saleId)).pools.map(onSale)).toEqual([19]);
  await ledger.run(saleId, { type: 'serve', atGate: 'no gate' });
  expect((await readStockedSale(ledger.database, saleId)).pools).toMatchObject([{ unpaid: 1, kept: 0, wanted: 29 }]);
  expect((await ledger.audit(saleId)).findings).toEqual([]);
});

it('draws no more winners than a pool has units, and proves it', async () => {
  const drawAt = Date.now() + 60_000;
  const items = [inHall('x'), inHall('y', 2), item('z', { stock: 1 })];
  const saleId = await ledger.createSale({ mode: 'draw', drawAt }, items, hall(5).pools);
  const choices = [['y', 'x'], ['x', 'z'], ['y']];
  await ledger.commit(
    saleId,
    Array.from({ length: 30 }, (_, n) => joinOf(`fan${n}`, choices[n % 3])),
  );
  await ledger.commit(saleId, [{ type: 'closeDraw' }], (state, commands) => decide(state, commands, drawAt));
  await holdDraw(
    { database: ledger.database, committer: { submit: ledger.run } },
    saleId,
    new AbortController().signal,
  );
  expect((await ledger.audit(saleId)).findings).toEqual([]);
  while ((await ledger.run(saleId, { type: 'serve', atGate: 'no gate' })).more);
  const sale = await readStockedSale(ledger.database, saleId);
  expect(sale).toMatchObject({ pools: [{ unpaid: 5, kept: 0 }], line: { waiting: 24 } });
  expect((await ledger.audit(saleId)).findings).toEqual([]);

  const proof = (await times(2, (part) => readProofPart(ledger.database, saleId, part))).join('');
  const verify = (text) => verifyDraw(new Blob([text]).stream());
  expect(proof).toContain('"algorithm":"spillway-draw-2"');
  expect(await verify(proof)).toMatchObject({ ok: true, winners: 6 });
  const codesWith = async (pool) =>
    (await verify(proof.replace('{"id":"hall","units":5}', pool))).findings.map(({ code }) => code);
  expect(await codesWith('{"id":"hall","units":6}')).toEqual(['wrong_winner']);
  expect(await codesWith('{"id":"yard","units":5}')).toEqual(['damaged']);
  await expect(verify(proof.replace('spillway-draw-2', 'spillway-draw-1'))).rejects.toThrow('stock must be');
});
