// How the running code describes a table. Keys, checks and indexes are in the migrations, and nowhere else.

/** `key` is at most 320 bytes and compared byte for byte; `text` is any length; `integer` has 64 bits. */
export type ColumnType = 'key' | 'text' | 'integer';

/** A type that ends in `?` allows null. */
export type Columns = Readonly<Record<string, ColumnType | `${ColumnType}?`>>;

export interface Table<C extends Columns = Columns> {
  name: `spillway_${string}`;
  columns: C;
}

export function table<const C extends Columns>(name: Table['name'], columns: C): Table<C> {
  return { name, columns };
}

interface ValueTypes {
  key: string;
  text: string;
  integer: number;
  'key?': string | null;
  'text?': string | null;
  'integer?': number | null;
}

export type RowOf<T extends Table> = { -readonly [Name in keyof T['columns']]: ValueTypes[T['columns'][Name]] };

/** Facts about the whole deployment, such as its id and the version of its schema. */
export const META = table('spillway_meta', { name: 'key', value: 'text' });

/** The row type of each table, for queries. The owner of a table adds it here with `declare module`. */
export interface Tables {
  spillway_meta: RowOf<typeof META>;
}

export type TableName = keyof Tables;
