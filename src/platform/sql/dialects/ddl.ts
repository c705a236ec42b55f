// How each database spells the schema. No driver is loaded here, so the SQL can be printed without a connection.
import type { DialectName, Value } from '../dialect.ts';
import type { ColumnType } from '../table.ts';
import type { TableDefinition } from '../table-definition.ts';

/** Each `table` is the definition as it is after the change. */
export interface Ddl {
  name: DialectName;
  /** Whether a rollback undoes DDL. Where it does not, each change is one statement, so that it is all or nothing. */
  transactional: boolean;
  createTable(table: TableDefinition): string[];
  addColumn(table: TableDefinition, column: string): string[];
  addIndex(table: TableDefinition, index: string): string[];
  dropIndex(table: TableDefinition, index: string): string[];
  /** Adds, replaces or drops the check, as `table` says. */
  changeCheck(table: TableDefinition, check: string, existed: boolean): string[];
  literal(value: Value): string;
  /** Compares a key of one or more columns, in the form for which this database uses the key's index. */
  compareKey(columns: readonly string[], operator: '>' | '<=', literals: readonly string[]): string;
}

interface Spelling {
  types: Readonly<Record<ColumnType, string>>;
  literal: Ddl['literal'];
}

function quote(value: Value): string {
  return typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value);
}

const SQLITE: Spelling = { types: { key: 'text', text: 'text', integer: 'integer' }, literal: quote };

const POSTGRES: Spelling = {
  types: { key: 'text collate "C"', text: 'text', integer: 'bigint' },
  // In a plain string, a setting of the server decides what a backslash means.
  literal: (value) => (String(value).includes('\\') ? `E${quote(value).replaceAll('\\', '\\\\')}` : quote(value)),
};

const MYSQL: Spelling = {
  // Every MySQL collation takes some different strings for equal, so keys are bytes.
  types: { key: 'varbinary(320)', text: 'longtext', integer: 'bigint' },
  // Hex means the same whatever the SQL mode and the character set of the client that runs a printed script.
  literal: (value) =>
    /[^ -~]|\\/.test(String(value)) ? `x'${Buffer.from(String(value)).toString('hex')}'` : quote(value),
};
const MYSQL_OPTIONS = 'engine = InnoDB row_format = dynamic character set utf8mb4 collate utf8mb4_bin';
/** MariaDB runs a comment of this form, and MySQL ignores it. */
const VERSIONED = ' /*M! with system versioning */';

function columnSql(table: TableDefinition, name: string, { types, literal }: Spelling): string {
  const type = table.columns[name] ?? '';
  const column = `${name} ${types[type.replace('?', '') as ColumnType]}${type.endsWith('?') ? '' : ' not null'}`;
  const value = table.defaults?.[name];
  if (value === undefined) return column;
  // MySQL takes a default for a long text only as an expression.
  return `${column} default ${type.startsWith('text') ? `(${literal(value)})` : literal(value)}`;
}

function checkSql(table: TableDefinition, name: string): string {
  return `constraint ${table.name}_${name} check (${table.checks?.[name]})`;
}

function tableBody(table: TableDefinition, spelling: Spelling, more: string[] = []): string {
  const parts = [
    ...Object.keys(table.columns).map((name) => columnSql(table, name, spelling)),
    `primary key (${table.primaryKey.join(', ')})`,
    ...Object.keys(table.checks ?? {}).map((name) => checkSql(table, name)),
    ...more,
  ];
  return `(\n  ${parts.join(',\n  ')}\n)`;
}

function createIndex(table: TableDefinition, name: string): string {
  const columns = table.indexes?.[name] ?? [];
  const last = columns.at(-1) ?? '';
  const partial = table.columns[last]?.endsWith('?') ? ` where ${last} is not null` : '';
  return `create index if not exists ${table.name}_${name} on ${table.name} (${columns.join(', ')})${partial}`;
}

function createIndexes(table: TableDefinition): string[] {
  return Object.keys(table.indexes ?? {}).map((name) => createIndex(table, name));
}

/** What the databases have in common. Each replaces the parts that it spells otherwise. */
function standard(spelling: Spelling): Omit<Ddl, 'name' | 'createTable'> {
  return {
    transactional: true,
    literal: spelling.literal,
    addColumn: (table, column) => [`alter table ${table.name} add column ${columnSql(table, column, spelling)}`],
    addIndex: (table, index) => [createIndex(table, index)],
    dropIndex: (table, index) => [`drop index ${table.name}_${index}`],
    changeCheck: (table, check, existed) => {
      const drop = existed ? [`drop constraint ${table.name}_${check}`] : [];
      const add = table.checks?.[check] === undefined ? [] : [`add ${checkSql(table, check)}`];
      return [`alter table ${table.name} ${[...drop, ...add].join(', ')}`];
    },
    compareKey: (columns, operator, literals) => `(${columns.join(', ')}) ${operator} (${literals.join(', ')})`,
  };
}

/** SQLite cannot change a table's checks, so the rows move to a new table. */
function rebuildSqliteTable(table: TableDefinition): string[] {
  const columns = Object.keys(table.columns).join(', ');
  return [
    `create table spillway_rebuilt ${tableBody(table, SQLITE)} strict`,
    `insert into spillway_rebuilt (${columns}) select ${columns} from ${table.name}`,
    `drop table ${table.name}`,
    `alter table spillway_rebuilt rename to ${table.name}`,
    ...createIndexes(table),
  ];
}

/** PostgreSQL's default compression is slow enough to show in every batch. A server without LZ4 keeps it. */
function compressQuickly({ name, bulky }: TableDefinition): string[] {
  if (bulky === undefined) return [];
  const alter = `alter table ${name} alter column ${bulky} set compression lz4`;
  return [`do $$ begin execute '${alter}'; exception when feature_not_supported or syntax_error then null; end $$`];
}

function mysqlIndex(table: TableDefinition, name: string): string {
  return `index ${table.name}_${name} (${table.indexes?.[name]?.join(', ')})`;
}

/** MySQL scans the whole table for `(a, b) > (1, 2)`, so the comparison is written out. */
function compareMysqlKey(columns: readonly string[], operator: '>' | '<=', literals: readonly string[]): string {
  if (columns.length === 1) return `${columns[0]} ${operator} ${literals[0]}`;
  const rest = compareMysqlKey(columns.slice(1), operator, literals.slice(1));
  return `(${columns[0]} ${operator[0]} ${literals[0]} or (${columns[0]} = ${literals[0]} and ${rest}))`;
}

export const DDL: Readonly<Record<DialectName, Ddl>> = {
  sqlite: {
    name: 'sqlite',
    ...standard(SQLITE),
    createTable: (table) => [
      `create table if not exists ${table.name} ${tableBody(table, SQLITE)} strict`,
      ...createIndexes(table),
    ],
    changeCheck: rebuildSqliteTable,
  },
  postgres: {
    name: 'postgres',
    ...standard(POSTGRES),
    createTable: (table) => [
      `create table if not exists ${table.name} ${tableBody(table, POSTGRES)}`,
      ...createIndexes(table),
      ...compressQuickly(table),
    ],
  },
  mysql: {
    name: 'mysql',
    ...standard(MYSQL),
    transactional: false,
    createTable: (table) => {
      const indexes = Object.keys(table.indexes ?? {}).map((name) => mysqlIndex(table, name));
      return [
        `create table if not exists ${table.name} ${tableBody(table, MYSQL, indexes)} ${MYSQL_OPTIONS}${table.versioned ? VERSIONED : ''}`,
      ];
    },
    addIndex: (table, index) => [`alter table ${table.name} add ${mysqlIndex(table, index)}`],
    dropIndex: (table, index) => [`alter table ${table.name} drop index ${table.name}_${index}`],
    compareKey: compareMysqlKey,
  },
};
