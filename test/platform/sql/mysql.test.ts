import { sql } from 'kysely';
import { describe, expect, it } from 'vitest';
import { load } from '../../../src/ledger/commit/load.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import { HOLDINGS, ORDERS } from '../../../src/ledger/tables.ts';
import { BusyError } from '../../../src/platform/errors.ts';
import { insertRows, updateRows } from '../../../src/platform/sql/bulk.ts';
import { readClock } from '../../../src/platform/sql/database.ts';
import { sessionSql } from '../../../src/platform/sql/dialects/mysql-session.ts';
import { META } from '../../../src/platform/sql/table.ts';
import { useLedger } from '../../support/ledgers.ts';
import { buyOf, defineOf } from '../../support/model.ts';
import { describeWith } from '../../support/shared.ts';

const first = async (db, query) => (await query.execute(db)).rows[0];

for (const kind of ['mysql', 'mariadb'] as const) {
  describeWith([kind], `on ${kind}`, () => {
    const ledger = useLedger(kind, { freshStores: true });
    const scope = (db, saleId = '') => ({ db, dialect: ledger.database.dialect, saleId });

    /** Opens a transaction, runs `work` in it, and keeps it open until the returned function is called. */
    async function hold(work) {
      let release: () => void;
      let ended: Promise<unknown>;
      await new Promise<void>((held, failed) => {
        ended = ledger.database.write(async (db) => {
          await work(db);
          await new Promise<void>((resolve) => {
            release = resolve;
            held();
          });
        });
        ended.catch(failed);
      });
      return () => {
        release();
        return ended;
      };
    }

    // The tables are small enough for a scan to look cheap.
    it("changes and removes one sale's rows while all of another's are locked", async () => {
      const other = await ledger.createSale();
      await ledger.run(other, buyOf('ann'));
      const skus = [...'abcdefgh'].map((sku) => ({ sku }));
      const saleId = await ledger.createSale({ limitPerBuyer: 2 }, [{}, ...skus]);
      await ledger.run(saleId, buyOf('ann'));
      const release = await hold(async (db) => {
        for (const table of ['spillway_items', 'spillway_holdings']) {
          await sql`select id from ${sql.table(table)} where id like ${`${other}%`} for update`.execute(db);
        }
      });
      await ledger.run(saleId, buyOf('ann'));
      await ledger.run(saleId, defineOf(saleId, { limitPerBuyer: 2 }));
      // Had those waited, the server would have ended the holder's transaction, and this would fail.
      await release();
      expect((await readStockedSale(ledger.database, saleId)).items).toMatchObject([{ unpaid: 2 }]);
    });

    it('finds rows by key in tables that were empty a moment ago', async () => {
      const { database } = ledger;
      const saleId = await ledger.createSale({ limitPerBuyer: 2 }, [{ stock: 100_000 }]);
      const batch = (name, length) => Array.from({ length }, (_, n) => buyOf(`b${name}-${n}`));
      for (let n = 0; n < 5; n++) await ledger.commit(saleId, batch(n, 1000));
      const rowsRead = async (db) => {
        const { rows } = await sql<{ Value: string }>`show session status like 'Handler_read%'`.execute(db);
        return rows.reduce((sum, row) => sum + Number(row.Value), 0);
      };
      let read = Number.NaN;
      const write = database.write.bind(database);
      database.write = (work) =>
        write(async (db) => {
          const before = await rowsRead(db);
          const value = await work(db);
          read = (await rowsRead(db)) - before;
          return value;
        });
      await ledger.commit(saleId, batch(3, 100));
      database.write = write;
      expect(read).toBeGreaterThan(200);
      expect(read).toBeLessThan(1000);
    });

    it('makes InnoDB tables, and keeps long text of any script unchanged', async () => {
      const { database } = ledger;
      const engines = sql`select distinct engine as engine from information_schema.tables where table_schema = database()`;
      expect((await engines.execute(database.dialect.reader)).rows).toEqual([{ engine: 'InnoDB' }]);
      const text = `秒杀😀 \\' "?" \\`.repeat(20_000);
      const stored = (db) => first(db, sql`select detail as value from spillway_holdings where id = ${'😀\\'}`);
      await database.write(async (db) => {
        await insertRows(scope(db), HOLDINGS, [{ id: '😀\\', units: 0, cap: 0, detail: text }]);
        expect(await stored(db)).toEqual({ value: text });
        const rows = [{ id: '😀\\', detail: `${text}!` }];
        // The second time changes nothing, and must still count the row.
        for (const _ of [1, 2]) await updateRows(scope(db), HOLDINGS, rows, { where: 'true' });
        expect(await stored(db)).toEqual({ value: `${text}!` });
      });
    });

    it('refuses a key that is too long, and keeps the statement out of the error', async () => {
      const rows = [{ name: 'k'.repeat(321), value: 'hunter2' }];
      const error = await ledger.database.write((db) => insertRows(scope(db), META, rows)).catch((e) => e);
      expect(error.message).toMatch(/too long/);
      expect(JSON.stringify(error)).not.toContain('hunter2');
    });

    it('updates only the key that matches in every byte, and can set null', async () => {
      const saleId = await ledger.createSale();
      const { id } = await ledger.run(saleId, buyOf('ann'));
      const clear = (key) =>
        ledger.database.write(async (db) => {
          const rows = [{ id: key, expires_at: null, detail: null }];
          await updateRows(scope(db), ORDERS, rows, { where: 'true' });
          return first(db, sql`select expires_at, detail from spillway_orders where id = ${id}`);
        });
      await expect(clear(`${id} `)).rejects.toThrow('0 rows changed');
      await expect(clear(id.toUpperCase())).rejects.toThrow('0 rows changed');
      expect(await clear(id)).toEqual({ expires_at: null, detail: null });
    });

    it('shows a snapshot one moment, and a write the latest commits', async () => {
      const count = async (db) => (await first(db, sql`select sum(1) as n from spillway_sales`)).n;
      const growth = async (db) => {
        const before = await count(db);
        expect(before).toBeTypeOf('number');
        await ledger.createSale();
        return (await count(db)) - before;
      };
      await ledger.createSale();
      expect(await ledger.database.snapshot(growth)).toBe(0);
      expect(await ledger.database.write(growth)).toBe(1);
    });

    it("takes a silent holder's lock away, and reads the clock after the wait", async () => {
      const saleId = await ledger.createSale();
      const asked = Date.now();
      const release = await hold((db) => load(scope(db, saleId), []));
      const { entry } = await ledger.commit(saleId, [buyOf('ann')]);
      expect(entry.at).toBeGreaterThan(asked + 2_000);
      expect(entry.at).toBeLessThanOrEqual(Date.now());
      await expect(release()).rejects.toBeInstanceOf(BusyError);
    });

    it('lets a connection idle outside a transaction', async () => {
      const { database } = ledger;
      const limit = (db) => first(db, sql`select connection_id() as id, @@wait_timeout as seconds`);
      const { id } = await database.write(limit);
      expect(await limit(database.dialect.writer)).toEqual({ id, seconds: 600 });
    });

    it('calls a lock wait that times out busy', async () => {
      const saleId = await ledger.createSale();
      const release = await hold((db) => load(scope(db, saleId), []));
      const waiting = ledger.database.write(async (db) => {
        expect(await first(db, sql`select @@innodb_lock_wait_timeout as seconds`)).toEqual({ seconds: 7 });
        await sql`set session innodb_lock_wait_timeout = 1`.execute(db);
        await load(scope(db, saleId), []);
      });
      await expect(waiting).rejects.toBeInstanceOf(BusyError);
      await release();
    });

    it('runs the loser of a deadlock again', async () => {
      const sales = [await ledger.createSale(), await ledger.createSale()];
      let holding = 0;
      const lockBoth = ([one, two]: string[]) =>
        ledger.database.write(async (db) => {
          await load(scope(db, one), []);
          holding++;
          await expect.poll(() => holding).toBeGreaterThan(1);
          await load(scope(db, two), []);
        });
      await Promise.all([lockBoth(sales), lockBoth(sales.toReversed())]);
      expect(holding).toBe(3);
    });

    it('calls a lost connection busy, and carries on with a new one', async () => {
      const lost = ledger.database.write((db) => sql`kill connection_id()`.execute(db));
      await expect(lost).rejects.toBeInstanceOf(BusyError);
      expect(await ledger.run(await ledger.createSale(), buyOf('ann'))).toMatchObject({ status: 'UNPAID' });
    });

    it("tells the time whatever the server's zone", async () => {
      const before = Date.now();
      const now = await ledger.database.read((db) => readClock(db, ledger.database.dialect));
      expect(now).toBeGreaterThanOrEqual(before);
      expect(now).toBeLessThanOrEqual(Date.now());
    });
  });
}

describe('a MySQL server', () => {
  it.each(['5.7.44-log', '8.0.15', '8.0.9', '10.1.48-MariaDB', '10.5.9-MariaDB-log'])('of %s is refused', (version) => {
    expect(() => sessionSql(version, 'write')).toThrow(/SPILLWAY_DATABASE_URL.*too old/);
  });

  it.each(['8.0.21', '8.0.36-28', '9.1.0', '10.11.2-MariaDB', '11.4.5-MariaDB-ubu2404'])('of %s is used', (version) => {
    expect(() => sessionSql(version, 'write')).not.toThrow();
  });
});
