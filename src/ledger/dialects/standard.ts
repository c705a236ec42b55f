// SQL that more than one database shares.
import { type RawBuilder, sql } from 'kysely';
import type { Dialect, Rows } from '../dialect.ts';
import type { ColumnType, TableDefinition } from '../table-definition.ts';

export type TypeNames = Readonly<Record<ColumnType, string>>;

export function tableParts(table: TableDefinition, types: TypeNames): string[] {
  return [
    ...Object.entries(table.columns).map(([name, type]) => {
      const sqlType = types[type.replace('?', '') as ColumnType];
      return type.endsWith('?') ? `${name} ${sqlType}` : `${name} ${sqlType} not null`;
    }),
    `primary key (${table.primaryKey.join(', ')})`,
    ...Object.entries(table.checks ?? {}).map(([name, check]) => `constraint ${table.name}_${name} check (${check})`),
  ];
}

export function createTable(table: TableDefinition, types: TypeNames, suffix = ''): string[] {
  const indexes = Object.entries(table.indexes ?? {}).map(([name, columns]) => {
    const last = columns.at(-1) ?? '';
    const partial = table.columns[last]?.endsWith('?') ? ` where ${last} is not null` : '';
    return `create index if not exists ${table.name}_${name} on ${table.name} (${columns.join(', ')})${partial}`;
  });
  return [
    `create table if not exists ${table.name} (\n  ${tableParts(table, types).join(',\n  ')}\n)${suffix}`,
    ...indexes,
  ];
}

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
