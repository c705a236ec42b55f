// SQL that more than one database shares.
import { type RawBuilder, sql } from 'kysely';
import type { Dialect, Rows, Value } from '../dialect.ts';

/** One column of some rows. */
export interface Column {
  name: string;
  sqlType: 'bigint' | 'text';
  values: Value[];
}

/** Bulk statements, given the dialect's way to turn one or more columns into a table named `v`. */
export function bulkStatements(
  asTable: (columns: Column[]) => RawBuilder<unknown>,
): Pick<Dialect, 'insert' | 'update'> {
  return {
    insert: (table, rows) => {
      const columns = columnsOf(rows);
      // A value that all rows share is sent once. For orders, that saves a sixth of PostgreSQL's CPU time.
      const varying = columns.filter(({ values }, index) => index === 0 || values.some((value) => value !== values[0]));
      const selected = columns.map((column) =>
        varying.includes(column) ? sql.raw(column.name) : sql`cast(${column.values[0]} as ${sql.raw(column.sqlType)})`,
      );
      const names = sql.raw(Object.keys(rows.columns).join(', '));
      return sql`insert into ${sql.raw(table)} (${names}) select ${sql.join(selected)} from ${asTable(varying)}`;
    },
    update: (table, rows, set, where) => {
      const [key] = Object.keys(rows.columns);
      const assignments = Object.entries(set).map(([column, value]) => `${column} = ${value}`);
      return sql`update ${sql.raw(`${table} as t set ${assignments.join(', ')}`)} from ${asTable(columnsOf(rows))}
        where ${sql.raw(`t.${key} = v.${key} and ${where}`)}`;
    },
  };
}

function columnsOf({ columns, values }: Rows): Column[] {
  return Object.entries(columns).map(([name, type], index) => ({
    name,
    sqlType: type === 'integer' ? 'bigint' : 'text',
    values: values.map((row) => row[index] ?? null),
  }));
}
