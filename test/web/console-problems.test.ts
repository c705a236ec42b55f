// The console recognises the engine's refusals by their wording. This fails when that wording drifts.
import { expect, it } from 'vitest';
import { ownSentence } from '../../web/console/problems.ts';
import { item, SKU, saleDefinition, secondsFromNow } from '../support/api.ts';
import { checkoutOf } from '../support/orders.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup(
  "the console's words for refusals",
  ({ api }) => {
    it('cover what an operator can get wrong in a sale', async () => {
      for (const [fields, sentence] of [
        [{ paymentWindowSeconds: 99_999_999 }, 'from 1 second to 30 days'],
        [{ limitPerBuyer: 0 }, 'must be from 1 to'],
        [{ title: 'x'.repeat(5_000) }, 'can have at most'],
        [{ endsAt: secondsFromNow(-600) }, 'after the start'],
        [{ presale: { claim: 'vip', startsAt: secondsFromNow(600) } }, 'before the start'],
        [{ currency: 'YEN' }, 'You may mean JPY'],
        [{ currency: 'ZZZ' }, 'three-letter code'],
        [{ items: [item(SKU, { limitPerBuyer: 4 })] }, 'own limit, which is 1'],
        [{ mode: 'draw' }, 'A draw needs a time'],
        [{ drawAt: secondsFromNow(600) }, 'Only a draw'],
        [{ ordersPerMinute: 5 }, 'needs a waitlist'],
        [{ checkoutUrl: 'shop' }, 'only {orderId} and {saleId}'],
        [{ items: [item(SKU, { originalPrice: 1 })] }, 'less than the price'],
        [{ items: [item(SKU), item(SKU)] }, 'Another item has this SKU'],
        [{ limitBy: ['phone', 'phone'] }, '"phone" is there twice'],
        [{ items: [item(SKU, { pools: ['hall'] })] }, 'No pool has the id "hall"'],
        [{ items: [item(SKU, { slot: 'noon' })] }, 'No slot has the id "noon"'],
        [{ items: [item(SKU, { requires: ['x'] })] }, 'No other item has the SKU "x"'],
        [{ items: [item('x'), item(SKU, { requires: ['x'] })] }, 'to at least 2'],
        [{ items: [item('x', { requires: [SKU] }), item(SKU, { requires: ['x'] })] }, 'Nobody could buy'],
        [{ slots: [{ id: 'a', startsAt: secondsFromNow(-9_999), endsAt: secondsFromNow(9) }] }, 'within the sale'],
        [{ slots: [{ id: 'a', startsAt: secondsFromNow(90), endsAt: secondsFromNow(9) }] }, 'after the start'],
        [{ room: { opensAt: secondsFromNow(600), admitPerMinute: 1 } }, 'no later than the start'],
      ] as const) {
        const { body } = await api.admin('PUT', '/admin/sales/wrong', saleDefinition(fields));
        expect(ownSentence(body), body.detail).toContain(sentence);
      }
    });

    it('cover an order that cannot be reinstated', async () => {
      const shop = checkoutOf(api);
      const sale = await api.createSale({ stock: 1 });
      const order = await api.buyer().order(sale);
      await shop.cancel(order);
      await shop.pay(order);
      const sentence = async () => ownSentence((await shop.reinstate(order)).body);
      const other = await api.buyer().order(sale);
      expect(await sentence()).toContain('Raise the stock');
      await shop.cancel(other);
      await api.buyer(order.buyerId).order(sale);
      expect(await sentence()).toContain('Raise the limit');
      await api.admin('POST', '/admin/blocks', { buyers: [order.buyerId] });
      expect(await sentence()).toContain('Unblock');
    });

    it('cover edits that would wrong a buyer, and changes to an order', async () => {
      const sale = await api.createSale();
      const order = await api.buyer().order(sale);
      const edit = (fields) => api.admin('PUT', `/admin/sales/${sale.id}`, { ...sale.definition, ...fields });
      const act = (action, body) => api.admin('POST', `/admin/orders/${order.id}/${action}`, body);
      for (const [reply, sentence] of [
        [await edit({ items: [item(SKU, { stock: 0 })] }), 'units that are taken: 1'],
        [await edit({ items: [item(SKU, { price: 1 })] }), 'cannot change any more'],
        [await edit({ items: [item('other')] }), 'Lower its stock to 1'],
        [await edit({ visibility: 'draft' }), 'A draft would be hidden'],
        [await act('extend', { payBy: secondsFromNow(0) }), 'at most 30 days from now'],
        [await act('refund', { refundId: 'r', restock: false }), 'The order has changed'],
      ] as const) {
        expect(ownSentence(reply.body), reply.body.detail).toContain(sentence);
      }
    });
  },
  { only: ['embedded'] },
);
