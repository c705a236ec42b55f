import { expect, it, onTestFinished, vi } from 'vitest';
import { DAY_MS, KEPT, trimLogs } from '../../../src/features/retention/logs.ts';
import { MAIN_LANE } from '../../../src/features/webhooks/lanes.ts';
import { countWaiting } from '../../../src/features/webhooks/outbox.ts';
import { takeLeases } from '../../../src/features/webhooks/store.ts';
import { fillOutbox } from '../../../src/features/webhooks/subscription.ts';
import { SubscriptionRunner } from '../../../src/journal/subscriptions/runner.ts';
import { readQuarantines } from '../../../src/ledger/quarantine/store.ts';
import { keepDeadLetter } from '../../../src/queue/dead-letters.ts';
import { bodyOf, eventually, SKU } from '../../support/api.ts';
import { buyOf, requestOf } from '../../support/model.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { rowsOf, startAdmin } from './support.ts';

eachSetup(
  'the logs',
  ({ start, manyInstances }) => {
    it('are bounded, and a full outbox loses no event', { tags: 'slow' }, async () => {
      const { api, app } = await startAdmin({ start, manyInstances });
      const { database, committer, hub, catalog, quarantine } = app.parts;
      const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() };
      const column = async (query: string) => (await rowsOf(app.parts, query)).flatMap(Object.values);
      const read = async (path: string) => bodyOf(await api.admin('GET', `/admin/${path}`));

      // No scheduler runs, so nothing is sent to this address.
      bodyOf(await api.admin('PUT', '/admin/webhooks/shop', { url: 'http://127.0.0.1:9/' }));
      await takeLeases(database, 'test', 600_000);
      const sale = await api.createSale();
      const context = {
        database,
        hub,
        log,
        now: Date.now,
        sale: (id) => catalog.get(id),
        owner: 'test',
        inTurn: (write) => write(),
      };
      const subscription = fillOutbox(context, 'shop', MAIN_LANE, () => {}, { maxWaiting: 2, recountMs: 0 });
      const asked = vi.spyOn(subscription, 'hasRoom');
      const runner = new SubscriptionRunner(subscription, context);
      onTestFinished(() => runner.stop());
      const waiting = (count: number) =>
        eventually(async () => expect(await countWaiting(database, 'shop')).toBe(count));
      for (const name of ['a', 'b']) await committer.submit(sale.id, buyOf(name, { sku: SKU }));
      await waiting(2);
      await committer.submit(sale.id, buyOf('c', { sku: SKU }));
      asked.mockClear();
      await eventually(() => expect(asked.mock.calls.length).toBeGreaterThan(3));
      expect(await countWaiting(database, 'shop')).toBe(2);
      expect(log.warn).toHaveBeenCalledExactlyOnceWith({ webhookId: 'shop' }, expect.stringContaining('is full'));
      const givenUp = { state: 'failed', first_failed_at: 1, last_failed_at: 1, last_error: 'HTTP 500' };
      await database.write((db) => db.updateTable('spillway_deliveries').set(givenUp).execute());
      await waiting(1);
      await runner.stop();

      for (const [at, failedAt] of [Date.now(), Date.now(), Date.now(), 1].entries()) {
        const request = requestOf('ann', { id: String(at).repeat(32) });
        await keepDeadLetter(database, { saleId: sale.id, failedAt, request, attempts: 1, error: '' });
      }
      for (const maxSockets of [1, 2, 3]) bodyOf(await api.admin('PATCH', '/admin/settings', { maxSockets }));
      await quarantine.begin('database_moved');
      await quarantine.lift('admin');
      const { since } = (await database.read(readQuarantines)).lifted;
      const lost = [since, 1].map((each) => ({ since: each, id: 'a', sale_id: sale.id, body: '' }));
      await database.write((db) => db.insertInto('spillway_lost_orders').values(lost).execute());

      const kept = { ...KEPT, deadLetters: 3, settingsVersions: 2, failedDeliveries: 1 };
      await trimLogs(database, log, Date.now(), kept);
      expect(await column('select id from spillway_dead_letters order by id')).toEqual([
        '1'.repeat(32),
        '2'.repeat(32),
      ]);
      expect((await read('settings/log')).changes.map(({ changed }) => changed.maxSockets)).toEqual([3, 2]);
      expect(await column('select since from spillway_lost_orders')).toEqual([since]);
      expect((await read('webhooks/shop')).deliveries).toEqual({ new: 1, retrying: 0, failed: 1 });
      expect(log.error).toHaveBeenCalledExactlyOnceWith(
        { webhookId: 'shop', events: 1, sales: [sale.id] },
        expect.any(String),
      );
      expect((await read('activity?actor=scheduler')).activity).toMatchObject([
        { action: 'webhook.failures.drop', target: 'shop' },
      ]);

      await trimLogs(database, log, Date.now() + 91 * DAY_MS, kept);
      expect(
        await column('select id from spillway_lost_orders union all select id from spillway_dead_letters'),
      ).toEqual([]);
      expect((await read('settings')).maxSockets).toBe(3);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);
