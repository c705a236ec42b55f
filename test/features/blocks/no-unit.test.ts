import { expect, it } from 'vitest';
import { verifyDraw } from '../../../src/features/draw/verify/index.ts';
import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { decide } from '../../../src/sale/decide.ts';
import { unscreenedBuyers } from '../../../src/sale/needs.ts';
import { bodyOf, type Json, secondsFromNow } from '../../support/api.ts';
import { times } from '../../support/crowds.ts';
import { checkoutOf } from '../../support/orders.ts';
import { eachSetup } from '../../support/setups.ts';
import { reachDrawTime } from '../draw/draw-time.ts';
import { atRest, inLine, soldOut } from '../line/calls.ts';

const block = async (api, ...buyers) => bodyOf(await api.admin('POST', '/admin/blocks', { buyers }));
const unblock = async (api, ...buyers) => bodyOf(await api.admin('POST', '/admin/blocks/remove', { buyers }));
const expectCleanAudit = async (api, sale) =>
  expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/audit`)).findings).toEqual([]);

eachSetup(
  'a blocked buyer',
  ({ start }) => {
    it('wins nothing in a draw, whose units go to the next in rank and whose proof verifies', async () => {
      const engine = await start();
      const { api, url } = engine;
      const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600), stock: 3 });
      const [ann, ...bots] = await times(6, () => inLine(api, sale));
      const places = await Promise.all([ann, ...bots].map((buyer) => buyer.join()));
      await block(api, ...bots.map((bot) => bot.id));
      await reachDrawTime(engine, sale);

      await ann.served();
      await atRest(api, sale, 2);
      expect((await api.orders(sale)).map((order) => order.buyerId)).toEqual([ann.id]);
      const proof = await (await fetch(`${url}/seckill/sales/${sale.id}/draw`)).text();
      for (const { receipt } of places) {
        expect(await verifyDraw(new Blob([proof]).stream(), { receipt })).toMatchObject({ ok: true, winners: 3 });
      }
      await expectCleanAudit(api, sale);
    });

    it('is passed over in a waitlist, and has the same turn once unblocked', async () => {
      const { api } = await start();
      const { sale, orders, bob, cy, dee } = await soldOut(api);
      for (const buyer of [bob, cy, dee]) await buyer.join();
      await block(api, bob.id);
      await checkoutOf(api).cancel(orders[0]);
      const order = await cy.served();

      await unblock(api, bob.id);
      await checkoutOf(api).cancel(order);
      await bob.served();
      await expectCleanAudit(api, sale);
    });

    it('is owed a refund for a late payment, and can still pay an order that holds its unit', async () => {
      const { api, app } = await start();
      const shop = checkoutOf(api);
      const sale = await api.createSale({ stock: 3 });
      const [lapsed, lapsing, held] = await times(3, () => api.buyer().order(sale));
      await shop.cancelAsBuyer(lapsed);
      await block(api, lapsed.buyerId, lapsing.buyerId, held.buyerId);
      expect(bodyOf(await shop.pay(lapsed)).status).toBe('REFUND_DUE');
      expect(bodyOf(await shop.pay(held)).status).toBe('PAID');

      const { outcomes } = await commitBatch(app.parts.database, decide, sale.id, [
        { type: 'cancel', orderId: lapsing.id, actor: 'buyer', buyerId: lapsing.buyerId },
        { type: 'pay', orderId: lapsing.id, paymentId: 'in the same batch', actor: 'admin' },
      ]);
      expect(outcomes).toMatchObject([{ status: 'CANCELLED' }, { status: 'REFUND_DUE' }]);
      await atRest(api, sale, 2);
    });
  },
  { autostart: false },
);

it('looks nobody up for a purchase or a payment in time', () => {
  const results: Json = new Map([['o', { id: 'o', buyerId: 'ann', status: 'UNPAID' }]]);
  const commands: Json = [
    { type: 'buy', request: { buyerId: 'bob' } },
    { type: 'pay', orderId: 'o' },
  ];
  expect(unscreenedBuyers(commands, results, undefined)).toEqual([]);
});
