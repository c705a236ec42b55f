import { expect, it } from 'vitest';
import { parseResult, resultValue } from '../../../src/formats/gate.ts';
import { decide } from '../../../src/sale/decide.ts';
import { bodyOf, eventually, expectProblem, type Json } from '../../support/api.ts';
import { buyOf, defineOf, linesOf, newId } from '../../support/model.ts';
import { checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { enter } from '../quarantine/support.ts';
import { basket, FESTIVAL, figuresOf } from './festival.ts';

eachSetup(
  'parts of an order',
  ({ api }) => {
    const shop = checkoutOf(api);
    const { csv, events, left, money } = figuresOf(api);

    it('are given back before payment, and the original token still finds the order', async () => {
      const sale = await api.createSale(FESTIVAL);
      const ann = api.buyer();
      const purchase = basket({ adult: 2, child: 3, parking: 1 }, { token: (await ann.token(sale)).token });
      const order = await ann.order(sale, purchase);
      const reduce = (units, buyer = ann) =>
        buyer.send('POST', `/seckill/orders/${order.id}/reduce`, { lines: linesOf(units) });

      expectProblem(await reduce({ adult: 1 }, api.buyer()), 404, 'unknown_order');
      expectProblem(await reduce({ child: 1, parking: 1 }), 409, 'requires_item', { sku: 'parking' });
      for (const units of [{}, { adult: 0 }, { adult: 3 }, { adult: 1, dog: 1 }]) {
        expectProblem(await reduce(units), 400, 'invalid_request', { field: 'lines' });
      }
      const reduced = bodyOf(await reduce({ child: 1, adult: 2, parking: 0 }));
      expect(reduced).toMatchObject({ version: 2, quantity: 3, amount: 12_000, payBy: order.payBy });
      expect(reduced.lines).toMatchObject(linesOf({ adult: 2, child: 1 }));
      expect(bodyOf(await reduce({ adult: 2, child: 1 }))).toEqual(reduced);
      expect(await left(sale)).toEqual([7, 4, 3, 7]);

      const single = bodyOf(await shop.reduce(order, { adult: 1 }));
      expect(single).toMatchObject({ sku: 'adult', unitPrice: 5000, amount: 5000 });
      await eventually(async () => expect((await ann.result(sale, order.id)).order).toEqual(single));
      expect(await ann.order(sale, { ...purchase, retry: true })).toEqual(single);
      expectProblem(await ann.buy(sale, { ...purchase, lines: linesOf({ adult: 3 }) }), 422, 'token_reused');
      await ann.order(sale, { sku: 'child', quantity: 5 });

      expectProblem(await shop.pay(order, { amount: order.amount }), 422, 'amount_mismatch');
      bodyOf(await shop.pay(order, { amount: 5000 }));
      expect(bodyOf(await reduce({ adult: 1 })).status).toBe('PAID');
      expectProblem(await reduce({ child: 1 }), 409, 'invalid_state');
      expect((await events(sale, 'order.reduced')).map(({ data }) => data.amount)).toEqual([12_000, 5000]);
      expect((await shop.read(order)).timeline[2]).toMatchObject({ actor: 'admin', lines: linesOf({ adult: 1 }) });
      expect(await money(sale)).toMatchObject({ net: 5000, unpaid: 10_000 });
      await api.cleanAudit(sale);
    });

    it('are refunded by line, or less a fee', async () => {
      const sale = await api.createSale(FESTIVAL);
      const order = await api.buyer().order(sale, basket({ adult: 2, child: 2, parking: 1 }));
      bodyOf(await shop.pay(order));
      const refund = (units, more: Json = {}) => shop.refund(order, { lines: linesOf(units), ...more });
      expectProblem(await refund({ dog: 1 }), 400, 'invalid_request', { sku: 'dog' });
      expectProblem(await refund({ adult: 1, child: 3 }), 409, 'invalid_state', { sku: 'child' });
      expectProblem(await refund({ child: 1 }, { amount: 2001 }), 400, 'invalid_request', { field: 'amount' });
      expectProblem(await refund({ child: 1 }, { quantity: 1 }), 400, 'invalid_request', { field: 'lines' });

      for (let times = 0; times < 2; times++) {
        const reply = await refund({ child: 1, parking: 1 }, { refundId: 'r1', amount: 2500 });
        expect(bodyOf(reply)).toMatchObject({ status: 'PAID', refundedQuantity: 2, refundedAmount: 2500 });
      }
      expect(await left(sale)).toEqual([7, 4, 3, 7]);
      expect(await money(sale)).toMatchObject({ received: 14_700, refunded: 2500, fees: 200, net: 12_200 });
      const rest = await shop.refund(order, { refundId: 'r2', restock: false, amount: 11_000 });
      expect(bodyOf(rest)).toMatchObject({ status: 'REFUNDED', refundedAmount: 13_500 });
      expect(await left(sale)).toEqual([7, 4, 3, 7]);
      expect(await money(sale)).toMatchObject({ refunded: 13_500, fees: 1200, net: 1200 });

      expect((await events(sale, 'order.refunded')).map((event) => [event.data.refundedAmount, event.refund])).toEqual([
        [2500, { refundId: 'r1', lines: linesOf({ child: 1, parking: 1 }), amount: 2500, fee: 200, restock: true }],
        [13_500, { refundId: 'r2', lines: linesOf({ adult: 2, child: 1 }), amount: 11_000, fee: 1000, restock: false }],
      ]);
      const file = `sales/${sale.id}/orders.csv?verbatim=true`;
      expect(await csv(file)).toMatchObject([
        { refundedAmount: '13500', fees: '1200', lines: '2 × adult, 2 × child, 1 × parking' },
      ]);
      expect((await csv(`${file}&rows=lines`)).map(({ amount }) => amount)).toEqual(['10000', '4000', '700']);
      await api.cleanAudit(sale);
    });

    it('are given back again when a lost reduction is entered', async () => {
      const sale = await api.createSale(FESTIVAL);
      const order = await api.buyer().order(sale, basket({ adult: 2, child: 2 }));
      const lost = (units, more: Json = {}) => [{ ...order, lines: linesOf(units), ...more }];
      for (const entries of [lost({ adult: 2, child: 1 }), [order]]) {
        expect(await enter(api, entries)).toMatchObject({ entered: 1 });
        expect(await shop.read(order)).toMatchObject({ version: 2, amount: 12_000 });
      }
      expect(await enter(api, lost({ adult: 3 }))).toMatchObject({ refused: [{ code: 'invalid_state' }] });
      await enter(api, lost({ adult: 1 }, { status: 'PAID', payments: [{ paymentId: 'p', amount: 5000 }] }));
      expect(await shop.read(order)).toMatchObject({ status: 'PAID', sku: 'adult', quantity: 1 });
      expect(await left(sale)).toEqual([9, 5, 3, 9]);
      await api.cleanAudit(sale);
    });
  },
  { only: EVERY_DATABASE },
);

function ledgerInMemory() {
  const state: Json = { counters: new Map(), holdings: new Map(), results: new Map() };
  const run = (command): Json => {
    const { outcomes, changes } = decide(state, [command], Date.now());
    state.sale = changes.sale ?? state.sale;
    for (const part of ['counters', 'holdings', 'results']) {
      for (const [key, value] of changes[part]) state[part].set(key, value);
    }
    return outcomes[0];
  };
  run(defineOf('sale', { limitPerBuyer: 3 }));
  return { state, run };
}

it('gives a late payment no unit during a quarantine, until it is reinstated or entered as paid', () => {
  const { state, run } = ledgerInMemory();
  const buys = ['ann', 'bob'].map((buyerId) => buyOf(buyerId));
  for (const { id, buyerId } of buys.map(run)) run({ type: 'cancel', orderId: id, actor: 'buyer', buyerId });
  state.quarantined = true;
  const [ann, bob] = buys.map(({ request }) => request);
  for (const { id } of [ann, bob]) {
    expect(run({ type: 'pay', orderId: id, paymentId: 'p', actor: 'admin' }).status).toBe('REFUND_DUE');
  }
  expect(state.counters.get('x').available).toBe(10);

  expect(run({ type: 'reinstate', orderId: ann.id, actor: 'admin' }).status).toBe('PAID');
  const payments = [{ paymentId: 'p', amount: 500, applied: true }];
  const entered = (status) => run({ type: 'reenter', actor: 'admin', request: bob, status, payments }).status;
  expect(['REFUNDED', 'PAID'].map(entered)).toEqual(['REFUND_DUE', 'PAID']);
  expect(state.counters.get('x')).toMatchObject({ available: 8, paid: 2 });
  expect([...state.holdings.values()]).toMatchObject([{ lapses: 0 }, { lapses: 0 }]);
});

it('keeps what a reduced order asked for at the gate, and through a loss', () => {
  const { run } = ledgerInMemory();
  const buy = buyOf('ann', { quantity: 3 });
  const reduced = run({ type: 'reduce', orderId: run(buy).id, actor: 'admin', lines: linesOf({ x: 1 }) });
  const { asked, persons, lines }: Json = parseResult(reduced.id, resultValue(reduced));
  expect({ asked, persons }).toEqual({ asked: buy.request.lines, persons: undefined });

  const id = newId();
  run({
    type: 'reenter',
    actor: 'admin',
    request: { ...buy.request, id, lines },
    asked,
    status: 'UNPAID',
    payments: [],
  });
  expect(run({ ...buy, request: { ...buy.request, id } })).toMatchObject({ id, lines: [{ quantity: 1 }] });
});
