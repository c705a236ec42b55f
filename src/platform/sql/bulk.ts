import type { Scope } from '../../ledger/scope.ts';
import type { TableName } from '../../ledger/tables.ts';
import type { Rows } from './dialect.ts';

type Target = Pick<Scope, 'db' | 'dialect'>;

/** A guard found that a row was not as the transaction believed. The transaction is rolled back. */
export class GuardError extends Error {
  override name = 'GuardError';
}

export function expectRows(table: TableName, expected: number, actual: bigint | undefined): void {
  if (Number(actual) !== expected) throw new GuardError(`${table}: ${actual} rows changed, not ${expected}`);
}

export async function insertRows({ db, dialect }: Target, table: TableName, rows: Rows): Promise<void> {
  if (rows.values.length === 0) return;
  const { numAffectedRows } = await dialect.insert(table, rows).execute(db);
  expectRows(table, rows.values.length, numAffectedRows);
}

/** Every row must meet `where`. Columns in `copy` are set to the given row's value. */
export async function updateRows(
  { db, dialect }: Target,
  table: TableName,
  rows: Rows,
  change: { copy: readonly string[]; set?: Readonly<Record<string, string>>; where: string },
): Promise<void> {
  if (rows.values.length === 0) return;
  const set = { ...Object.fromEntries(change.copy.map((column) => [column, `v.${column}`])), ...change.set };
  const { numAffectedRows } = await dialect.update(table, rows, set, change.where).execute(db);
  expectRows(table, rows.values.length, numAffectedRows);
}
