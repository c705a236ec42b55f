import { expect, it } from 'vitest';
import { keepDeadLetter } from '../../../src/queue/dead-letters.ts';
import { type Api, bodyOf, eventually, expectProblem, SKU, uniqueId } from '../../support/api.ts';
import { admit, FRONT_ONLY, faultSuite } from '../../support/faults.ts';
import { startProxy } from '../../support/proxy.ts';
import { eachSetup } from '../../support/setups.ts';

const byId = (api: Api, id: string) => api.admin('GET', `/admin/requests/${id}`);
const byBuyer = async (api: Api, id: string) => bodyOf(await api.admin('GET', `/admin/requests?buyerId=${id}`));

eachSetup(
  'asking what became of a request',
  ({ start }) => {
    it('tells an order, a failure, a dead letter and an unknown id apart', { tags: 'slow' }, async () => {
      const { api, app } = await start();
      const { committer, database, tokens } = app.parts;
      const sale = await api.createSale({ stock: 1 });
      const order = await api.buyer().order(sale);
      const buyerId = uniqueId('buyer');
      const [late, dead] = [0, 1].map((ms) => {
        return {
          id: tokens.newId(Date.now() + ms * 1_000),
          buyerId,
          lines: [{ sku: SKU, quantity: 1 }],
          channel: '',
          trace: '',
        };
      });
      await committer.submit(sale.id, { type: 'buy', request: late, admitted: true });
      await keepDeadLetter(database, { saleId: sale.id, failedAt: 1, request: dead, attempts: 16, error: 'rejected' });
      await committer.submit(sale.id, { type: 'abandonById', requestId: dead.id });

      const failures = [
        { requestId: dead.id, buyerId, status: 'FAILED', deadLetter: { attempts: 16, error: 'rejected' } },
        { requestId: late.id, buyerId, status: 'FAILED', code: 'sold_out', saleId: sale.id },
      ];
      for (const failure of failures) expect(bodyOf(await byId(api, failure.requestId))).toMatchObject(failure);
      expect(await byBuyer(api, buyerId)).toMatchObject({ requests: failures, complete: true });
      expect(bodyOf(await byId(api, order.id))).toMatchObject({ status: 'SUCCESS', buyerId: order.buyerId });
      expect(await byBuyer(api, order.buyerId)).toEqual({ requests: [], complete: true });
      for (const id of ['0'.repeat(32), '%00']) expectProblem(await byId(api, id), 404, 'unknown_request');
      expectProblem(await api.admin('GET', '/admin/requests'), 400, 'invalid_request');
    });
  },
  { autostart: false },
);

faultSuite('asking about a request that waits in the queue', ({ start, env }) => {
  it('finds it at the gate, and does not call it unknown while Redis is away', { tags: 'slow' }, async () => {
    const proxy = await startProxy(env.SPILLWAY_REDIS_URL as string);
    const { api } = await start({ ...FRONT_ONLY, SPILLWAY_REDIS_URL: proxy.url });
    const sale = await api.createSale();
    const { buyer, requestId } = await admit(api, sale);
    await admit(api, sale);
    const waiting = { requestId, saleId: sale.id, buyerId: buyer.id, status: 'PROCESSING' };
    expect(bodyOf(await byId(api, requestId))).toMatchObject(waiting);
    expect(await byBuyer(api, buyer.id)).toMatchObject({ requests: [waiting], complete: true });

    proxy.cut();
    expectProblem(await byId(api, requestId), 503, 'busy');
    expect(await byBuyer(api, buyer.id)).toEqual({ requests: [], complete: false });

    await start({ SPILLWAY_ROLES: 'worker' });
    await eventually(async () => expect(bodyOf(await byId(api, requestId)).status).toBe('SUCCESS'));
  });
});
