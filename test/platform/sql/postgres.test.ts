import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { BusyError } from '../../../src/platform/errors.ts';
import { useLedger } from '../../support/ledgers.ts';
import { buyOf } from '../../support/model.ts';
import { describeWith } from '../../support/shared.ts';

describeWith(['postgres'], "PostgreSQL's planner", () => {
  const ledger = useLedger('postgres');

  it('finds rows by key in tables whose statistics say that they are empty', async () => {
    const { database } = ledger;
    await sql`analyze`.execute(database.dialect.writer);
    const saleId = await ledger.createSale({ limitPerBuyer: 2 }, [{ stock: 100_000 }]);
    for (let batch = 0; batch < 10; batch++) {
      await ledger.commit(
        saleId,
        Array.from({ length: 500 }, (_, n) => buyOf(`b${batch}-${n}`)),
      );
    }
    const rowsRead = async (db) => {
      const { rows } = await sql<{ n: number }>`select sum(seq_tup_read + idx_tup_fetch) as n
        from pg_stat_xact_user_tables where relname in ('spillway_orders', 'spillway_holdings')`.execute(db);
      return rows[0].n;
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
    await ledger.commit(
      saleId,
      Array.from({ length: 100 }, (_, n) => buyOf(`b3-${n}`)),
    );
    database.write = write;
    expect(read).toBe(200);
  });
});

describeWith(['postgres'], 'a connection to PostgreSQL', () => {
  const ledger = useLedger('postgres');

  it('calls a lost connection busy, and carries on with a new one', async () => {
    const lost = ledger.database.write((db) => sql`select pg_terminate_backend(pg_backend_pid())`.execute(db));
    await expect(lost).rejects.toBeInstanceOf(BusyError);
    expect(await ledger.run(await ledger.createSale(), buyOf('ann'))).toMatchObject({ status: 'UNPAID' });
  });
});
