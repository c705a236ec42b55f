import { MariadbLedger } from './mariadb.ts';
import { PostgresLedger } from './postgres.ts';

/** Database servers of the stage's own, and the drill's way into the primary. It goes around the proxies. */
export interface Ledger {
  /** For the engine, whose user is no superuser, so that grants and `read_only` bind it. */
  readonly url: string;
  /** The rows of each statement, all from one moment. `$1` stands for the sale's id. */
  snapshot(statements: string[], saleId?: string): Promise<unknown[][]>;
  query<Row>(statement: string, saleId?: string): Promise<Row[]>;
  close(): Promise<void>;
}

export const ledgers = { postgres: PostgresLedger.start, mariadb: MariadbLedger.start };
export type DatabaseName = keyof typeof ledgers;
