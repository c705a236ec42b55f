import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { createAdminClient } from '../../../src/client/index.ts';
import { LiveSettings } from '../../../src/features/settings/live-settings.ts';
import { Keys } from '../../../src/platform/redis/keys.ts';
import { ADMIN_KEY, bodyOf, expectProblem, type Json, tally } from '../../support/api.ts';
import { configure, times } from '../../support/crowds.ts';
import { eachSetup } from '../../support/setups.ts';

eachSetup(
  'the switch',
  ({ start, env }) => {
    /** How many entries the journal has, and the last message that the sale's stream ever took. */
    async function written({ database, deployment }, saleId: string) {
      const { head_number } = await database.read((db) =>
        db.selectFrom('spillway_sales').select('head_number').where('id', '=', saleId).executeTakeFirstOrThrow(),
      );
      if (!env.SPILLWAY_REDIS_URL) return [head_number];
      const redis = new Redis(env.SPILLWAY_REDIS_URL);
      onTestFinished(() => redis.disconnect());
      const info: Json = await redis.xinfo('STREAM', new Keys(deployment.id).sale(saleId).stream);
      return [head_number, info[info.indexOf('last-generated-id') + 1]];
    }

    it.for<[string, string, (api, sale) => unknown]>([
      ['paused', 'paused', (api, sale) => api.admin('POST', `/admin/sales/${sale.id}/pause`)],
      ['paused with all others', 'paused', (api) => configure(api, { paused: true })],
      ['ended', 'ended', (api, sale) => api.admin('POST', `/admin/sales/${sale.id}/end`)],
      ['sold out', 'sold_out', (api, sale) => api.buyer().order(sale)],
    ])('queues and writes nothing for a sale that is %s, and answers its winner', async ([, code, close]) => {
      const { api, app } = await start();
      await configure(api);
      const [sale, ann] = [await api.createSale({ stock: 2 }), api.buyer()];
      const { token } = await ann.token(sale);
      const order = await ann.order(sale, { token });
      await close(api, sale);
      await app.parts.sync?.sync(sale.id);
      const before = await written(app.parts, sale.id);

      expect(tally(await times(20, (n) => api.buyer().purchase(sale, { retry: n % 2 === 0 })))).toEqual({ [code]: 20 });
      for (const retry of [false, true]) expect(await ann.order(sale, { token, retry })).toEqual(order);
      expect(await written(app.parts, sale.id)).toEqual(before);
    });

    it('logs who changed what, newest first over pages, and only real changes', async () => {
      const { api, url } = await start();
      const admin = createAdminClient({ url, key: ADMIN_KEY });
      const { key } = bodyOf(await api.admin('POST', '/admin/keys', { name: 'night', scope: 'admin' }), 201);
      for (let maxSockets = 1; maxSockets <= 21; maxSockets++) await admin.changeSettings({ maxSockets });
      await admin.changeSettings({ maxSockets: 21 });
      expectProblem(await api.admin('PATCH', '/admin/settings', { maxInFlight: 0 }), 400, 'invalid_request');
      const before = Date.now();
      await createAdminClient({ url, key }).changeSettings({ blockedBuyers: ['张伟'] });

      const log: Json[] = [];
      for await (const change of admin.settingsLog()) log.push(change);
      expect(log.slice(0, 22).map(({ actor, changed }) => [actor, changed])).toEqual([
        ['key:night', { blockedBuyers: ['张伟'] }],
        ...(await times(21, (n) => ['admin', { maxSockets: 21 - n }])),
      ]);
      expect(Date.parse(log[0].at)).toBeGreaterThan(before - 1_000);
      expect(Date.parse(log[0].at)).toBeLessThan(Date.now() + 1_000);
    });

    it('keeps a pause that overtakes a slow read', async () => {
      const { api, app } = await start();
      await configure(api);
      const { database } = app.parts;
      let settings: LiveSettings;
      const overtaken = async (query) => {
        const old = await database.read(query);
        await settings.change({ paused: true }, 'admin');
        return old;
      };
      const slow = { dialect: database.dialect, write: (work) => database.write(work), read: overtaken };
      settings = new LiveSettings(slow as Json);
      expect(await settings.read()).toMatchObject({ paused: false });
      expect(settings.current.paused).toBe(true);
    });
  },
  { autostart: false },
);
