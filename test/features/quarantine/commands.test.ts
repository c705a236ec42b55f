import { expect, it } from 'vitest';
import { Committer } from '../../../src/ledger/commit/committer.ts';
import { Quarantine } from '../../../src/ledger/quarantine/quarantine.ts';
import type { Json } from '../../support/api.ts';
import { savePoint } from '../../support/backups.ts';
import { eachLedger } from '../../support/ledgers.ts';
import { buyOf, requestOf, wordFor } from '../../support/model.ts';

const PAYMENT = { paymentId: 'p', amount: 500, applied: true };
const reenter = (request: Json, status: string, fields: Json = {}): Json => {
  const payments = ['PAID', 'REFUND_DUE'].includes(status) ? [PAYMENT] : [];
  return { type: 'reenter', actor: 'admin', request, status, payments, ...fields };
};

eachLedger('commands and the quarantine', (ledger) => {
  const words = async (saleId: string, commands: Json[]) =>
    (await ledger.commit(saleId, commands)).outcomes.map(wordFor);

  it('are held back by the transaction that finds the loss, and by every other until the lift', async () => {
    const [saleId, other] = [await ledger.createSale(), await ledger.createSale({ waitlist: true })];
    const old = buyOf('old');
    await ledger.run(other, old);
    const quarantine = new Quarantine(ledger.database);
    const committer = new Committer(ledger.database, async () => {}, quarantine);
    const loseCommits = await savePoint(ledger.database);
    await committer.submit(saleId, buyOf('ann'));
    await loseCommits();
    // Another process has written the same number of the journal meanwhile.
    await ledger.run(saleId, buyOf('bob'));
    expect(await committer.submit(saleId, buyOf('cat'))).toEqual({ refused: 'paused' });
    expect(quarantine.active?.reason).toBe('history_lost');

    const admitted = buyOf('dan', {}, true);
    const orderId = old.request.id;
    const held = [
      admitted,
      { type: 'join', placeRequest: { ...requestOf('eve'), skus: ['x'], quantity: 1 }, soldOutAtGate: true },
      { type: 'leave', buyerId: 'eve' },
      { type: 'expire', orderId },
      { type: 'serve', atGate: 'no gate' },
      { type: 'closeDraw' },
      { type: 'finishDraw', allotted: new Map() },
    ];
    const { outcomes, entry } = await ledger.commit(other, held);
    expect([outcomes.map(wordFor), entry]).toEqual([held.map(() => 'paused'), undefined]);
    expect(await words(other, [old, { type: 'pay', orderId, actor: 'admin', paymentId: 'p' }])).toEqual([
      'UNPAID',
      'PAID',
    ]);
    expect(await words(other, [{ type: 'abandon', request: admitted.request }])).toEqual(['busy']);

    await quarantine.lift('admin');
    expect(await words(other, [admitted])).toEqual(['UNPAID']);
    expect(await committer.submit(saleId, buyOf('cat'))).toMatchObject({ status: 'UNPAID' });
  });

  it('enter an order only forward, and within stock, limits and its price', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 2 }]);
    const [ann, bob, cat] = ['ann', 'bob', 'cat'].map((buyer) => requestOf(buyer));
    const steps: [Json, string][] = [
      [reenter(ann, 'UNPAID'), 'UNPAID'],
      [reenter(requestOf('ann'), 'PAID'), 'limit_reached'],
      [reenter({ ...ann, buyerId: 'bob' }, 'PAID'), 'invalid_state'],
      [reenter({ ...bob, lines: [{ sku: 'y', quantity: 1 }] }, 'PAID'), 'unknown_item'],
      [reenter(bob, 'PAID', { payments: [] }), 'invalid_request'],
      [reenter(bob, 'PAID', { currency: 'USD' }), 'invalid_request'],
      [reenter(bob, 'PAID', { unitPrices: new Map([['x', 400]]) }), 'amount_mismatch'],
      [reenter(bob, 'PAID'), 'PAID'],
      [reenter(bob, 'CANCELLED'), 'PAID'],
      [reenter(cat, 'PAID'), 'sold_out'],
      [reenter(cat, 'EXPIRED'), 'EXPIRED'],
      [reenter(requestOf('dan'), 'REFUND_DUE'), 'REFUND_DUE'],
      [reenter(ann, 'CANCELLED'), 'CANCELLED'],
      [reenter(cat, 'PAID'), 'PAID'],
    ];
    for (const [command, word] of steps) expect(await words(saleId, [command])).toEqual([word]);
    expect(await ledger.item(saleId)).toMatchObject({ available: 0, paid: 2, unpaid: 0 });
    expect(await ledger.audit(saleId)).toMatchObject({ findings: [] });
  });

  it('do not serve a place again whose order was entered', async () => {
    const saleId = await ledger.createSale({ waitlist: true, limitPerBuyer: 2 }, [{ stock: 2 }]);
    const request = requestOf('ann');
    await ledger.run(saleId, {
      type: 'join',
      placeRequest: { ...request, skus: ['x'], quantity: 1 },
      soldOutAtGate: true,
    });
    expect(await words(saleId, [reenter(request, 'PAID')])).toEqual(['PAID']);
    await ledger.run(saleId, { type: 'serve', atGate: 'no gate' });
    expect(await ledger.item(saleId)).toMatchObject({ available: 1, paid: 1, unpaid: 0, wanted: 0, kept: 0 });
    expect(await ledger.audit(saleId)).toMatchObject({ findings: [] });
  });
});
