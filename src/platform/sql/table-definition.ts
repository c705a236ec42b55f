/** `key` is at most 320 bytes and compared byte for byte; `text` is any length; `integer` has 64 bits. */
export type ColumnType = 'key' | 'text' | 'integer';

export interface TableDefinition {
  name: `spillway_${string}`;
  /** A type that ends in `?` allows null. */
  columns: Readonly<Record<string, ColumnType | `${ColumnType}?`>>;
  primaryKey: readonly string[];
  /** A column whose values are large and written often. */
  bulky?: string;
  checks?: Readonly<Record<string, string>>;
  /** An index leaves out rows whose last column is null, where the database can. */
  indexes?: Readonly<Record<string, readonly string[]>>;
}
