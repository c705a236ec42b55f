// @module-tag slow
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DDL } from '../../src/platform/sql/dialects/ddl.ts';
import { MIGRATIONS } from '../../src/platform/sql/migrations/all.ts';
import { migrationScript } from '../../src/platform/sql/migrations/script.ts';
import { EMPTY_DATABASE } from '../../src/platform/sql/migrations/state.ts';
import { exec } from '../support/program.ts';
import { buildCommit, RELEASED } from '../support/released.ts';

/** The rows that record the version are not part of a migration. */
const schemaIn = (script: string) =>
  script.split(';\n').filter((statement) => !/^(insert into|delete from) spillway_meta /.test(statement));

it.for(Object.values(DDL))('migration 1 is still what the released build prints for $name', async (ddl) => {
  const program = join(await buildCommit(RELEASED), 'dist/cli/main.js');
  const { stdout } = await exec(process.execPath, [program, 'migrate', '--print', '--dialect', ddl.name]);
  expect(stdout).toContain('spillway_orders');
  expect(schemaIn(migrationScript(ddl, MIGRATIONS.slice(0, 1), EMPTY_DATABASE))).toEqual(schemaIn(stdout));
});
