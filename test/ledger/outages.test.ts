// @module-tag slow
import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { Committer } from '../../src/ledger/commit/committer.ts';
import { readStockedSale } from '../../src/ledger/sales.ts';
import { BusyError } from '../../src/platform/errors.ts';
import { bodyOf, eventually, expectProblem } from '../support/api.ts';
import { configure, QUICK_BREAKER } from '../support/faults.ts';
import { eachLedger } from '../support/ledgers.ts';
import { buyOf } from '../support/model.ts';
import { checkoutOf } from '../support/orders.ts';
import { eachSetup } from '../support/setups.ts';

eachLedger('a ledger that rejects writes', (ledger) => {
  const run = (text: string) => sql.raw(text).execute(ledger.database.dialect.writer);

  /** Rejects the inserts that meet a condition, and returns the way to mend that. */
  async function reject(table: string, when = 'true') {
    const head = `create trigger picky before insert on ${table} for each row`;
    if (ledger.kind === 'postgres') {
      await run(`create function picky() returns trigger language plpgsql as $$ begin raise 'not wanted'; end $$;
        create constraint trigger picky after insert on ${table} initially deferred
        for each row when (${when}) execute function picky()`);
      return () => run('drop function picky cascade');
    }
    await run(
      ledger.kind === 'sqlite'
        ? `${head} when ${when} begin select raise(abort, 'not wanted'); end`
        : `${head} if ${when} then signal sqlstate '45000' set message_text = 'not wanted'; end if`,
    );
    return () => run('drop trigger picky');
  }

  it.each(['orders', 'holdings', 'journal', 'payments'])('calls it an outage if no row gets into %s', async (table) => {
    const saleId = await ledger.createSale();
    const { id } = await ledger.run(saleId, buyOf('ann'));
    const committer = new Committer(ledger.database, async () => {});
    const command = table === 'payments' ? { type: 'pay', orderId: id, paymentId: id, actor: 'admin' } : buyOf('bob');
    const mend = await reject(`spillway_${table}`);
    await expect(committer.submit(saleId, command)).rejects.toBeInstanceOf(BusyError);
    expect(ledger.database.state).toBe('no writes');

    await mend();
    await committer.runTrial();
    expect(ledger.database.state).toBe('up');
    expect(await committer.submit(saleId, command)).toHaveProperty('status');
    expect((await run("select id from spillway_sales where id like 'spillway-trial%'")).rows).toEqual([]);
  });

  it('blames the request if the database accepts only the buyers that it knows', async () => {
    const saleId = await ledger.createSale({ limitPerBuyer: 2 });
    await ledger.run(saleId, buyOf('known', { id: 'f'.repeat(32) }));
    const mend = await reject('spillway_orders', "new.buyer_id <> 'known'");
    const committer = new Committer(ledger.database, async () => {});
    await expect(committer.submit(saleId, buyOf('stranger'))).rejects.toThrow('not wanted');
    expect(ledger.database.state).toBe('up');
    await mend();
  });

  it('calls a missing table busy, and goes on with the work that does not need it', async () => {
    const saleId = await ledger.createSale();
    await run('alter table spillway_keys rename to spillway_moved');
    for (let call = 0; call < 50; call++) {
      const reading = ledger.database.read((db) => db.selectFrom('spillway_keys').selectAll().execute());
      await expect(reading).rejects.toBeInstanceOf(BusyError);
    }
    await run('alter table spillway_moved rename to spillway_keys');
    expect(await readStockedSale(ledger.database, saleId)).toBeDefined();
  });
});

eachSetup(
  'a full disk',
  ({ start }) => {
    it('stops purchases, while reads go on', async () => {
      const { api, app } = await start();
      const { database } = app.parts;
      await configure(api, QUICK_BREAKER);
      const sale = await api.createSale({ stock: 1_000 });
      const buyer = api.buyer();
      const order = await buyer.order(sale);
      // SQLite gives the same error at this limit as on a full disk. It cannot be set below the file's size.
      const limitPages = (count: number) =>
        sql.raw(`pragma max_page_count = ${count}`).execute(database.dialect.writer);
      await limitPages(1);
      await eventually(async () => {
        expect([200, 503]).toContain((await api.buyer().buy(sale)).status);
        expectProblem(await api.get('/readyz'), 503, 'busy');
      });

      expect(bodyOf(await api.get('/readyz?role=admin'))).toMatchObject({ database: 'no writes' });
      expect(await buyer.orders(sale)).toMatchObject([{ id: order.id }]);
      expect(await checkoutOf(api).read(order)).toMatchObject({ status: 'UNPAID' });
      await api.cleanAudit(sale);

      await limitPages(1_000_000);
      await eventually(() => api.buyer().order(sale));
      bodyOf(await api.get('/readyz'));
    });
  },
  { only: ['embedded'], autostart: false },
);
