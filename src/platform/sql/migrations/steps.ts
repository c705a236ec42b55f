// The steps that a migration is written in. CONTRIBUTING.md shows how to use them.
import type { DialectName, Value } from '../dialect.ts';
import type { Ddl } from '../dialects/ddl.ts';
import type { ColumnType } from '../table.ts';
import type { TableDefinition } from '../table-definition.ts';

type Name = TableDefinition['name'];

export type Migration = readonly Step[];
export type Step = SchemaStep | StatementStep | BackfillStep | ConversionStep;

export interface SchemaStep {
  kind: 'schema';
  title: string;
  table: Name;
  /** Text that names the columns whose values the step checks or destroys. */
  uses?: string;
  /** The table's new definition, or undefined if it is gone, and the SQL that makes it so. */
  change(before: TableDefinition | undefined): { after: TableDefinition | undefined; sql(ddl: Ddl): string[] };
}

export interface StatementStep {
  kind: 'statement';
  title: string;
  table: Name;
  sql(dialect: DialectName): string;
}

export interface BackfillStep {
  kind: 'backfill';
  title: string;
  table: Name;
  sql(chunk: string, dialect: DialectName): string;
}

export type Row = Record<string, Value>;

export interface ConversionStep {
  kind: 'conversion';
  title: string;
  table: Name;
  reads: readonly string[];
  where?: string;
  /** The table that gets the results as new rows. Without it, they replace values in the row that was read. */
  into?: Name;
  writes: readonly string[];
  convert(row: Row): Row[];
}

export function createTable(table: TableDefinition): Step {
  const change: SchemaStep['change'] = (before) => {
    if (before) throw new Error(`${table.name} exists already`);
    return { after: table, sql: (ddl) => ddl.createTable(table) };
  };
  return { kind: 'schema', title: `create ${table.name}`, table: table.name, change };
}

export function dropTable(table: Name): Step {
  const change: SchemaStep['change'] = () => ({ after: undefined, sql: () => [`drop table if exists ${table}`] });
  return { kind: 'schema', title: `drop ${table}`, table, change };
}

/** Existing rows get `value`, so a column that does not allow null needs one. */
export function addColumn(table: Name, column: string, type: `${ColumnType}?`): Step;
export function addColumn(table: Name, column: string, type: ColumnType, value: string | number): Step;
export function addColumn(
  table: Name,
  column: string,
  type: ColumnType | `${ColumnType}?`,
  value?: string | number,
): Step {
  return alter(
    `add column ${column} to ${table}`,
    table,
    ({ columns, defaults }) => ({
      columns: withNew(columns, column, type),
      ...(value !== undefined && { defaults: { ...defaults, [column]: value } }),
    }),
    (ddl, after) => ddl.addColumn(after, column),
  );
}

export function dropColumn(table: Name, column: string): Step {
  return alter(
    `drop column ${column} from ${table}`,
    table,
    ({ columns, defaults = {}, primaryKey, indexes = {}, checks = {} }) => {
      // The databases disagree on what becomes of an index or a check that loses a column.
      const uses = [primaryKey, ...Object.values(indexes), ...Object.values(checks).map((check) => check.split(/\W+/))];
      if (uses.flat().includes(column)) throw new Error(`a key, index or check of ${table} still uses ${column}`);
      return { columns: without(columns, column), ...(column in defaults && { defaults: without(defaults, column) }) };
    },
    () => [`alter table ${table} drop column ${column}`],
    column,
  );
}

export function addIndex(table: Name, index: string, columns: readonly string[]): Step {
  return alter(
    `add index ${index} to ${table}`,
    table,
    ({ indexes = {} }) => ({ indexes: withNew(indexes, index, columns) }),
    (ddl, after) => ddl.addIndex(after, index),
  );
}

export function dropIndex(table: Name, index: string): Step {
  return alter(
    `drop index ${index} from ${table}`,
    table,
    ({ indexes = {} }) => ({ indexes: without(indexes, index) }),
    (ddl, after) => ddl.dropIndex(after, index),
  );
}

/** Adds the check, or replaces the one of that name. */
export function setCheck(table: Name, check: string, condition: string): Step {
  return alter(
    `set check ${check} on ${table}`,
    table,
    ({ checks }) => ({ checks: { ...checks, [check]: condition } }),
    (ddl, after, before) => ddl.changeCheck(after, check, before.checks?.[check] !== undefined),
    condition,
  );
}

export function dropCheck(table: Name, check: string): Step {
  return alter(
    `drop check ${check} from ${table}`,
    table,
    ({ checks = {} }) => ({ checks: without(checks, check) }),
    (ddl, after) => ddl.changeCheck(after, check, true),
  );
}

/** One INSERT, UPDATE or DELETE on a table that is always small. A new database skips it, like all steps on rows. */
export function statement(table: Name, sql: string | StatementStep['sql']): Step {
  return { kind: 'statement', title: `change rows of ${table}`, table, sql: typeof sql === 'string' ? () => sql : sql };
}

/** An INSERT, UPDATE or DELETE that runs for one chunk of `table` at a time. `chunk` is the condition for its WHERE. */
export function backfill(table: Name, sql: BackfillStep['sql']): Step {
  return { kind: 'backfill', title: `backfill from ${table}`, table, sql };
}

/** `reads` are the columns that the code is given, beside the primary key. `where` is SQL that picks the rows. */
type Columns = Pick<ConversionStep, 'reads' | 'writes' | 'where'>;

/** For what SQL cannot do on all databases. `convert` returns every column of `writes`, or nothing to leave the row. */
export function convertRows<R extends Row>(table: Name, columns: Columns, convert: (row: R) => Row | undefined): Step {
  const results = (row: Row): Row[] => [convert(row as R) ?? []].flat();
  return { kind: 'conversion', title: `convert rows of ${table}`, table, ...columns, convert: results };
}

/** Like `convertRows`, but each row gives any number of new rows for another table. */
export function deriveRows<R extends Row>(
  table: Name,
  columns: Columns & { into: Name },
  derive: (row: R) => Row[],
): Step {
  const title = `fill ${columns.into} from ${table}`;
  return { kind: 'conversion', title, table, ...columns, convert: (row) => derive(row as R) };
}

function alter(
  title: string,
  table: Name,
  edit: (before: TableDefinition) => Partial<TableDefinition>,
  sql: (ddl: Ddl, after: TableDefinition, before: TableDefinition) => string[],
  uses = '',
): Step {
  const change: SchemaStep['change'] = (before) => {
    if (!before) throw new Error(`there is no table ${table}`);
    const after = { ...before, ...edit(before) };
    return { after, sql: (ddl) => sql(ddl, after, before) };
  };
  return { kind: 'schema', title, table, uses, change };
}

function withNew<T>(parts: Readonly<Record<string, T>>, name: string, part: T): Record<string, T> {
  if (name in parts) throw new Error(`${name} exists already`);
  return { ...parts, [name]: part };
}

function without<T>(parts: Readonly<Record<string, T>>, name: string): Record<string, T> {
  if (!(name in parts)) throw new Error(`there is no ${name} to drop`);
  return Object.fromEntries(Object.entries(parts).filter(([each]) => each !== name));
}
