// How each database spells the schema. No driver is loaded here, so the SQL can be printed without a connection.
import type { Dialect } from '../dialect.ts';
import type { ColumnType } from '../table.ts';
import type { TableDefinition } from '../table-definition.ts';

type TypeNames = Readonly<Record<ColumnType, string>>;

function tableParts(table: TableDefinition, types: TypeNames): string[] {
  return [
    ...Object.entries(table.columns).map(([name, type]) => {
      const sqlType = types[type.replace('?', '') as ColumnType];
      return type.endsWith('?') ? `${name} ${sqlType}` : `${name} ${sqlType} not null`;
    }),
    `primary key (${table.primaryKey.join(', ')})`,
    ...Object.entries(table.checks ?? {}).map(([name, check]) => `constraint ${table.name}_${name} check (${check})`),
  ];
}

function createTable(table: TableDefinition, types: TypeNames, suffix = ''): string[] {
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

/** PostgreSQL's default compression is slow enough to show in every batch. A server without LZ4 keeps it. */
function compressQuickly({ name, bulky }: TableDefinition): string[] {
  if (bulky === undefined) return [];
  const alter = `alter table ${name} alter column ${bulky} set compression lz4`;
  return [`do $$ begin execute '${alter}'; exception when feature_not_supported or syntax_error then null; end $$`];
}

// Every MySQL collation takes some different strings for equal, so keys are bytes.
const MYSQL_TYPES: TypeNames = { key: 'varbinary(320)', text: 'longtext', integer: 'bigint' };
const MYSQL_OPTIONS = 'engine = InnoDB row_format = dynamic character set utf8mb4 collate utf8mb4_bin';

/** One statement, indexes included: MySQL cannot roll DDL back, so a crash must leave all of a table or none. */
function createMysqlTable(table: TableDefinition): string[] {
  const indexes = Object.entries(table.indexes ?? {}).map(
    ([name, columns]) => `index ${table.name}_${name} (${columns.join(', ')})`,
  );
  const parts = [...tableParts(table, MYSQL_TYPES), ...indexes];
  return [`create table if not exists ${table.name} (\n  ${parts.join(',\n  ')}\n) ${MYSQL_OPTIONS}`];
}

export const DDL = {
  sqlite: { createTable: (table) => createTable(table, { key: 'text', text: 'text', integer: 'integer' }, ' strict') },
  postgres: {
    createTable: (table) => [
      ...createTable(table, { key: 'text collate "C"', text: 'text', integer: 'bigint' }),
      ...compressQuickly(table),
    ],
  },
  mysql: { createTable: createMysqlTable },
} satisfies Record<string, Pick<Dialect, 'createTable'>>;

export type DialectName = keyof typeof DDL;
