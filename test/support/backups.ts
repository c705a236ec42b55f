import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'libsql';
import mysql from 'mysql2/promise';
import { onTestFinished } from 'vitest';
import { insertRows } from '../../src/platform/sql/bulk.ts';
import type { Database } from '../../src/platform/sql/database.ts';
import type { Env } from './engine.ts';
import { exec, tempFolder } from './program.ts';
import { postgresProgram } from './servers/postgres.ts';
import { requireProgram } from './servers/programs.ts';
import type { SetupName } from './setups.ts';
import { type DatabaseKind, freshDatabase } from './shared.ts';
import { TABLES } from './tables.ts';

/** Remembers every row. The function that it returns puts them back in place, which is how a failover loses commits. */
export async function savePoint(database: Database) {
  const tables = TABLES.filter(({ name }) => !['spillway_origin', 'spillway_instances'].includes(name));
  const rows = await database.snapshot((db) =>
    Promise.all(tables.map(({ name }) => db.selectFrom(name).selectAll().execute())),
  );
  return (into = database) =>
    into.write(async (db) => {
      for (const [index, table] of tables.entries()) {
        await db.deleteFrom(table.name).execute();
        await insertRows({ db, dialect: into.dialect }, table, rows[index]);
      }
    });
}

/** Dumps a set-up's database into a new one, and returns the settings that point an engine at the copy. */
export async function dumpOf(setup: SetupName, env: Env): Promise<Env> {
  if (setup === 'embedded') {
    const folder = tempFolder();
    const live = new Sqlite(join(env.SPILLWAY_DATA_DIR as string, 'spillway.db'));
    live.prepare('vacuum into ?').run(join(folder, 'spillway.db'));
    live.close();
    return { SPILLWAY_DATA_DIR: folder };
  }
  const kind = setup.replace('redis+', '') as DatabaseKind;
  const { url, drop } = await freshDatabase(kind);
  onTestFinished(drop);
  await (kind === 'postgres' ? copyPostgres : copyMysql)(env.SPILLWAY_DATABASE_URL as string, url);
  return { SPILLWAY_DATABASE_URL: url };
}

async function copyPostgres(from: string, to: string) {
  const bin = dirname(realpathSync(requireProgram(postgresProgram)));
  const file = join(tempFolder(), 'dump');
  await exec(join(bin, 'pg_dump'), ['-Fc', '-f', file, from]);
  await exec(join(bin, 'pg_restore'), ['--single-transaction', '-d', to, file]);
}

/** The statements of a dump, since MySQL's server package has no dump tool. */
async function copyMysql(from: string, to: string) {
  const source = new URL(from).pathname.slice(1);
  const connection = await mysql.createConnection(to);
  for (const { name } of TABLES) {
    const [[shown]] = await connection.query(`show create table ${source}.${name}`);
    await connection.query(shown['Create Table']);
    await connection.query(`insert into ${name} select * from ${source}.${name}`);
  }
  await connection.query('commit');
  await connection.end();
}
