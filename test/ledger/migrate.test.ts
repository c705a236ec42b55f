import { expect, it, onTestFinished } from 'vitest';
import { migrate } from '../../src/ledger/migrate.ts';
import { openDatabase } from '../../src/ledger/open.ts';
import { eachLedger, emptyStore } from '../support/ledgers.ts';

eachLedger('migrating', ({ kind }) => {
  async function emptyDatabase() {
    const { config, drop } = await emptyStore(kind);
    const database = await openDatabase(config);
    onTestFinished(() => database.dialect.close().then(drop));
    return database;
  }

  it('gives all who start at once the same deployment and key', async () => {
    const database = await emptyDatabase();
    const [first, ...others] = await Promise.all([1, 2, 3, 4].map(() => migrate(database)));
    expect(first.tokenKey).toHaveLength(32);
    expect(others).toEqual([first, first, first]);
  });

  it('refuses a newer schema', async () => {
    const database = await emptyDatabase();
    await migrate(database);
    await database.write((db) =>
      db.updateTable('spillway_meta').set({ value: '99' }).where('name', '=', 'schema').execute(),
    );
    await expect(migrate(database)).rejects.toThrow(/schema version 99/);
  });
});
