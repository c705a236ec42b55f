import { expect, it, vi } from 'vitest';
import { Tokens } from '../../src/checkout/tokens.ts';
import { bodyOf, expectProblem, item, secondsFromNow } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup('purchase tokens', ({ api }) => {
  it('issues a new request id each time, good for five minutes', async () => {
    const sale = await api.createSale();
    const ann = api.buyer();
    const before = Date.now();
    const [first, second] = [await ann.token(sale), await ann.token(sale)];

    expect(first.requestId).toMatch(/^[0-9a-f]{32}$/);
    expect(second.requestId).not.toBe(first.requestId);
    expect(Date.parse(first.expiresAt)).toBeGreaterThan(before + 299_000);
    expect(Date.parse(first.expiresAt)).toBeLessThan(Date.now() + 301_000);
    expect(await api.stock(sale)).toMatchObject({ available: 10 });
  });

  it('issues none for a sale that does not exist', async () => {
    const reply = await api.buyer().send('POST', '/seckill/token', { saleId: 'no-such-sale' });
    expectProblem(reply, 404, 'unknown_sale');
  });

  it('makes one order from a token sent many times at once', async () => {
    const sale = await api.createSale({ limitPerBuyer: 10 });
    const ann = api.buyer();
    const { token, requestId } = await ann.token(sale);
    const orders = await Promise.all(Array.from({ length: 20 }, () => ann.order(sale, { token })));

    expect(new Set(orders.map((order) => order.id))).toEqual(new Set([requestId]));
    expect(await api.stock(sale)).toMatchObject({ available: 9 });
    await api.cleanAudit(sale);
  });

  it.each([false, true])('returns the order after the sell-out (retry: %s)', async (retry) => {
    const sale = await api.createSale({ stock: 1 });
    const ann = api.buyer();
    const { token, requestId } = await ann.token(sale);
    const order = await ann.order(sale, { token });
    expectProblem(await api.buyer().buy(sale), 409, 'sold_out');

    const again = bodyOf(await ann.buy(sale, { token, retry }));
    expect(again).toEqual({ requestId, status: 'SUCCESS', order });
  });

  it.each([false, true])('returns the order after the end (retry: %s)', async (retry) => {
    const sale = await api.createSale();
    const [ann, bob] = [api.buyer(), api.buyer()];
    const { token } = await ann.token(sale);
    const unspent = await bob.token(sale);
    const order = await ann.order(sale, { token });
    await api.updateSale(sale, { endsAt: secondsFromNow(-1) });
    expectProblem(await bob.buy(sale, { token: unspent.token }), 409, 'ended');

    expect(bodyOf(await ann.buy(sale, { token, retry }))).toMatchObject({ order });
  });

  it('refuses a spent token for another item or quantity', async () => {
    const sale = await api.createSale({ limitPerBuyer: 5, items: [item('x'), item('y')] });
    const ann = api.buyer();
    const { token } = await ann.token(sale);
    const order = await ann.order(sale, { token, sku: 'x' });

    expectProblem(await ann.buy(sale, { token, sku: 'y' }), 422, 'token_reused');
    expectProblem(await ann.buy(sale, { token, sku: 'x', quantity: 2 }), 422, 'token_reused');
    expect(await ann.orders(sale)).toEqual([order]);
    await api.cleanAudit(sale);
  });

  it('leaves a token unspent through any number of refusals', async () => {
    const sale = await api.createSale({ limitPerBuyer: 2, stock: 1 });
    const ann = api.buyer();
    const { token, requestId } = await ann.token(sale);

    expectProblem(await ann.buy(sale, { token, sku: 'kite' }), 404, 'unknown_item');
    expectProblem(await ann.buy(sale, { token, quantity: 2 }), 409, 'sold_out');
    await api.updateSale(sale, { items: [{ ...sale.definition.items[0], stock: 5 }] });
    expectProblem(await ann.buy(sale, { token, quantity: 3 }), 409, 'limit_reached');
    expect(await ann.order(sale, { token, quantity: 2 })).toMatchObject({ id: requestId });
  });

  it("refuses another buyer's token, spent or not", async () => {
    const sale = await api.createSale();
    const [ann, bob] = [api.buyer(), api.buyer()];
    const { token } = await ann.token(sale);

    expectProblem(await bob.buy(sale, { token }), 403, 'invalid_token');
    const order = await ann.order(sale, { token });
    expectProblem(await bob.buy(sale, { token, retry: true }), 403, 'invalid_token');
    expect(await api.orders(sale)).toMatchObject([{ id: order.id, buyerId: ann.id }]);
  });

  it("refuses another sale's token", async () => {
    const [sale, other] = await Promise.all([api.createSale(), api.createSale()]);
    const ann = api.buyer();
    const { token } = await ann.token(other);

    expectProblem(await ann.buy(sale, { token }), 403, 'invalid_token');
    expect(await api.orders(sale)).toEqual([]);
  });

  it('refuses a token that was altered or made up', async () => {
    const sale = await api.createSale();
    const ann = api.buyer();
    const { token } = await ann.token(sale);
    const alterAt = (at) => token.slice(0, at) + (token[at] === '1' ? '2' : '1') + token.slice(at + 1);

    for (const forged of [alterAt(0), alterAt(20), alterAt(token.length - 5), token.slice(0, -4)]) {
      expectProblem(await ann.buy(sale, { token: forged }), 403, 'invalid_token');
    }
    expectProblem(await ann.buy(sale, { token: 'made-up' }), 403, 'invalid_token');
    expect(await api.orders(sale)).toEqual([]);
  });
});

eachSetup(
  'expired purchase tokens',
  ({ start }) => {
    it('buy nothing, but still return the order that they bought in time', async () => {
      const { api, app } = await start();
      const sale = await api.createSale();
      const [ann, bob] = [api.buyer(), api.buyer()];
      const [spent, unspent] = [(await ann.token(sale)).token, (await bob.token(sale)).token];
      const order = await ann.order(sale, { token: spent });

      vi.spyOn(app.parts.clock, 'now').mockReturnValue(Date.now() + 301_000);
      expectProblem(await bob.buy(sale, { token: unspent, sku: 'kite' }), 403, 'token_expired');
      expectProblem(await bob.buy(sale, { token: unspent }), 403, 'token_expired');
      expect(await ann.order(sale, { token: spent })).toEqual(order);
      expect(await api.orders(sale)).toEqual([order]);
    });
  },
  { autostart: false },
);

it('opens a token in the released format, and none that differs from it by a character', () => {
  const tokens = new Tokens(Buffer.alloc(32, 7));
  const token = '018bcfe5680088b50b002ce7dc570406.cMzQE7ov7tonO5RUEaszNEZc3pd3pkt1gOeROERRa1k';
  expect(tokens.open(token, 'spring', '张伟')).toEqual({ requestId: token.slice(0, 32), expiresAt: 1_700_000_300_000 });

  for (let at = 0; at <= token.length; at++) {
    const [before, after] = [token.slice(0, at), token.slice(at)];
    const altered = ['', '.', '=', 'A', 'é'].flatMap((each) => [before + each + after, before + each + after.slice(1)]);
    for (const other of [before, ...altered].filter((each) => each !== token))
      expect(tokens.open(other, 'spring', '张伟'), other).toBeUndefined();
  }
});
