// @module-tag slow
import { join } from 'node:path';
import { sql } from 'kysely';
import Sqlite from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import { deleteSaleRow } from '../../../src/features/retention/removal.ts';
import { bodyOf, eventually, SKU } from '../../support/api.ts';
import { buyOf } from '../../support/model.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { runningRows, startAdmin, untilRemoved } from './support.ts';

/** Entries go a hundred at a time, so the step that removes this one is the second. */
const HELD_ENTRY = 103;
const ORDERS = 1_050;

eachSetup(
  'the removal of rows',
  ({ start, spawn, env, manyInstances }) => {
    it('goes on after kill -9 in the middle of a step', async () => {
      const setup = await startAdmin({ start, manyInstances });
      const { database, committer } = setup.app.parts;
      const sale = await setup.api.createSale({ stock: ORDERS, requirePayment: false });
      const buy = (at: number) => committer.submit(sale.id, buyOf(`buyer-${at}`, { sku: SKU }));
      for (let at = 0; at < HELD_ENTRY; at++) await buy(at);
      await Promise.all(Array.from({ length: ORDERS - HELD_ENTRY }, (_, at) => buy(HELD_ENTRY + at)));
      bodyOf(await setup.api.admin('POST', `/admin/sales/${sale.id}/end`));
      const totals = bodyOf(await setup.api.admin('GET', `/admin/sales/${sale.id}/totals`));
      const halfDeleted = await setup.api.createSale();
      if (!manyInstances) await setup.stop();

      const doomed = await spawn();
      const archiveAndKill = async (firstEntry: () => unknown) => {
        bodyOf(await doomed.api.admin('POST', `/admin/sales/${sale.id}/archive`));
        await eventually(async () => expect(await firstEntry()).toBe(101));
        await doomed.kill();
      };
      const first = `select min(number) as n from spillway_journal where sale_id = '${sale.id}'`;
      if (manyInstances) {
        await database.write(async (db) => {
          const entry = db.selectFrom('spillway_journal').select('id').where('sale_id', '=', sale.id);
          await entry.where('number', '=', HELD_ENTRY).forUpdate().execute();
          await archiveAndKill(async () => (await sql.raw(first).execute(db)).rows[0].n);
        });
      } else {
        // SQLite has no row locks, so a trigger that takes for ever holds the step.
        const file = new Sqlite(join(env.SPILLWAY_DATA_DIR as string, 'spillway.db'));
        onTestFinished(() => void file.close());
        file.exec(`pragma busy_timeout = 20000; create trigger hold before delete on spillway_journal when old.number = ${HELD_ENTRY}
          begin select count(*) from spillway_orders a, spillway_orders b, spillway_orders c, spillway_orders d; end`);
        await archiveAndKill(() => file.prepare(first).get().n);
        file.exec('drop trigger hold');
      }

      const between = manyInstances ? setup : await start({ SPILLWAY_ROLES: 'admin' });
      const { parts } = between.app;
      const left = await runningRows(parts, sale.id);
      expect([left.entries > 1, left.removals]).toEqual([true, 1]);
      await between.api.cleanAudit(sale);
      await parts.database.write((db) => deleteSaleRow(db, parts.database.dialect, halfDeleted.id, 1));
      await between.stop();

      const { api, app } = await start();
      await untilRemoved(app.parts, sale.id);
      await untilRemoved(app.parts, halfDeleted.id, 0);
      expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/totals`))).toEqual(totals);
      await api.cleanAudit(sale);
      expect((await app.parts.gate?.sales()) ?? []).toEqual([]);
      expect(bodyOf(await api.admin('GET', '/admin/quarantine')).active).toBe(false);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);
