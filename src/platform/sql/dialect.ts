import type { Kysely, RawBuilder } from 'kysely';
import { BusyError } from '../errors.ts';
import type { Risk } from '../risks.ts';
import type { ColumnType, TableName, Tables } from './table.ts';

export type Db = Kysely<Tables>;

export type DialectName = 'sqlite' | 'postgres' | 'mysql';

export type Value = string | number | null;

/** Rows for one bulk statement, whose text and parameter count do not grow with their number. */
export interface Rows {
  columns: Readonly<Record<string, ColumnType>>;
  /** A missing field is null, and one that is not a column is left out. */
  records: readonly Readonly<Record<string, Value | undefined>>[];
}

/** What is wrong with a server's settings. */
export interface ServerFindings {
  risks: Risk[];
  /** What an operator should change, though the ledger is safe without. */
  warnings: string[];
}

/** What a database has if it is reached over a network. */
export interface Remote {
  /** One connection outside the pools, so that it is free when they are full. */
  probe: Db;
  /** Breaks every open connection, without waiting for the server. Their statements fail with BusyError. */
  disconnect(): void;
}

/** What a database has if it is a file of this process. */
export interface LocalFile {
  bytes(): Promise<number>;
  /** Leaves no deleted byte in the file or its log. Writes wait meanwhile. False if a reader still needs the log. */
  rewrite(): Promise<boolean>;
  /** The names of the copies that migrations have left beside it. */
  copies(): Promise<string[]>;
}

/**
 * All that differs between databases. Its driver throws BusyError for whatever is the server's or the network's
 * trouble, DeniedError for a missing grant or table, and ConflictError for a lost race. It passes other errors on.
 */
export interface Dialect {
  name: DialectName;
  writer: Db;
  reader: Db;
  remote?: Remote;
  file?: LocalFile;
  poolSizes: { reader: number; writer: number };
  /** The writer can be sent statements ahead of their replies, and runs none of them after one has failed. */
  pipelines: boolean;
  /** Write transactions that can usefully run at once. */
  maxWriters: number;
  /**
   * The statements that open each kind of transaction. One of them may select `stale`, which is true on a read-only
   * server. A plain read needs a transaction only where a proxy could otherwise send it to a replica.
   */
  begin: { write: readonly string[]; snapshot: readonly string[]; read: readonly string[] };
  /** Runs the checks that would otherwise wait for the commit, where the database has such checks. */
  checkDeferred?: string;
  /** The server's clock in milliseconds, read when evaluated rather than when the transaction began. */
  now: RawBuilder<number>;
  forUpdate: RawBuilder<unknown>;
  /** Locks like `forUpdate`, but leaves out the rows that it would have to wait for. */
  forUpdateOrSkip: RawBuilder<unknown>;
  isIn(column: string, keys: readonly string[]): RawBuilder<boolean>;
  insert(table: string, rows: Rows): RawBuilder<unknown>;
  /** Updates table `t` from rows `v`, matched on the first column. `set` and `where` are SQL over the two. */
  update(table: string, rows: Rows, set: Readonly<Record<string, string>>, where: string): RawBuilder<unknown>;
  hasTable(db: Db, table: TableName): Promise<boolean>;
  openMigrator(): Migrator;
  checkServer?(db: Db): Promise<ServerFindings>;
  close(): Promise<void>;
}

/** A connection for migrations, on which a statement may take as long as it needs. */
export interface Migrator {
  /** Runs `work` in a transaction, under the migration lock. While another process has the lock, it runs nothing. */
  exclusively<T>(work: (db: Db) => Promise<T>): Promise<T | 'locked'>;
  /** Where a rollback does not undo DDL: whether the statement failed because its change has been made already. */
  isRepeatedDdl?(error: unknown): boolean;
  /** Where the database is a file: copies it, and returns the copy's path. */
  copy?(label: string): Promise<string>;
  close(): Promise<void>;
}

/** Another transaction won a race. Running the whole transaction again will see what it did. */
export class ConflictError extends Error {
  override name = 'ConflictError';
}

/** The server is read-only. It is a replica or a former primary, so it may lack commits. Nothing was written. */
export class ReadOnlyError extends BusyError {
  override name = 'ReadOnlyError';

  constructor() {
    super('the database server is read-only, so it is not the primary');
  }
}
