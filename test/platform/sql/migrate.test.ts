import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DDL } from '../../../src/platform/sql/dialects/ddl.ts';
import { MIGRATIONS } from '../../../src/platform/sql/migrations/all.ts';
import { migrate, pendingScript } from '../../../src/platform/sql/migrations/migrate.ts';
import { planOf } from '../../../src/platform/sql/migrations/plan.ts';
import { addColumn, dropColumn, dropIndex, setCheck, statement } from '../../../src/platform/sql/migrations/steps.ts';
import { eachLedger, emptyLedger } from '../../support/ledgers.ts';
import { ROOT } from '../../support/program.ts';
import { describeSchema, query, runScript } from '../../support/schemas.ts';

const FIRST = MIGRATIONS.slice(0, 1);

describe('the migrations', () => {
  it('are listed in the order of their numbers, with none left out', async () => {
    const folder = join(ROOT, 'src/platform/sql/migrations');
    const files = readdirSync(folder).filter((name) => /^\d/.test(name));
    expect(files.sort().map((name) => Number.parseInt(name, 10))).toEqual(MIGRATIONS.map((_, index) => index + 1));
    for (const [index, name] of files.entries()) {
      expect(Object.values(await import(join(folder, name))), name).toContain(MIGRATIONS[index]);
    }
  });

  it('cannot hold a step that does not fit the tables before it', () => {
    const planning = (step) => () => planOf([...FIRST, [step]]);
    expect(planning(addColumn('spillway_sales', 'paused', 'integer', 0))).toThrow('paused exists already');
    expect(planning(dropColumn('spillway_orders', 'buyer_id'))).toThrow('still uses buyer_id');
    expect(planning(dropIndex('spillway_orders', 'by_colour'))).toThrow('no by_colour');
    expect(planning(statement('spillway_nothing', 'delete from spillway_nothing'))).toThrow('no table');
  });
});

eachLedger('migrating', ({ kind }) => {
  it('gives all who start at once the same deployment and key', async () => {
    const { database } = await emptyLedger(kind);
    const [first, ...others] = await Promise.all([1, 2, 3, 4].map(() => migrate(database)));
    expect(first.tokenKey).toHaveLength(32);
    expect(others).toEqual([first, first, first]);
  });

  it('gives a new database, an upgraded one and a printed upgrade the same schema', { tags: 'slow' }, async () => {
    const [fresh, upgraded, printed] = [await emptyLedger(kind), await emptyLedger(kind), await emptyLedger(kind)];
    await migrate(fresh.database);
    const expected = await describeSchema(fresh.database);

    // What the first release leaves if it is killed while it creates its tables.
    const someTables = planOf(FIRST).slice(0, 4);
    for (const text of someTables.flatMap((step) => step.schemaSql(DDL[upgraded.config.kind])))
      await query(upgraded.database, text);
    await migrate(upgraded.database);
    expect(await describeSchema(upgraded.database)).toEqual(expected);

    await migrate(printed.database, { migrations: FIRST });
    await runScript(printed.database, await pendingScript(printed.database));
    await migrate(printed.database);
    expect(await describeSchema(printed.database)).toEqual(expected);
    expect(await pendingScript(printed.database)).toBe('');
  });

  it('leaves the older version in place if the first step is refused', async () => {
    const { database } = await emptyLedger(kind);
    await migrate(database, { migrations: FIRST });
    const migrations = [...FIRST, [setCheck('spillway_meta', 'impossible', "name = 'nothing'")]];
    await expect(migrate(database, { migrations })).rejects.toThrow(/impossible|constraint/i);
    expect(await pendingScript(database, FIRST)).toBe('');
  });

  if (kind !== 'sqlite') {
    it('waits for the instances of an older schema, and names those that stay', async () => {
      const { database } = await emptyLedger(kind);
      await migrate(database, { migrations: FIRST });
      const row = (host, seenAt) => `('${host}', '${host}', 42, 'gateway', '0.1.0', 0, ${seenAt}, '')`;
      const rows = [row('alive', Date.now() + 3_600_000), row('dead', Date.now() - 60_000)];
      await query(database, `insert into spillway_instances values ${rows}`);
      await expect(migrate(database, { patienceMs: 0 })).rejects.toThrow('use it: alive (pid 42, version 0.1.0). Stop');
      expect(await pendingScript(database, FIRST)).toBe('');

      const reports: string[] = [];
      const migrating = migrate(database, { report: (message) => reports.push(message) });
      await expect.poll(() => reports[0]).toMatch(/^waiting .* alive/);
      await query(database, "delete from spillway_instances where id = 'alive'");
      await migrating;
      expect(await pendingScript(database)).toBe('');
    });
  }

  it('refuses a newer schema', async () => {
    const { database } = await emptyLedger(kind);
    await migrate(database);
    await database.write((db) =>
      db.updateTable('spillway_meta').set({ value: '99' }).where('name', '=', 'schema').execute(),
    );
    await expect(migrate(database)).rejects.toThrow(/schema version 99/);
  });
});
