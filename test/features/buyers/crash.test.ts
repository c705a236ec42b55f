// @module-tag slow
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import Sqlite from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import { clearFiles } from '../../../src/features/buyers/files.ts';
import { bodyOf, eventually, uniqueId } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { rowsOf } from '../retention/support.ts';
import { finish, NOWHERE, pathOf, placesNaming } from './support.ts';

const ERASED = "select count(*) as n from spillway_orders where buyer_id like 'erased-%'";

eachSetup(
  'an erasure',
  ({ start, spawn, env, manyInstances }) => {
    it('is finished by a scheduler after kill -9 in the middle of a sale', async () => {
      const setup = await start();
      const ann = setup.api.buyer(uniqueId('ann'));
      const sales = [];
      for (const _ of [1, 2]) sales.push(await setup.api.createSale({ requirePayment: false }));
      for (const sale of sales) await ann.order(sale);
      await finish(setup.api, ...sales);
      const last = sales.map(({ id }) => id).sort()[1];
      if (!manyInstances) await setup.stop();

      // The second sale's journal and order are rewritten by the time that its holding is held.
      const doomed = await spawn({ SPILLWAY_ROLES: 'admin' });
      const eraseAndKill = async (erasedOrders: () => unknown) => {
        const call = doomed.api.admin('DELETE', pathOf(ann.id)).catch(() => 'no answer');
        await eventually(async () => expect(await erasedOrders()).toBe(1));
        await doomed.kill();
        expect(await call).toBe('no answer');
      };
      if (manyInstances) {
        await setup.app.parts.database.write(async (db) => {
          const holding = db.selectFrom('spillway_holdings').select('id').where('id', '=', `${last}:${ann.id}`);
          await holding.forUpdate().execute();
          await eraseAndKill(async () => (await sql.raw(ERASED).execute(db)).rows[0].n);
        });
        await setup.stop();
      } else {
        // SQLite has no row locks, so a trigger that takes for ever holds the step.
        const file = new Sqlite(join(env.SPILLWAY_DATA_DIR as string, 'spillway.db'));
        onTestFinished(() => void file.close());
        file.exec(`pragma busy_timeout = 20000; create trigger hold before update on spillway_holdings when old.id like '${last}:%'
          begin select count(*) from sqlite_schema a, sqlite_schema b, sqlite_schema c, sqlite_schema d, sqlite_schema e, sqlite_schema f; end`);
        await eraseAndKill(() => file.prepare(ERASED).all()[0].n);
        file.exec('drop trigger hold');
      }

      const { api, app } = await start();
      const { database } = app.parts;
      expect(await rowsOf(app.parts, ERASED)).toEqual([{ n: 1 }]);
      await eventually(() => expect(app.parts.gate?.reachable).not.toBe(false));
      await api.cleanAudit({ id: last });
      await database.write((db) => db.updateTable('spillway_erasures').set({ due_at: 0 }).execute());
      await eventually(async () => expect(await rowsOf(app.parts, 'select * from spillway_erasures')).toEqual([]));
      expect(await placesNaming(app.parts, env, ann.id)).toEqual(NOWHERE);
      expect(await rowsOf(app.parts, 'select distinct buyer_id from spillway_orders')).toHaveLength(1);
      for (const sale of sales) await api.cleanAudit(sale);
      const [entry] = bodyOf(await api.admin('GET', '/admin/activity')).activity;
      expect(entry).toMatchObject({ action: 'buyer.erase', confirmed: false });
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

eachSetup(
  "SQLite's files",
  ({ start, env }) => {
    it('are not rewritten during a sale if they are large, and their copies are named', async () => {
      const { api, app } = await start();
      const { database } = app.parts;
      const sale = await api.createSale();
      const waiting = { pseudonym: 'erased-1', buyer_id: '', due_at: Date.now() + 600_000 };
      await database.write((db) => db.insertInto('spillway_erasures').values(waiting).execute());
      expect(await clearFiles(database, 0)).toBe(false);
      await finish(api, sale);
      expect(await clearFiles(database, 0)).toBe(true);
      expect(await rowsOf(app.parts, 'select * from spillway_erasures')).toEqual([]);

      writeFileSync(join(env.SPILLWAY_DATA_DIR as string, 'spillway.schema-1.db'), '');
      expect(bodyOf(await api.admin('DELETE', pathOf('ann'))).copies).toEqual(['spillway.schema-1.db']);
    });
  },
  { only: ['embedded'], autostart: false },
);
