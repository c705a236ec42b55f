// SQL that more than one database shares.
import { type RawBuilder, sql } from 'kysely';
import type { Dialect, Rows, Value } from '../dialect.ts';

/** The bulk update, given the dialect's way to turn rows into a table named `v`. */
export function updateFrom(asTable: (rows: Rows) => RawBuilder<unknown>): Dialect['update'] {
  return (table, rows, set, where) => {
    const [key] = Object.keys(rows.columns);
    const assignments = Object.entries(set).map(([column, value]) => `${column} = ${value}`);
    return sql`update ${sql.raw(`${table} as t set ${assignments.join(', ')}`)} from ${asTable(rows)}
      where ${sql.raw(`t.${key} = v.${key} and ${where}`)}`;
  };
}

/** Each row as a list of its values, in the order of the columns. */
export function tuplesOf({ columns, records }: Rows): Value[][] {
  const names = Object.keys(columns);
  return records.map((record) => names.map((name) => record[name] ?? null));
}
