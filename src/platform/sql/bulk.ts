// Statements that write many rows at once, and check how many they changed.
import type { Db, Dialect, Rows } from './dialect.ts';
import type { ColumnType, RowOf, Table } from './table.ts';

interface Target {
  db: Db;
  dialect: Dialect;
}

/** A row was not in the state that the transaction expected. The transaction is rolled back. */
export class GuardError extends Error {
  override name = 'GuardError';
}

export function expectRows(table: Table, expected: number, actual: bigint | number | undefined): void {
  if (Number(actual) !== expected) throw new GuardError(`${table.name}: ${actual} rows changed, not ${expected}`);
}

export async function insertRows<T extends Table>(
  { db, dialect }: Target,
  table: T,
  rows: readonly RowOf<T>[],
): Promise<void> {
  if (rows.length === 0) return;
  const statement = dialect.insert(table.name, toRows(table, Object.keys(table.columns), rows));
  expectRows(table, rows.length, (await statement.execute(db)).numAffectedRows);
}

/** The `id` of a row and its new values. A field `old_x` is not stored: it is there for `where` to compare with `x`. */
export type RowUpdate<T extends Table> = { id: string } & Partial<RowOf<T>> & {
    [Name in keyof RowOf<T> & string as `old_${Name}`]?: RowOf<T>[Name];
  };

/** SQL over the stored row `t` and the given row `v`. */
export interface UpdateSql {
  /** A column that is not named here is set to the given value. */
  set?: Readonly<Record<string, string>>;
  where: string;
}

/** Updates the rows that meet `where`, and returns their number. All given rows must have the same fields. */
export async function updateMatchingRows<T extends Table>(
  { db, dialect }: Target,
  table: T,
  rows: readonly RowUpdate<T>[],
  { set, where }: UpdateSql,
): Promise<number> {
  if (rows[0] === undefined) return 0;
  const fields = Object.keys(rows[0]).filter((name) => name !== 'id');
  const copied = fields.filter((name) => name in table.columns).map((name) => [name, `v.${name}`]);
  const values = toRows(table, ['id', ...fields], rows);
  const statement = dialect.update(table.name, values, { ...Object.fromEntries(copied), ...set }, where);
  return Number((await statement.execute(db)).numAffectedRows);
}

/** Like `updateMatchingRows`, but throws a GuardError unless every row meets `where`. */
export async function updateRows<T extends Table>(
  target: Target,
  table: T,
  rows: readonly RowUpdate<T>[],
  sql: UpdateSql,
): Promise<void> {
  expectRows(table, rows.length, await updateMatchingRows(target, table, rows, sql));
}

/** Gives these fields of the rows the types of the table's columns. */
export function toRows({ columns }: Pick<Table, 'columns'>, fields: readonly string[], rows: readonly object[]): Rows {
  const typeOf = (field: string): ColumnType =>
    (columns[field] ?? columns[field.replace(/^old_/, '')])?.replace('?', '') as ColumnType;
  return {
    columns: Object.fromEntries(fields.map((field) => [field, typeOf(field)])),
    records: rows as Rows['records'],
  };
}
