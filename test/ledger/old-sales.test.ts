// What a ledger's finished sales cost, by the plans that the database itself makes.
import { CompiledQuery, sql } from 'kysely';
import { beforeAll, expect, it, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { salesWithDueOrders } from '../../src/features/expiry/due.ts';
import { salesWithDueLine } from '../../src/features/line/job.ts';
import { activeRooms } from '../../src/features/room/store.ts';
import { rewind, salesBehind, subscribe } from '../../src/journal/subscriptions/cursors.ts';
import { listSummaries } from '../../src/ledger/sale-lists.ts';
import { readHeads, readLatestHeads, readRecentChanges } from '../../src/ledger/sales.ts';
import { START } from '../../src/sale/entry.ts';
import { eachLedger } from '../support/ledgers.ts';
import { defineOf } from '../support/model.ts';
import { copyIntoPast, oldSaleId } from '../support/old-sales.ts';

const OLD_SALES = 600;
const FEW = 60;

eachLedger('a ledger with many old sales', (ledger) => {
  const run = (query) => ledger.database.write(async (db) => (await db.executeQuery(query)).rows);

  beforeAll(async () => {
    await ledger.run(oldSaleId(0), defineOf(oldSaleId(0), { visibility: 'public' }));
    await copyIntoPast(ledger.database, OLD_SALES);
    const { kind } = ledger.config;
    // Nothing gathers statistics on SQLite.
    if (kind !== 'sqlite') await run(CompiledQuery.raw(`analyze ${kind === 'mysql' ? 'table ' : ''}spillway_sales`));
  });

  /** The statements of `work` that read more than a few sales. */
  async function scansOf(work: () => Promise<unknown>) {
    const queries: CompiledQuery[] = [];
    const spies = (['read', 'snapshot', 'write'] as const).map((method) => {
      const real = ledger.database[method].bind(ledger.database);
      const recording = (db) =>
        db.withPlugin({
          transformQuery({ node, queryId }) {
            queries.push(db.getExecutor().compileQuery(node, queryId));
            return node;
          },
          transformResult: async ({ result }) => result,
        });
      return vi.spyOn(ledger.database, method).mockImplementation((use) => real((db) => use(recording(db))));
    });
    await work();
    for (const spy of spies) spy.mockRestore();
    const reads = queries.filter((query) => /^select.*spillway_sales/s.test(query.sql));
    expect(reads).not.toEqual([]);
    const scans = [];
    for (const query of reads) if (await readsMany(query)) scans.push(query.sql);
    return scans;
  }

  async function readsMany({ sql: text, parameters }: CompiledQuery) {
    const explain = (how: string) => run(CompiledQuery.raw(`explain ${how} ${text}`, [...parameters]));
    if (ledger.config.kind === 'mysql') {
      // An index that is read in order stops at the limit, although the estimate may count all of it.
      const stops = ({ key, Extra }) =>
        /by_change|by_start/.test(key) && / limit /.test(text) && !/where|filesort/.test(Extra);
      return (await explain('')).some(
        (step) => /^(s|spillway_sales)$/.test(step.table) && step.rows > FEW && !stops(step),
      );
    }
    if (ledger.config.kind === 'postgres') {
      const plan = JSON.stringify(await explain('(analyze, format json)'));
      return [...plan.matchAll(/"(?:Actual Rows|Rows Removed by Filter)":(\d+)/g)].some(
        ([, rows]) => Number(rows) > FEW,
      );
    }
    const stops = (detail) => /by_change|by_start/.test(detail) && / limit /.test(text) && !/ends_at/.test(text);
    const steps = await explain('query plan');
    return steps.some(({ detail }) => /^SCAN (s|r|spillway_sales)\b/.test(detail) && !stops(detail));
  }

  it('does not read them to start, in its loops, or for the lists of today', async () => {
    const { database } = ledger;
    const now = Date.now();
    await database.write((db) => subscribe(db, database.dialect, 'current'));
    const catalog = new Catalog(database, Date.now);
    const scans = await scansOf(async () => {
      await catalog.warm();
      await catalog.listed();
      await readRecentChanges(database, now - 120_000, []);
      await readHeads(database, now, [oldSaleId(1)]);
      await readLatestHeads(database, 16);
      await salesWithDueOrders(database, now);
      await salesWithDueLine(database, now);
      await activeRooms(database, now);
      await salesBehind(database, 'current');
      const page = { limit: 10, now, allPaused: false };
      await listSummaries(database, { ...page, sort: '-startsAt' });
      for (const sort of [undefined, 'startsAt', '-startsAt']) {
        await listSummaries(database, { ...page, sort, states: ['OPEN', 'PAUSED'] });
        await listSummaries(database, { ...page, sort, from: now, to: now + 1, after: { id: 'a', startsAt: now } });
      }
    });
    expect(scans).toEqual([]);
    const byTerms = sql`select id from spillway_sales where terms = ''`;
    expect(await scansOf(() => database.read((db) => byTerms.execute(db)))).toHaveLength(1);
  });

  it('opens an old sale by its id after a flood of made-up ids, which costs few reads', async () => {
    const catalog = new Catalog(ledger.database, Date.now);
    await catalog.warm();
    const read = vi.spyOn(ledger.database, 'read');
    const found = await Promise.all(Array.from({ length: 500 }, (_, at) => catalog.visible(`made-up-${at}`)));
    expect(found.filter(Boolean)).toEqual([]);
    expect(await catalog.visible(oldSaleId(OLD_SALES))).toMatchObject({ id: oldSaleId(OLD_SALES) });
    expect(read.mock.calls.length).toBeLessThan(20);
  });

  it('finds an old sale that a subscription has not read, at every check until it is read', async () => {
    const { database } = ledger;
    const behind = () => salesBehind(database, 'replayed');
    await database.write((db) => subscribe(db, database.dialect, 'replayed'));
    expect(await behind()).toEqual([]);
    const key = { subscription: 'replayed', saleId: oldSaleId(300) };
    await database.write((db) => rewind(db, database.dialect, key, { after: START, skipped: 0 }));
    expect([await behind(), await behind()]).toEqual([[key.saleId], [key.saleId]]);
    expect(await salesBehind(database, 'never checked')).toHaveLength(OLD_SALES + 1);
  });
});
