// The server's defaults are the shop's own business, so each connection sets all that the ledger relies on.
import { StartError } from '../../errors.ts';
import { TIMEOUTS } from '../timeouts.ts';

export type Purpose = 'write' | 'read' | 'migrate';

/** Older ones parse CHECK and ignore it (MySQL before 8.0.16), or lack a JSON_TABLE that can be relied on. */
const OLDEST = { MySQL: '8.0.21', MariaDB: '10.11.0' } as const;
const IDLE_TRANSACTION_SECONDS = TIMEOUTS.idleTransactionMs / 1_000;
/** Well above the time for which the pool keeps an unused connection. */
const IDLE_CONNECTION_SECONDS = 600;

/** The longest wait for a lock that both servers accept is a year. */
const MIGRATION_LOCK_WAIT_SECONDS = 365 * 86_400;

/** 0 means no limit. */
export const STATEMENT_MS: Readonly<Record<Purpose, number>> = {
  write: TIMEOUTS.statementMs,
  read: TIMEOUTS.readMs,
  migrate: 0,
};

// MySQL cannot limit idle transactions, only idle connections. So that limit is short while a write is open.
export const LIMIT_IDLING = `set session wait_timeout = ${IDLE_TRANSACTION_SECONDS}`;
export const ALLOW_IDLING = `set session wait_timeout = ${IDLE_CONNECTION_SECONDS}`;

/** The statements that prepare a connection to a server that calls itself `version`. */
export function sessionSql(version: string, purpose: Purpose): string[] {
  const product = version.includes('MariaDB') ? 'MariaDB' : 'MySQL';
  const number = /^[\d.]*/.exec(version)?.[0] ?? '';
  if (number.localeCompare(OLDEST[product], 'en', { numeric: true }) < 0) {
    throw new StartError(
      `The server at SPILLWAY_DATABASE_URL is ${product} ${number}, which is too old to guard the stock. Use ${OLDEST[product]} or later.`,
    );
  }
  const migrating = purpose === 'migrate';
  const lockWaitSeconds = migrating ? MIGRATION_LOCK_WAIT_SECONDS : TIMEOUTS.lockWaitMs / 1_000;
  const settings = [
    // Replaces the server's modes, NO_BACKSLASH_ESCAPES and EMPTY_STRING_IS_NULL among them.
    "sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
    // In a zone with summer time, one hour of each year has no single timestamp.
    "time_zone = '+00:00'",
    'autocommit = 1',
    "completion_type = 'NO_CHAIN'",
    `wait_timeout = ${migrating ? TIMEOUTS.idleMigrationMs / 1_000 : IDLE_CONNECTION_SECONDS}`,
    `innodb_lock_wait_timeout = ${lockWaitSeconds}`,
    `lock_wait_timeout = ${lockWaitSeconds}`,
    // A process can also stop halfway through sending a statement, or through reading its rows.
    ...(purpose === 'write' ? ['read', 'write'].map((way) => `net_${way}_timeout = ${IDLE_TRANSACTION_SECONDS}`) : []),
    ...(product === 'MySQL'
      ? [`max_execution_time = ${STATEMENT_MS[purpose]}`]
      : [
          `max_statement_time = ${STATEMENT_MS[purpose] / 1_000}`,
          'check_constraint_checks = 1',
          // A long list of keys would be turned into a join, which may scan the table.
          'in_predicate_conversion_threshold = 0',
        ]),
  ];
  return [
    'set names utf8mb4 collate utf8mb4_bin',
    `set session ${settings.join(', ')}`,
    // Under REPEATABLE READ, two writers that lock a missing row and then insert it deadlock.
    `set session transaction isolation level ${purpose === 'read' ? 'repeatable read' : 'read committed'}`,
  ];
}
