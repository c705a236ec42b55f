import { expect, it } from 'vitest';
import { bodyOf, type Json, SKU } from '../../../support/api.ts';
import type { Deployment } from '../../../support/setups.ts';
import { patiently, type QueueServer, readJson } from './support.ts';

const TRACE = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';

export function topicTests({ start }: Deployment, server: () => QueueServer) {
  it('publishes orders, results and stock returns, with their channel and trace context', async () => {
    const { api } = await start();
    const sale = await api.createSale({ limitPerBuyer: 3 });
    const brief = await api.createSale({ paymentWindowSeconds: 1, paymentGraceSeconds: 0 });
    const records = async (topic, { id } = sale) =>
      (await readJson(server(), topic)).filter(({ saleId }) => saleId === id);
    // Publishing is at least once, so a reader goes by the ids.
    const events = async (topic, of = sale): Promise<Json[]> => {
      const all = (await records(topic, of)).flatMap((record) => record.events);
      return [...new Map(all.map((event) => [event.id, event])).values()];
    };

    const ann = api.buyer('安"n');
    const { token, requestId } = await ann.token(sale);
    bodyOf(await ann.buy(sale, { token, quantity: 3, channel: 'wechat' }, { traceparent: TRACE }), 202);
    const { order } = await patiently(() => ann.result(sale, requestId));
    const plain = await api.buyer('bob').order(sale);
    const lapsing = await api.buyer().order(brief);
    const change = async ({ id }, verb, body) => bodyOf(await api.admin('POST', `/admin/orders/${id}/${verb}`, body));
    await change(order, 'pay', { paymentId: 'p' });
    await change(order, 'refund', { refundId: 'damaged', restock: false, quantity: 1 });
    const refunded = await change(order, 'refund', { refundId: 'unwanted', restock: true, quantity: 2 });
    await change(plain, 'cancel', {});

    expect((await records('orders')).flatMap(({ requests }) => requests)).toContainEqual({
      id: order.id,
      buyerId: ann.id,
      sku: SKU,
      quantity: 3,
      channel: 'wechat',
      trace: TRACE,
    });
    const common = { id: expect.stringMatching(/^evt_/), timestamp: expect.any(String), sku: SKU };
    const anns = { ...common, buyerId: ann.id, channel: 'wechat', traceparent: TRACE };
    const ownTrace = expect.stringMatching(new RegExp(`^00-${plain.id}-[0-9a-f]{16}-0[01]$`));
    const bobs = { ...common, buyerId: 'bob', channel: null, traceparent: ownTrace };
    const refund = { refundId: 'unwanted', amount: 19_800, fee: 0, restock: true, lines: [{ sku: SKU, quantity: 2 }] };
    await patiently(async () => {
      expect(await events('results')).toEqual([
        { ...anns, type: 'order.created', requestId: order.id, status: 'SUCCESS', order },
        { ...bobs, type: 'order.created', requestId: plain.id, status: 'SUCCESS', order: plain },
      ]);
      expect(await events('stock-returns')).toEqual([
        { ...anns, type: 'order.refunded', units: 2, order: refunded, refund },
        { ...bobs, type: 'order.cancelled', units: 1, order: { ...plain, status: 'CANCELLED', version: 2 } },
      ]);
      expect(await events('stock-returns', brief)).toMatchObject([
        { type: 'order.expired', units: 1, order: { id: lapsing.id, status: 'EXPIRED' } },
      ]);
    });
  });
}
