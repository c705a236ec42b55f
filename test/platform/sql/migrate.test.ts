import { expect, it } from 'vitest';
import { migrate } from '../../../src/platform/sql/migrations/migrate.ts';
import { eachLedger, emptyLedger } from '../../support/ledgers.ts';

eachLedger('migrating', ({ kind }) => {
  it('gives all who start at once the same deployment and key', async () => {
    const { database } = await emptyLedger(kind);
    const [first, ...others] = await Promise.all([1, 2, 3, 4].map(() => migrate(database)));
    expect(first.tokenKey).toHaveLength(32);
    expect(others).toEqual([first, first, first]);
  });

  it('refuses a newer schema', async () => {
    const { database } = await emptyLedger(kind);
    await migrate(database);
    await database.write((db) =>
      db.updateTable('spillway_meta').set({ value: '99' }).where('name', '=', 'schema').execute(),
    );
    await expect(migrate(database)).rejects.toThrow(/schema version 99/);
  });
});
