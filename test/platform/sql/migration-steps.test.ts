// @module-tag slow
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import type { Database } from '../../../src/platform/sql/database.ts';
import { migrate, pendingScript } from '../../../src/platform/sql/migrations/migrate.ts';
import { type DatabaseConfig, openDatabase } from '../../../src/platform/sql/open.ts';
import { emptyLedger, emptyStore, KINDS } from '../../support/ledgers.ts';
import { launch, ROOT } from '../../support/program.ts';
import { describeSchema, query, runScript } from '../../support/schemas.ts';
import { describeWith } from '../../support/shared.ts';
import { AFTER, BEFORE } from './sample-migration.mjs';

// Chunks end at keys that need quoting. There are two chunks of a backfill, and six of a conversion.
const OWNERS = ['a?b', "o'neil \\", '灯笼 "x"'];
const NOTES = OWNERS.flatMap((owner) => Array.from({ length: 1_700 }, (_, at) => [owner, at + 1, `${owner} ${at}`, 0]));
const STEPS = AFTER.slice(BEFORE.length).flat().length;

async function fill(database: Database) {
  await migrate(database, { migrations: BEFORE });
  const columns = { owner: 'key', number: 'integer', body: 'text', seen: 'integer' };
  const records = NOTES.map(([owner, number, body, seen]) => ({ owner, number, body, seen }));
  await database.write((db) => database.dialect.insert('spillway_notes', { columns, records }).execute(db));
}

async function expectEachRowChangedOnce(database: Database) {
  expect(await query(database, 'select * from spillway_notes order by owner, number')).toEqual(
    NOTES.map(([owner, number, body]) => ({
      owner,
      number,
      body: `${body}!`,
      seen: number === 1 ? 11 : 1,
      label: "it's",
    })),
  );
  expect(await query(database, 'select * from spillway_words order by word')).toEqual(
    OWNERS.map((owner) => ({ word: `${owner} 0!`, uses: 1 })),
  );
  expect(await pendingScript(database, AFTER)).toBe('');
}

async function using<T>(config: DatabaseConfig, work: (database: Database) => Promise<T>) {
  const database = await openDatabase(config);
  return work(database).finally(() => database.dialect.close());
}

for (const kind of KINDS) {
  describeWith(kind === 'sqlite' ? [] : [kind], `a migration with every kind of step (${kind})`, () => {
    it('survives kill -9 in every step and every chunk', async () => {
      const { config, drop } = await emptyStore(kind);
      onTestFinished(drop);
      await using(config, fill);
      const args = [join(ROOT, 'test/platform/sql/dying-migrator.mjs'), JSON.stringify(config)];
      let kills = 0;
      for (; kills < 100; kills++) {
        const { code, stderr } = await launch(args, { cwd: ROOT, program: process.execPath }).exited;
        expect(stderr).toBe('');
        if (code === 0) break;
        if (kills === 0) {
          await expect(using(config, (old) => migrate(old, { migrations: BEFORE }))).rejects.toThrow('Run the newer');
        }
      }
      expect(kills).toBeGreaterThan(STEPS + 10);

      const fresh = await emptyLedger(kind);
      await migrate(fresh.database, { migrations: AFTER });
      await using(config, async (database) => {
        await expectEachRowChangedOnce(database);
        expect(await describeSchema(database)).toEqual(await describeSchema(fresh.database));
      });
      if (config.kind !== 'sqlite') return;
      expect(readdirSync(config.dataDir).filter((name) => name.includes('schema'))).toEqual(['spillway.schema-2.db']);
      const copy = new Sqlite(join(config.dataDir, 'spillway.schema-2.db'));
      onTestFinished(() => void copy.close());
      expect(copy.prepare('select count(*) as n from spillway_notes where seen = 0').get().n).toBe(NOTES.length);
    });

    it('prints as much as can run before its conversions, and is finished by several migrators at once', async () => {
      const { database } = await emptyLedger(kind);
      await fill(database);
      const script = await pendingScript(database, AFTER);
      // Only the last step depends on converted rows.
      expect(script).toMatch(/drop table if exists spillway_keys;.*NOT YET UP TO DATE/s);
      expect(script).not.toContain('spillway_notes_converted');
      await runScript(database, script);
      await Promise.all([1, 2, 3].map(() => migrate(database, { migrations: AFTER })));
      await expectEachRowChangedOnce(database);
    });
  });
}
