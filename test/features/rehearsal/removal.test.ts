import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { subscribe } from '../../../src/journal/subscriptions/cursors.ts';
import { keepDeadLetter } from '../../../src/queue/dead-letters.ts';
import { bodyOf, eventually, expectProblem } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { openRehearsal, tablesNaming } from './support.ts';

eachSetup(
  'removing a rehearsal',
  ({ start, env }) => {
    it('leaves nothing of it, and all of a real sale', { tags: 'slow' }, async () => {
      const { api, app } = await start();
      const { committer, database, tokens, gate } = app.parts;
      const sale = { id: 'rehearsal-dinner', definition: (await api.createSale()).definition };
      bodyOf(await api.admin('PUT', `/admin/sales/${sale.id}`, sale.definition), 201);
      const realOrder = await api.buyer().order(sale);

      const { id, sku, order } = await openRehearsal(api, { units: 1_500 });
      bodyOf(await api.admin('POST', `/admin/orders/${(await order('ann')).id}/pay`, { paymentId: 'p' }));
      const requestOf = (name: number) => {
        return {
          id: tokens.newId(Date.now()),
          buyerId: `${id}:${name}`,
          lines: [{ sku, quantity: 1 }],
          channel: '',
          trace: '',
        };
      };
      // More than one step's worth.
      const requests = Array.from({ length: 1_100 }, (_, name) => requestOf(name));
      await Promise.all(requests.map((request) => committer.submit(id, { type: 'buy', request, admitted: true })));
      await keepDeadLetter(database, { saleId: id, failedAt: 1, request: requestOf(-1), attempts: 1, error: '' });
      await database.write((db) => subscribe(db, database.dialect, 'test'));
      expect(await tablesNaming(app.parts, id)).toHaveLength(9);
      if (gate) expect(await gate.sales()).toContain(id);

      // Twice at once, while requests that were admitted are still coming off the queue.
      const remove = () => api.admin('DELETE', `/admin/rehearsals/${id}`);
      const late = async () => {
        for (let name = 2_000; name < 2_010; name++) {
          await committer.submit(id, { type: 'buy', request: requestOf(name), admitted: true });
        }
      };
      const [first, second] = await Promise.all([remove(), remove(), late()]);
      expect([first.status, second.status, (await remove()).status]).toEqual([204, 204, 204]);
      expect(await tablesNaming(app.parts, id)).toEqual([]);
      await eventually(async () => expectProblem(await api.get(`/seckill/sales/${id}`), 404, 'unknown_sale'));
      if (gate) {
        const redis = new Redis(env.SPILLWAY_REDIS_URL as string);
        onTestFinished(() => redis.disconnect());
        expect(await gate.sales()).not.toContain(id);
        for (const key of await redis.keys(`*${id}*`)) expect(await redis.pttl(key), key).not.toBe(-1);
      }

      expectProblem(await api.admin('DELETE', `/admin/rehearsals/${sale.id}`), 409, 'invalid_state');
      expectProblem(await api.admin('DELETE', '/admin/rehearsals/nothing'), 404, 'unknown_sale');
      expect(await api.orders(sale)).toEqual([realOrder]);
      await api.buyer().order(sale);
      await api.cleanAudit(sale);
    });

    it('is done by the next one for those that ended or were half removed', { tags: 'slow' }, async () => {
      const { api, app } = await start();
      const [running, ended, half] = [await openRehearsal(api), await openRehearsal(api), await openRehearsal(api)];
      for (const rehearsal of [running, ended, half]) await rehearsal.order('ann');
      bodyOf(await api.admin('POST', `/admin/sales/${ended.id}/end`));
      await app.parts.database.write((db) => db.deleteFrom('spillway_sales').where('id', '=', half.id).execute());
      const { endsAt } = bodyOf(await api.admin('GET', `/admin/sales/${ended.id}`));
      await eventually(() => expect(app.parts.clock.now()).toBeGreaterThan(Date.parse(endsAt) + 50));

      await openRehearsal(api);
      expect(await tablesNaming(app.parts, ended.id)).toEqual([]);
      expect(await tablesNaming(app.parts, half.id)).toEqual([]);
      expect(await api.orders(running)).toHaveLength(1);

      for (let open = 2; open < 10; open++) await openRehearsal(api);
      expectProblem(await api.admin('POST', '/admin/rehearsals', { units: 1, seconds: 1 }), 409, 'invalid_state');
    });
  },
  { only: EVERY_DATABASE, autostart: false, freshStores: true },
);
