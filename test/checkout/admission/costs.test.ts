// What refused buyers cost the ledger.
import { expect, it, vi } from 'vitest';
import { bodyOf, expectProblem, type Json, secondsFromNow, tally } from '../../support/api.ts';
import { configure, times } from '../../support/crowds.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

eachSetup(
  'refusals',
  ({ start }) => {
    async function open() {
      const { api, app } = await start();
      await configure(api);
      return { api, ...app.parts };
    }

    it('take no lock on any route, and neither do replays', async () => {
      const { api, committer, sync, gate } = await open();
      const [ann, bob] = [api.buyer(), api.buyer()];
      const early = await api.createSale({ startsAt: secondsFromNow(600), waitlist: true });
      const [paused, ended, gone] = await times(3, () => api.createSale({ stock: 1, waitlist: true }));
      const stocked = await api.createSale({ waitlist: true });
      await api.admin('POST', `/admin/sales/${paused.id}/pause`);
      await api.admin('POST', `/admin/sales/${ended.id}/end`);
      const { token } = await ann.token(gone);
      const order = await ann.order(gone, { token });
      const cancelled = await ann.order(stocked);
      const cancel = (buyer: Json, id: string) => buyer.send('POST', `/seckill/orders/${id}/cancel`);
      const join = (sale: Json) => bob.send('POST', '/seckill/line', { saleId: sale.id, skus: ['lantern'] });
      bodyOf(await cancel(ann, cancelled.id));
      await sync?.sync(stocked.id);
      await gate?.wipe(ended.id, 'anywhere', 'retire');

      const submit = vi.spyOn(committer, 'submit');
      for (const retry of [false, true]) {
        expect(tally(await times(20, () => bob.purchase(early, { retry })))).toEqual({ not_started: 20 });
        expectProblem(await bob.buy(paused, { retry }), 409, 'paused');
        expectProblem(await bob.buy(ended, { retry }), 409, 'ended');
        expectProblem(await bob.buy(gone, { retry }), 409, 'sold_out');
        expectProblem(await ann.buy(gone, { retry }), 409, 'limit_reached');
        expect(await ann.order(gone, { token, retry })).toEqual(order);
      }
      expectProblem(await join(early), 409, 'not_started');
      expectProblem(await join(stocked), 409, 'in_stock');
      expectProblem(await bob.send('DELETE', `/seckill/line?saleId=${gone.id}`), 404, 'not_in_line');
      expectProblem(await cancel(bob, order.id), 404, 'unknown_order');
      bodyOf(await cancel(ann, cancelled.id));
      expect(submit.mock.calls).toEqual([]);
      bodyOf(await join(gone));
      expect(submit.mock.calls).toContainEqual([gone.id, expect.objectContaining({ type: 'join' })]);
    });

    it('cause few reads over the rate limit, and few writes in doubt', async () => {
      const { api, database } = await open();
      const [sale, ann, bob] = [await api.createSale({ stock: 0 }), api.buyer(), api.buyer()];
      const doubts = await times(15, () => bob.purchase(sale, { inDoubt: true }));
      expect(tally(doubts)).toEqual({ sold_out: 10, rate_limited: 5 });

      await configure(api, { buyerRate: { requests: 1, windowSeconds: 3600 } });
      const { token, requestId } = await ann.token(sale);
      expectProblem(await ann.buy(sale, { token }), 409, 'sold_out');
      const lookups = vi.spyOn(database.dialect, 'isIn');
      const reads = () => lookups.mock.calls.filter(([, ids]) => ids.includes(requestId)).length;
      const began = performance.now();
      for (let n = 0; n < 60; n++)
        expectProblem(await ann.buy(sale, { token, retry: n % 2 === 0 }), 429, 'rate_limited');
      expect(reads()).toBeLessThanOrEqual(10 * Math.ceil((performance.now() - began) / 10_000));
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);
