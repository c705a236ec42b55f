// SQL that more than one database shares.
import { type RawBuilder, sql } from 'kysely';
import type { Dialect, Rows, Value } from '../dialect.ts';

/** One column of some rows. */
export interface Column {
  name: string;
  sqlType: 'bigint' | 'text';
  values: Value[];
}

/** The bulk update, given the dialect's way to turn one or more columns into a table named `v`. */
export function updateFrom(asTable: (columns: Column[]) => RawBuilder<unknown>): Dialect['update'] {
  return (table, rows, set, where) => {
    const [key] = Object.keys(rows.columns);
    const assignments = Object.entries(set).map(([column, value]) => `${column} = ${value}`);
    return sql`update ${sql.raw(`${table} as t set ${assignments.join(', ')}`)} from ${asTable(columnsOf(rows))}
      where ${sql.raw(`t.${key} = v.${key} and ${where}`)}`;
  };
}

export function columnsOf({ columns, values }: Rows): Column[] {
  return Object.entries(columns).map(([name, type], index) => ({
    name,
    sqlType: type === 'integer' ? 'bigint' : 'text',
    values: values.map((row) => row[index] ?? null),
  }));
}
