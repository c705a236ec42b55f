// SQL that more than one database shares.
import { type RawBuilder, sql } from 'kysely';
import type { Dialect, Rows } from '../dialect.ts';

/** Bulk statements, given the dialect's way to turn rows into a table named `v`. */
export function bulkStatements(asTable: (rows: Rows) => RawBuilder<unknown>): Pick<Dialect, 'insert' | 'update'> {
  return {
    insert: (table, rows) =>
      sql`insert into ${sql.raw(`${table} (${Object.keys(rows.columns).join(', ')})`)} select * from ${asTable(rows)}`,
    update: (table, rows, set, where) => {
      const [key] = Object.keys(rows.columns);
      const assignments = Object.entries(set).map(([column, value]) => `${column} = ${value}`);
      return sql`update ${sql.raw(`${table} as t set ${assignments.join(', ')}`)} from ${asTable(rows)}
        where ${sql.raw(`t.${key} = v.${key} and ${where}`)}`;
    },
  };
}
