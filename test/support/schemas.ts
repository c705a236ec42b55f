import { sql } from 'kysely';
import type { Database } from '../../src/platform/sql/database.ts';
import type { Json } from './api.ts';

export const query = async ({ dialect }: Database, text: string): Promise<Json[]> =>
  (await sql.raw(text).execute(dialect.writer)).rows;

/** Runs a printed script as a database's own client would: one statement after another, on one connection. */
export function runScript({ dialect }: Database, script: string) {
  const statements = script.replace(/^--.*\n/gm, '').split(';\n');
  return dialect.writer.connection().execute(async (db) => {
    for (const statement of statements.filter(Boolean)) await sql.raw(statement).execute(db);
  });
}

const columnsIn = (schema: string) => `select table_name, column_name, data_type, is_nullable, column_default
  from information_schema.columns where table_schema = ${schema}`;

const CATALOG = {
  sqlite: [
    `select t.name as tbl, c.name, c.type, c."notnull", c.dflt_value, c.pk
      from sqlite_schema as t, pragma_table_info(t.name) as c where t.type = 'table'`,
    "select sql from sqlite_schema where type = 'index' and sql is not null",
  ],
  postgres: [
    columnsIn('current_schema()'),
    'select indexdef from pg_indexes where schemaname = current_schema()',
    `select conname, pg_get_constraintdef(oid) from pg_constraint
      where connamespace = current_schema()::regnamespace and contype = 'c'`,
  ],
  mysql: [
    columnsIn('database()'),
    `select table_name, index_name, seq_in_index, column_name from information_schema.statistics
      where table_schema = database()`,
    'select constraint_name, check_clause from information_schema.check_constraints where constraint_schema = database()',
  ],
};

/** Every column, index and check, as the database itself describes it. */
export async function describeSchema(database: Database): Promise<string[]> {
  const found: string[] = [];
  for (const text of CATALOG[database.dialect.name]) {
    found.push(...(await query(database, text)).map((row) => Object.values(row).join(' ')));
  }
  if (database.dialect.name === 'sqlite') {
    const tables = await query(database, "select sql from sqlite_schema where type = 'table'");
    found.push(...tables.flatMap((table) => table.sql.match(/constraint .*\)/g) ?? []));
  }
  return found.sort();
}
