import type { ColumnType } from './table.ts';

export interface TableDefinition {
  name: `spillway_${string}`;
  /** A type that ends in `?` allows null. */
  columns: Readonly<Record<string, ColumnType | `${ColumnType}?`>>;
  /** What the rows that existed before a column was added hold in it. */
  defaults?: Readonly<Record<string, string | number>>;
  primaryKey: readonly string[];
  /** A column whose values are large and written often. */
  bulky?: string;
  /** MariaDB records when each row was written. The other databases ignore this. */
  versioned?: true;
  checks?: Readonly<Record<string, string>>;
  /** An index leaves out rows whose last column is null, where the database can. */
  indexes?: Readonly<Record<string, readonly string[]>>;
}
