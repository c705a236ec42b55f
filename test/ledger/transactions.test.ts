import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { changeSettings, readSettings } from '../../src/features/settings/store.ts';
import { follow, readPage } from '../../src/journal/read.ts';
import { Committer } from '../../src/ledger/commit/committer.ts';
import { listOrders, ordersOfBuyer, readResults } from '../../src/ledger/orders.ts';
import { transaction } from '../../src/platform/sql/transaction.ts';
import { decide } from '../../src/sale/decide.ts';
import { START } from '../../src/sale/entry.ts';
import { LIMITS } from '../../src/sale/limits.ts';
import { tally, uniqueId } from '../support/api.ts';
import { eachLedger } from '../support/ledgers.ts';
import { buyOf, defineOf, HOUR, wordFor } from '../support/model.ts';

const crowd = (size: number, admitted = false) => Array.from({ length: size }, (_, n) => buyOf(`b${n}`, {}, admitted));

eachLedger('a ledger', (ledger) => {
  const entriesOf = async (saleId: string, from = START) => {
    const entries = [];
    await follow(ledger.database, saleId, from, async (page) => void entries.push(...page.entries));
    return entries;
  };

  it('commits a thousand orders as one entry, and reads back what it decided', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 1000 }]);
    const commands = crowd(1000);
    const { outcomes, entry } = await ledger.commit(saleId, commands);
    expect(entry).toMatchObject({ number: 2, totals: { results: 1000, buyers: 1000 } });
    const stored = await readResults(
      ledger.database,
      saleId,
      outcomes.map((order) => order.id),
    );
    expect(outcomes.map((order) => stored.get(order.id))).toEqual(outcomes);
    expect(await ledger.item(saleId)).toMatchObject({ available: 0, unpaid: 1000 });
    expect(await ledger.audit(saleId)).toEqual({ ok: true, pending: 0, findings: [] });
  });

  it('never oversells to transactions that race', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 7 }]);
    const outcomes = await Promise.all(crowd(40).map((command) => ledger.run(saleId, command)));
    expect(tally(outcomes.map((outcome) => ({ code: wordFor(outcome) })))).toEqual({ UNPAID: 7, sold_out: 33 });
  });

  it('makes one order of copies of a request, in one batch or several at once', async () => {
    const saleId = await ledger.createSale({ limitPerBuyer: 5 });
    const command = buyOf('ann');
    const commits = await Promise.all([1, 2, 3].map(() => ledger.commit(saleId, [command, command])));
    const outcomes = commits.flatMap((commit) => commit.outcomes);
    expect(outcomes).toEqual(Array(6).fill(outcomes[0]));
    expect(await ledger.item(saleId)).toMatchObject({ unpaid: 1 });
  });

  it('writes nothing for a refusal', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 0 }]);
    expect(await ledger.commit(saleId, [buyOf('ann')])).toEqual({ outcomes: [{ refused: 'sold_out', available: 0 }] });
    expect(await entriesOf(saleId)).toHaveLength(1);
  });

  it('keeps an admitted request failed, even after a restock', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 0 }]);
    const command = buyOf('ann', {}, true);
    const failure = await ledger.run(saleId, command);
    expect(failure).toMatchObject({ status: 'FAILED', code: 'sold_out' });
    await ledger.run(saleId, defineOf(saleId, {}, [{ stock: 5 }]));
    expect(await ledger.run(saleId, command)).toEqual(failure);
    expect(await listOrders(ledger.database, saleId, 0, 10)).toEqual([]);
  });

  it('does not judge the window or the pause again for an admitted request', async () => {
    const saleId = await ledger.createSale({ endsAt: Date.now() - HOUR / 2 });
    await ledger.run(saleId, { type: 'switch', paused: true });
    expect(await ledger.run(saleId, buyOf('ann', {}, true))).toMatchObject({ status: 'UNPAID' });
  });

  it('creates a sale once when several try at once', async () => {
    const saleId = uniqueId('sale');
    const outcomes = await Promise.all([1, 2, 3, 4].map(() => ledger.run(saleId, defineOf(saleId))));
    expect(outcomes.filter((outcome) => outcome.created)).toHaveLength(1);
    expect(await entriesOf(saleId)).toHaveLength(1);
  });

  it('creates, sells and edits in one batch', async () => {
    const saleId = uniqueId('sale');
    const { outcomes } = await ledger.commit(saleId, [
      buyOf('early'),
      defineOf(saleId, { limitPerBuyer: 3 }, [{ stock: 3 }, { sku: 'gone' }]),
      buyOf('ann', { quantity: 3 }),
      defineOf(saleId, { limitPerBuyer: 1 }, [{ stock: 4 }]),
      buyOf('bob'),
    ]);
    expect(outcomes.map(wordFor)).toEqual(['unknown_sale', undefined, 'UNPAID', undefined, 'UNPAID']);
    expect(await ledger.item(saleId)).toMatchObject({ available: 0, unpaid: 4 });
    expect(await ledger.item(saleId, 1)).toBeUndefined();
    expect((await ledger.audit(saleId))?.findings).toEqual([]);
  });

  it('keeps ids apart that differ in any byte', async () => {
    const names = [
      'abc',
      'ABC',
      'abc ',
      'ábc',
      'a\u0301bc',
      'NULL',
      '"{a,b}"\\',
      "o'; --",
      '?',
      '$1',
      '007',
      '7',
      '😀'.repeat(63),
    ];
    const saleId = await ledger.createSale(
      {},
      names.map((sku) => ({ sku, stock: 1 })),
    );
    for (const name of names) expect(wordFor(await ledger.run(saleId, buyOf(name, { sku: name })))).toBe('UNPAID');
    for (const name of names) {
      const orders = await ordersOfBuyer(ledger.database, name, saleId, 10);
      expect(orders.map(({ order }) => [order.buyerId, order.lines[0].sku])).toEqual([[name, name]]);
    }
    expect((await ledger.audit(saleId))?.findings).toEqual([]);
  });

  it('keeps the largest figures exact', async () => {
    const { price, stock, quantity } = LIMITS;
    const saleId = await ledger.createSale({ limitPerBuyer: stock }, [{ price, stock }]);
    await ledger.run(saleId, buyOf('ann', { quantity }));
    const [{ order }] = await listOrders(ledger.database, saleId, 0, 1);
    expect(order.lines).toMatchObject([{ unitPrice: price, quantity }]);
    expect(await ledger.item(saleId)).toMatchObject({ available: stock - quantity });
  });

  it('holds the largest sale', async () => {
    const items = Array.from({ length: LIMITS.itemsPerSale }, (_, n) => ({ sku: `sku-${n}` }));
    const saleId = await ledger.createSale({}, items);
    expect(await ledger.item(saleId, items.length - 1)).toMatchObject({ terms: items.at(-1), available: 10 });
  });

  it('chains its journal without gaps, and pages through it', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 6000 }]);
    const commands = crowd(6000);
    await Promise.all([0, 1, 2, 3, 4, 5].map((n) => ledger.commit(saleId, commands.slice(n * 1000, n * 1000 + 1000))));
    expect((await ledger.database.read((db) => readPage(db, saleId, START))).atHead).toBe(false);
    const entries = await entriesOf(saleId);
    expect(entries.map((entry) => entry.number)).toEqual([1, 2, 3, 4, 5, 6, 7]);
    expect(entries.map((entry) => entry.parent)).toEqual(['', ...entries.slice(0, -1).map((entry) => entry.id)]);
    expect(entries.at(-1).items).toMatchObject([{ sku: 'x', available: 0, was: 1000 }]);
    expect(await entriesOf(saleId, entries[4])).toEqual(entries.slice(5));
  });

  it('tells a cursor of another history from its own', async () => {
    const saleId = await ledger.createSale();
    for (const number of [1, 9]) {
      const page = await ledger.database.read((db) => readPage(db, saleId, { number, id: 'elsewhere' }));
      expect(page).toMatchObject({ diverged: true, atHead: true, entries: [{ number: 1 }] });
    }
  });

  it('gathers commands that arrive together, and fails only the one that the database rejects', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 5000 }]);
    const committer = new Committer(ledger.database, async () => {});
    await Promise.all(crowd(2500).map((command) => committer.submit(saleId, command)));
    expect(await entriesOf(saleId)).toHaveLength(1 + 3);

    const batch = [buyOf('ann'), buyOf('bad', { quantity: 0 }), buyOf('bob'), buyOf('cy')];
    const settled = await Promise.allSettled(batch.map((command) => committer.submit(saleId, command)));
    expect(settled.map((each) => each.status)).toEqual(['fulfilled', 'rejected', 'fulfilled', 'fulfilled']);
  });

  it('keeps nothing of statements that were sent beside one that failed', async () => {
    const put = (db, name) => db.insertInto('spillway_meta').values({ name, value: '' }).execute();
    const failing = ledger.database.write((db) =>
      Promise.all([
        put(db, 'before'),
        sql`select * from no_such_table`.execute(db),
        put(db, 'beside').then(() => put(db, 'after')),
      ]),
    );
    await expect(failing).rejects.toThrow(/no_such_table/);
    await ledger.database.write((db) => put(db, 'later'));
    const rows = await ledger.database.read((db) =>
      db.selectFrom('spillway_meta').select('name').where('value', '=', '').execute(),
    );
    expect(rows).toEqual([{ name: 'later' }]);
  });

  it('writes nothing if the transaction could not begin', async () => {
    const { writer, pipelines } = ledger.database.dialect;
    const put = (db) => db.insertInto('spillway_meta').values({ name: 'alone', value: 'x' }).execute();
    const get = (db) => db.selectFrom('spillway_meta').selectAll().where('name', '=', 'alone').execute();
    const begin = ['no such statement'];
    await expect(transaction(writer, begin, { pipelined: pipelines }, put)).rejects.toThrow(/syntax/);
    const reading = transaction(writer, begin, { pipelined: pipelines, readsFirst: true }, (db) =>
      get(db).then(() => put(db)),
    );
    await expect(reading).rejects.toThrow(/syntax/);
    expect(await ledger.database.read(get)).toEqual([]);
  });

  it('stores a batch whose orders differ in some columns and agree in others', async () => {
    const saleId = await ledger.createSale({ limitPerBuyer: 9 }, [{ stock: 6 }, { sku: 'NULL', price: 7 }]);
    const wishes = [{}, {}, { quantity: 2, channel: 'app' }, { sku: 'NULL' }, { quantity: 3 }];
    const { outcomes } = await ledger.commit(
      saleId,
      wishes.map((wish, n) => buyOf(`b${n}`, wish, true)),
    );
    expect(outcomes.map((each) => each.status)).toEqual(['UNPAID', 'UNPAID', 'UNPAID', 'UNPAID', 'FAILED']);
    const ids = outcomes.map((each) => each.id);
    const stored = await readResults(ledger.database, saleId, ids);
    expect(ids.map((id) => stored.get(id))).toEqual(outcomes);
  });

  // MySQL rounds instead, even in its strict mode.
  if (ledger.kind === 'sqlite' || ledger.kind === 'postgres') {
    it.each([[1.5], [1]])('refuses a price of 1.5 beside one of %d', async (other) => {
      const saleId = await ledger.createSale({}, [{}, { sku: 'y' }]);
      const mispricing = (state, commands, now) => {
        const decision = decide(state, commands, now);
        for (const order of decision.changes.results.values())
          order.lines[0].unitPrice = order.lines[0].sku === 'y' ? other : 1.5;
        return decision;
      };
      const commit = ledger.commit(saleId, [buyOf('ann'), buyOf('bob', { sku: 'y' })], mispricing);
      await expect(commit).rejects.toThrow(/bigint|REAL/);
    });
  }

  it('loses neither of two changes to the settings made at once', async () => {
    await Promise.all([{ a: 1 }, { b: 2 }].map((patch) => changeSettings(ledger.database, patch, 'admin')));
    expect(await readSettings(ledger.database)).toEqual({ version: 2, values: { a: 1, b: 2 } });
  });
});
