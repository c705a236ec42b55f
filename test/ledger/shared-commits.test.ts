// @module-tag slow
import { sql } from 'kysely';
import { expect, it, onTestFinished } from 'vitest';
import { Committer } from '../../src/ledger/commit/committer.ts';
import { Quarantine } from '../../src/ledger/quarantine/quarantine.ts';
import { BusyError } from '../../src/platform/errors.ts';
import { openDatabase } from '../../src/platform/sql/open.ts';
import { savePoint } from '../support/backups.ts';
import { eachLedger } from '../support/ledgers.ts';
import { buyOf, wordFor } from '../support/model.ts';

const CLEAN = { ok: true, pending: 0, findings: [] };

eachLedger('sales that share a transaction', (ledger) => {
  const newCommitter = (database = ledger.database, quarantine?: Quarantine) =>
    new Committer(database, async () => {}, quarantine);
  const createSales = (count: number, ...definition: Parameters<typeof ledger.createSale>) =>
    Promise.all(Array.from({ length: count }, () => ledger.createSale(...definition)));
  const buyInEach = (committer: Committer, saleIds: string[], buyerId: string) =>
    saleIds.map((saleId) => committer.submit(saleId, buyOf(buyerId)).then(wordFor));
  async function expectClean(saleIds: string[]) {
    for (const saleId of saleIds) expect(await ledger.audit(saleId)).toEqual(CLEAN);
  }

  it('commit once, each by its own stock and limits, and with its own entry', async () => {
    const saleIds = [...(await createSales(2, {}, [{ stock: 2 }])), await ledger.createSale({}, [{ stock: 0 }])];
    const entries: string[] = [];
    const committer = new Committer(ledger.database, async ({ saleId }) => void entries.push(saleId));
    const uses: string[] = [];
    ledger.database.onDone = (kind) => void uses.push(kind);
    const words = await Promise.all(['ann', 'ann', 'bob', 'cy'].flatMap((name) => buyInEach(committer, saleIds, name)));
    const inSale = (index: number) => words.filter((_, at) => at % saleIds.length === index);
    const sold = ['UNPAID', 'limit_reached', 'UNPAID', 'sold_out'];
    expect([0, 1, 2].map(inSale)).toEqual([sold, sold, Array(4).fill('sold_out')]);
    expect([uses, entries.sort()]).toEqual([['write'], saleIds.slice(0, 2).sort()]);
    await expectClean(saleIds);
  });

  it('pay and cancel together, and do not see the orders of each other', async () => {
    const [first, second, third] = await createSales(3);
    const [paid, cancelled] = [await ledger.run(first, buyOf('ann')), await ledger.run(second, buyOf('ann'))];
    const committer = newCommitter();
    const outcomes = await Promise.all([
      committer.submit(first, { type: 'pay', orderId: paid.id, paymentId: paid.id, actor: 'admin' }),
      committer.submit(second, { type: 'cancel', orderId: cancelled.id, actor: 'admin' }),
      committer.submit(third, { type: 'cancel', orderId: paid.id, actor: 'admin' }),
      committer.submit('no-such-sale', buyOf('ann')),
    ]);
    expect(outcomes.map(wordFor)).toEqual(['PAID', 'CANCELLED', 'unknown_order', 'unknown_sale']);
    await expectClean([first, second, third]);
  });

  it('fail only the command that the database rejects', async () => {
    const saleIds = await createSales(3);
    const committer = newCommitter();
    const poisoned = committer.submit(saleIds[1], buyOf('bad', { quantity: 0 })).catch((error) => error);
    expect(await Promise.all(buyInEach(committer, saleIds, 'ann'))).toEqual(Array(3).fill('UNPAID'));
    expect(await poisoned).toBeInstanceOf(Error);
    expect(await poisoned).not.toBeInstanceOf(BusyError);
    expect(ledger.database.state).toBe('up');
    await expectClean(saleIds);
  });

  it('are all busy if the database cannot be written to', async () => {
    const saleIds = await createSales(2);
    ledger.database.unsafe = new Error('not durable');
    const settled = await Promise.allSettled(buyInEach(newCommitter(), saleIds, 'ann'));
    ledger.database.unsafe = undefined;
    expect(settled).toEqual(saleIds.map(() => ({ status: 'rejected', reason: expect.any(BusyError) })));
  });

  // SQLite has one process and one lock.
  if (ledger.kind !== 'sqlite') {
    it('are not held up by sales that are locked', async () => {
      const [locked, free] = [await createSales(2), await createSales(3)];
      const committer = newCommitter();
      let waiting: Promise<string>[] = [];
      await ledger.database.write(async (db) => {
        for (const id of locked) await sql`select id from spillway_sales where id = ${id} for update`.execute(db);
        waiting = buyInEach(committer, locked, 'ann');
        for (const name of ['ann', 'bob'])
          expect(await Promise.all(buyInEach(committer, free, name))).toEqual(Array(3).fill('UNPAID'));
        expect(await ledger.item(locked[0])).toMatchObject({ unpaid: 0 });
      });
      expect(await Promise.all(waiting)).toEqual(['UNPAID', 'UNPAID']);
    });

    it('neither deadlock nor oversell when two instances take them in opposite orders', async () => {
      const saleIds = await createSales(6, {}, [{ stock: 7 }]);
      const other = await openDatabase(ledger.config);
      onTestFinished(() => other.dialect.close());
      async function sell(committer: Committer, order: string[], name: string) {
        const words: string[] = [];
        for (let round = 0; round < 5; round++)
          words.push(...(await Promise.all(buyInEach(committer, order, name + round))));
        return words;
      }
      const both = [sell(newCommitter(), saleIds, 'a'), sell(newCommitter(other), saleIds.toReversed(), 'b')];
      const words = (await Promise.all(both)).flat().sort();
      expect(words).toEqual([...Array(6 * 7).fill('UNPAID'), ...Array(6 * 3).fill('sold_out')]);
      await expectClean(saleIds);
    });
  }

  it('notice a lost commit, and sell nothing in the quarantine', async () => {
    const saleIds = await createSales(3);
    const quarantine = new Quarantine(ledger.database);
    const committer = newCommitter(ledger.database, quarantine);
    const loseCommits = await savePoint(ledger.database);
    await Promise.all(buyInEach(committer, saleIds, 'ann'));
    await loseCommits();
    await ledger.run(saleIds[0], buyOf('bob'));
    onTestFinished(async () => void (await quarantine.lift('admin')));
    for (const each of [committer, newCommitter()])
      expect(await Promise.all(buyInEach(each, saleIds, 'cy'))).toEqual(Array(3).fill('paused'));
    expect(quarantine.active?.reason).toBe('history_lost');
  });
});
