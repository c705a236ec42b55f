import { expect, it } from 'vitest';
import { readDatabaseConfig } from '../../../src/app/config.ts';
import { deleteRehearsal } from '../../../src/features/rehearsal/store.ts';
import { openDatabase } from '../../../src/platform/sql/open.ts';
import { bodyOf, eventually, expectProblem, type Json } from '../../support/api.ts';
import { dumpOf, savePoint } from '../../support/backups.ts';
import { keysOf, redisAt } from '../../support/faults.ts';
import { startReceiver } from '../../support/receiver.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { sharedRedisUrl } from '../../support/shared.ts';
import { enter, expectNone, lift, lostOrders, NONE, pay, quarantined, stateOf } from './support.ts';

const NO_JOBS = { SPILLWAY_ROLES: 'catalog,gateway,admin' };
const NO_REDIS = { SPILLWAY_REDIS_URL: undefined };

eachSetup(
  'quarantine',
  ({ name, start, env }) => {
    const withRedis = () => ({ SPILLWAY_REDIS_URL: sharedRedisUrl() });

    /** Returns the way to roll a sale's gate back to what it is now. */
    async function saveGate(instance: Json, sale: Json) {
      await instance.app.parts.sync.sync(sale.id);
      const redis = redisAt(sharedRedisUrl());
      const { state, items, holdings, results, sales } = keysOf(instance, sale);
      const keys = [state, items, holdings, results];
      const dumps = await Promise.all(keys.map((key) => redis.dumpBuffer(key)));
      return () => {
        const multi = redis.multi().del(keys).sadd(sales, sale.id);
        for (const [index, dump] of dumps.entries()) if (dump) multi.restore(keys[index], 0, dump);
        return multi.exec();
      };
    }

    it('keeps lost orders from being sold again, from the loss to the lift and after it', {
      tags: 'slow',
    }, async () => {
      const before = await start(withRedis());
      const sale = await before.api.createSale({ stock: 4 });
      const kept = await before.api.buyer().order(sale);
      const loseCommits = await savePoint(before.app.parts.database);
      const [paid, unpaid] = [await before.api.buyer().order(sale), await before.api.buyer().order(sale)];
      const told = [await pay(before.api, kept), await pay(before.api, paid), unpaid];
      const lostSale = await before.api.createSale();
      const orphan = await before.api.buyer().order(lostSale);
      await before.app.parts.sync?.sync(lostSale.id);
      const rollRedisBack = await saveGate(before, sale);
      await before.stop();
      const database = await openDatabase(readDatabaseConfig(env));
      await loseCommits(database);
      await database.dialect.close();

      const instance = await start(withRedis());
      const { api } = instance;
      expect(await stateOf(api)).toMatchObject({ active: true, reason: 'history_lost' });
      expectProblem(await api.buyer().buy(sale), 409, 'paused');
      expectProblem(await api.buyer(kept.buyerId).send('POST', `/seckill/orders/${kept.id}/cancel`), 409, 'paused');
      expect(bodyOf(await api.get(`/seckill/sales/${sale.id}`)).state).toBe('PAUSED');
      expect(bodyOf(await api.admin('GET', '/admin/settings')).paused).toBe(false);
      expect(bodyOf(await api.admin('GET', '/metrics'))).toContain('spillway_quarantine_active 1');
      const lost = await lostOrders(api);
      expect(lost).toHaveLength(4);
      for (const order of [...told, orphan]) {
        expect(lost).toContainEqual({ ...order, ledgerStatus: order.id === kept.id ? 'UNPAID' : null });
      }
      const firstPage = bodyOf(await api.admin('GET', '/admin/quarantine/orders?limit=3'));
      expect(bodyOf(await api.admin('GET', `/admin/quarantine/orders?cursor=${firstPage.next}`)).orders).toEqual([
        lost[3],
      ]);

      expect(await enter(api, lost)).toMatchObject({ entered: 3, refused: [{ id: orphan.id, code: 'unknown_sale' }] });
      bodyOf(await api.admin('PUT', `/admin/sales/${lostSale.id}`, lostSale.definition), 201);
      expect(await enter(api, lost)).toEqual({ entered: 4, refused: [], refundsToRepeat: [] });
      expect(await api.orders(sale)).toEqual(expect.arrayContaining(told));
      expect(await pay(api, paid)).toEqual(told[1]);

      await lift(api);
      await lift(api);
      await rollRedisBack();
      await expectNone(instance);
      expect(await api.buyer(paid.buyerId).purchase(sale)).toMatchObject({ code: 'limit_reached' });
      await api.buyer().order(sale);
      expect(await api.buyer().purchase(sale)).toMatchObject({ code: 'sold_out' });
      expect(await api.stock(sale)).toMatchObject({ available: 0, paid: 2, unpaid: 2 });
      await api.cleanAudit(sale);
    });

    it('is started by a running process alone, for each new loss', { tags: 'slow' }, async () => {
      const instance = await start({ ...NO_JOBS, ...NO_REDIS });
      const { api, app } = instance;
      const sale = await api.createSale();
      const loseCommits = await savePoint(app.parts.database);
      for (let round = 0; round < 2; round++) {
        await api.buyer().order(sale);
        await loseCommits();
        await quarantined(api, 'history_lost');
        // This takes the quarantine away too.
        await loseCommits();
        await quarantined(api, 'history_lost');
        await lift(api);
        await expectNone(instance);
      }
    });

    it('keeps a copy from expiring orders and sending webhooks, unless the gates vouch for it', {
      tags: 'slow',
    }, async () => {
      const receiver = await startReceiver();
      const production = await start({ ...NO_JOBS, ...NO_REDIS });
      await receiver.register(production.api);
      const sale = await production.api.createSale({ paymentWindowSeconds: 1, paymentGraceSeconds: 0 });
      const order = await production.api.buyer().order(sale);
      await production.stop();
      const restarted = await start({ ...NO_JOBS, ...withRedis() });
      await restarted.app.parts.sync?.sync(sale.id);
      await expectNone(restarted);
      await restarted.stop();

      const moved = await dumpOf(name, env);
      for (const redis of [withRedis(), NO_REDIS]) {
        const instance = await start({ ...moved, ...NO_JOBS, ...redis });
        await expectNone(instance);
        await instance.stop();
      }

      const copy = { ...(await dumpOf(name, env)), ...NO_REDIS };
      await (await start(copy)).stop();
      const staging = await start(copy);
      const { api, app } = staging;
      expect(await stateOf(api)).toMatchObject({ active: true, reason: 'database_moved' });
      await eventually(() => expect(app.parts.clock.now()).toBeGreaterThan(Date.parse(order.payBy)));
      expect(await app.parts.committer.submit(sale.id, { type: 'expire', orderId: order.id })).toEqual({
        refused: 'paused',
      });
      expect(await api.orders(sale)).toEqual([order]);
      expect(receiver.attempts).toEqual([]);

      await lift(api);
      expect((await receiver.waitFor(2)).map(({ body }) => body.type).sort()).toEqual([
        'order.created',
        'order.expired',
      ]);
      await staging.stop();
      await expectNone(await start(copy));
    });

    it('is not started by an older Redis, or by a sale that was deleted and made again', { tags: 'slow' }, async () => {
      const instance = await start(withRedis());
      const { api, app } = instance;
      const sale = await api.createSale();
      const toEmpty = await saveGate(instance, sale);
      for (let buyer = 0; buyer < 2; buyer++) await api.buyer().order(sale);
      const toDeleted = await saveGate(instance, sale);
      await toEmpty();
      await expectNone(instance);

      await deleteRehearsal(app.parts.database, sale.id);
      bodyOf(await api.admin('PUT', `/admin/sales/${sale.id}`, sale.definition), 201);
      await toDeleted();
      await expectNone(instance);
      const loseCommits = await savePoint(app.parts.database);
      await api.buyer().order(sale);
      await api.cleanAudit(sale);
      expect([await stateOf(api), await lostOrders(api)]).toEqual([NONE, []]);

      // The new sale is watched like any other.
      await loseCommits();
      await quarantined(api, 'history_lost');
    });
  },
  { only: EVERY_DATABASE, autostart: false, freshStores: true },
);
