import { expect, it } from 'vitest';
import { listActivity } from '../../../src/features/activity/store.ts';
import { BlockLists } from '../../../src/features/blocks/lists.ts';
import { readSettings, readSettingsLog } from '../../../src/features/settings/store.ts';
import { MIGRATIONS } from '../../../src/platform/sql/migrations/all.ts';
import { migrate } from '../../../src/platform/sql/migrations/migrate.ts';
import { eachLedger, emptyLedger } from '../../support/ledgers.ts';

eachLedger('block lists that were stored in the settings', ({ kind }) => {
  it('become rows, and leave the other settings and the log as they were', async () => {
    const { database } = await emptyLedger(kind);
    await migrate(database, { migrations: MIGRATIONS.slice(0, 1) });
    const blockedBuyers = ['张伟', 'bot', 'bot ', 'bot', 'x'.repeat(255)];
    const blockedRanges = ['203.0.113.0/24', `fe80::1%${'z'.repeat(400)}`];
    const patches = [{ blockedBuyers: ['since lifted'] }, { blockedBuyers, blockedRanges }, { paused: true }];
    const rows = patches.map((patch, index) => {
      const body = JSON.stringify(Object.assign({}, ...patches.slice(0, index + 1)));
      return { version: index + 1, changed_at: 1_000, actor: 'admin', patch: JSON.stringify(patch), body };
    });
    await database.write((db) => db.insertInto('spillway_settings').values(rows).execute());
    await migrate(database);

    const lists = new BlockLists(database);
    await lists.refresh();
    expect([...lists.blockedBuyers]).toEqual([...new Set(blockedBuyers)]);
    expect([...lists.blockedRanges.texts]).toEqual(['203.0.113.0/24', 'fe80::1']);
    expect(await readSettings(database)).toEqual({ version: 3, values: { paused: true } });
    expect((await readSettingsLog(database, 4, 3)).map(({ changed }) => changed)).toEqual(patches.toReversed());
    expect(await listActivity(database, {}, 9)).toMatchObject([
      { at: '1970-01-01T00:00:01.000Z', actor: 'admin', changes: [{ field: 'paused', to: true }] },
      {
        changes: [
          { field: 'blockedBuyers', count: 5 },
          { field: 'blockedRanges', count: 2 },
        ],
      },
      { action: 'settings.update', saleId: null },
    ]);
  });
});
