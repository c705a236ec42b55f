import { expect, it } from 'vitest';
import { salesToArchive } from '../../../src/features/retention/job.ts';
import { readPage } from '../../../src/journal/read.ts';
import { START } from '../../../src/sale/entry.ts';
import { ownSentence } from '../../../web/console/problems.ts';
import { bodyOf, eventually, expectProblem, SKU, secondsFromNow } from '../../support/api.ts';
import { buyOf } from '../../support/model.ts';
import { checkoutOf } from '../../support/orders.ts';
import { startReceiver } from '../../support/receiver.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { reachDrawTime } from '../draw/draw-time.ts';
import { hurry, rowsOf, runningRows, untilRemoved } from './support.ts';

const DAY_MS = 86_400_000;
const act = (api, sale, action: string, body?) => api.admin('POST', `/admin/sales/${sale.id}/${action}`, body);

eachSetup(
  'an archived sale',
  ({ start }) => {
    it('loses its journal once all have read it, keeps its books, and still records money', {
      tags: 'slow',
    }, async () => {
      const { api, app } = await start();
      const { parts } = app;
      const shop = checkoutOf(api);
      const read = async (path: string) => bodyOf(await api.admin('GET', `/admin/${path}`));
      const receiver = await startReceiver(() => 410);
      await receiver.register(api);
      const sale = await api.createSale({ visibility: 'public' });
      const ann = api.buyer('ann');
      const [paid, lapsed] = [await ann.order(sale), await api.buyer().order(sale)];
      await eventually(async () => expect((await read(`webhooks/${receiver.id}`)).disabled).toBe(true));
      bodyOf(await shop.pay(paid));
      const feed = (cursor = '0') => api.admin('GET', `/admin/sales/${sale.id}/events?cursor=${cursor}`);
      const early = bodyOf(await feed()).next;

      expect(ownSentence(bodyOf(await act(api, sale, 'archive'), 409))).toContain('End it first');
      bodyOf(await act(api, sale, 'end'));
      expect(ownSentence(bodyOf(await act(api, sale, 'archive'), 409))).toContain('unpaid: 1');
      bodyOf(await shop.cancelAsBuyer(lapsed));
      const atEnd = bodyOf(await feed()).next;
      const books = () =>
        Promise.all(['orders', 'orders.csv', 'totals'].map((part) => read(`sales/${sale.id}/${part}`)));
      const before = await books();
      const { entries } = await parts.database.read((db) => readPage(db, sale.id, START));
      for (const _twice of [1, 2]) expect(bodyOf(await act(api, sale, 'archive')).state).toBe('ARCHIVED');

      // The disabled webhook is still owed the payment, so the scheduler puts the removal off.
      await hurry(parts);
      await eventually(async () =>
        expect((await rowsOf(parts, 'select due_at from spillway_removals'))[0].due_at).toBeGreaterThan(0),
      );
      expect(await runningRows(parts, sale.id)).toMatchObject({ holdings: 2, removals: 1 });
      await api.cleanAudit(sale);
      receiver.respond = () => 204;
      await receiver.register(api);
      await receiver.waitFor(4);
      await hurry(parts);
      await untilRemoved(parts, sale.id);
      expect(await books()).toEqual(before);
      await api.cleanAudit(sale);

      const idsIn = async (state: string) => (await read(`sales?state=${state}`)).sales.map(({ id }) => id);
      expect([await idsIn('ARCHIVED'), await idsIn('ENDED')]).toEqual([[sale.id], []]);
      expect(bodyOf(await api.get(`/seckill/sales/${sale.id}`)).state).toBe('ARCHIVED');
      expect(await ann.result(sale, paid.id)).toMatchObject({ status: 'SUCCESS', order: { status: 'PAID' } });
      expectProblem(await api.buyer().buy(sale), 409, 'ended');
      expect(await parts.committer.submit(sale.id, buyOf('slow', { sku: SKU }, true))).toMatchObject({ code: 'ended' });
      expectProblem(await api.admin('PUT', `/admin/sales/${sale.id}`, sale.definition), 409, 'archived');
      expectProblem(await act(api, sale, 'pause'), 409, 'archived');
      expectProblem(await api.admin('DELETE', `/admin/sales/${sale.id}`), 409, 'invalid_state');

      expect(bodyOf(await shop.pay(lapsed)).status).toBe('REFUND_DUE');
      expectProblem(await shop.reinstate(lapsed), 409, 'archived');
      expect(bodyOf(await shop.refund(paid)).status).toBe('REFUNDED');
      const late = ['order.refund_due', 'order.refunded'];
      expect((await receiver.waitFor(6)).map(({ body }) => body.type)).toEqual(expect.arrayContaining(late));
      expect(bodyOf(await feed(atEnd)).events.map(({ type }) => type)).toEqual(late);
      for (const cursor of ['0', early]) expectProblem(await feed(cursor), 409, 'archived', { next: atEnd });
      expectProblem(await feed(atEnd.replace(/\..*/, '.0123456789abcdef')), 409, 'cursor_diverged');
      expectProblem(await api.admin('POST', `${receiver.path}/replay`, { saleId: sale.id }), 409, 'archived');
      const pageAfter = (cursor) => parts.database.read((db) => readPage(db, sale.id, cursor));
      expect(await pageAfter(START)).toMatchObject({ archived: true, diverged: false, atHead: true });
      expect(await pageAfter({ number: 99, id: 'other' })).toMatchObject({ archived: false, diverged: true });

      expect(await api.stock(sale)).toMatchObject({ available: 10, paid: 0 });
      expect((await runningRows(parts, sale.id)).holdings).toBe(0);
      expect((await parts.gate?.sales()) ?? []).toEqual([]);
      // A Redis that went back in time has a gate at an entry that is gone. That is no loss.
      await parts.gate?.apply(sale.id, entries.slice(0, 2), entries[1].id);
      await eventually(async () => expect((await parts.gate?.sales()) ?? []).toEqual([]));
      await api.cleanAudit(sale);
      expect((await read('quarantine')).active).toBe(false);
      const { activity } = await read(`activity?saleId=${sale.id}`);
      expect(activity.filter(({ action }) => action === 'sale.archive')).toHaveLength(1);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

eachSetup(
  'archiving',
  ({ start }) => {
    it("keeps a draw's proof and places, and lets the shop cancel the sale", async () => {
      const instance = await start();
      const { api, app } = instance;
      const sale = await api.createSale({ stock: 1, mode: 'draw', drawAt: secondsFromNow(600) });
      const entrants = [api.buyer(), api.buyer()];
      for (const each of entrants) await each.send('POST', '/seckill/line', { saleId: sale.id, skus: [SKU] });
      expect(ownSentence(bodyOf(await api.admin('DELETE', `/admin/sales/${sale.id}`), 409))).toContain('archive it');
      await reachDrawTime(instance, sale);
      await eventually(async () => expect(await api.orders(sale)).toHaveLength(1));
      bodyOf(await checkoutOf(api).pay((await api.orders(sale))[0]));
      bodyOf(await act(api, sale, 'end'));
      const proof = async () => (await fetch(`${instance.url}/seckill/sales/${sale.id}/draw`)).text();
      const kept = () => rowsOf(app.parts, 'select * from spillway_proofs');
      const before = [await proof(), await kept()];
      expect(before[0]).toContain('spillway-draw');

      await eventually(async () => bodyOf(await act(api, sale, 'archive')));
      await untilRemoved(app.parts, sale.id);
      expect([await proof(), await kept()]).toEqual(before);
      expect(await rowsOf(app.parts, 'select id from spillway_places')).toHaveLength(2);
      bodyOf(await act(api, sale, 'cancel', { reason: 'Recalled' }));
      expect(await api.orders(sale)).toMatchObject([{ status: 'REFUND_DUE' }]);
      await api.cleanAudit(sale);
    });

    it('by age is off until it is set, and spares drafts and what has just changed', async () => {
      const { api, app } = await start();
      const { database } = app.parts;
      const endedAgo = (days: number, fields = {}) =>
        api.createSale({ startsAt: secondsFromNow(-50 * 86_400), endsAt: secondsFromNow(-days * 86_400), ...fields });
      const [old] = [await endedAgo(31), await endedAgo(29), await endedAgo(31, { visibility: 'draft' })];
      await database.write((db) =>
        db
          .updateTable('spillway_sales')
          .set({ changed_at: Date.now() - 2 * DAY_MS })
          .execute(),
      );
      await endedAgo(31);
      expect(await salesToArchive(database, Date.now(), 30)).toEqual([old.id]);
      expect(bodyOf(await api.admin('GET', '/admin/settings')).archiveAfterDays).toBe(0);

      bodyOf(await api.admin('PATCH', '/admin/settings', { archiveAfterDays: 30 }));
      await untilRemoved(app.parts, old.id, 1);
      await eventually(async () =>
        expect(bodyOf(await api.admin('GET', '/admin/activity?actor=scheduler')).activity).toMatchObject([
          { action: 'sale.archive', saleId: old.id },
        ]),
      );
      expect(await salesToArchive(database, Date.now(), 30)).toEqual([]);
    });

    it('and deleting wait for the end of a quarantine', async () => {
      const { api, app } = await start();
      const sale = await api.createSale();
      bodyOf(await act(api, sale, 'end'));
      await app.parts.quarantine.begin('database_moved');
      for (const reply of [await act(api, sale, 'archive'), await api.admin('DELETE', `/admin/sales/${sale.id}`)]) {
        expect(ownSentence(bodyOf(reply, 409))).toBe('Lift the quarantine first.');
      }
      bodyOf(await api.admin('DELETE', '/admin/quarantine'), 204);
      bodyOf(await act(api, sale, 'archive'));
      bodyOf(await api.admin('DELETE', `/admin/sales/${sale.id}`), 204);
    });
  },
  { only: ['embedded'], autostart: false },
);

eachSetup(
  'the access codes of an archived sale',
  ({ api }) => {
    it('can be read, but none can be added', async () => {
      const sale = await api.createSale();
      bodyOf(await act(api, sale, 'codes', { count: 1 }), 201);
      for (const action of ['end', 'archive']) bodyOf(await act(api, sale, action));
      for (const body of [{ count: 1 }, { codes: ['LATE-COMER-2027'] }]) {
        expectProblem(await act(api, sale, 'codes', body), 409, 'archived');
      }
      expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/codes`)).codes).toHaveLength(1);
    });
  },
  { only: ['embedded'] },
);
