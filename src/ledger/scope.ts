import type { Db, Dialect } from '../platform/sql/dialect.ts';

/** One sale, on one connection. */
export interface Scope {
  db: Db;
  dialect: Dialect;
  saleId: string;
}
