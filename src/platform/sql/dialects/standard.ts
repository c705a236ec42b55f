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
    // The orders of one batch differ in three columns of eighteen. The others are sent, and parsed, once.
    insert: (table, rows) => {
      const columns = columnsOf(rows);
      const varying = columns.filter(({ values }, index) => index === 0 || values.some((value) => value !== values[0]));
      const fields = columns.map((column) => (varying.includes(column) ? sql.raw(column.name) : column.values[0]));
      return sql`insert into ${sql.raw(`${table} (${Object.keys(rows.columns).join(', ')})`)}
        select ${sql.join(fields)} from ${asTable(varying)}`;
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
