/** How long the database may take. The server enforces those that protect other processes from a stopped one. */
export const TIMEOUTS = {
  connectMs: 5_000,
  /** A process that stops while it holds a sale's lock loses it after this long. */
  idleTransactionMs: 5_000,
  /** Longer than the above, so that those who wait outlast a stopped holder. */
  lockWaitMs: 7_000,
  /** For each statement of a write, and for a whole plain read. */
  statementMs: 10_000,
  /** Beginning a transaction takes no work. A connection that leaves it unanswered for this long is dead. */
  beginMs: 4_000,
  /** For each statement in a snapshot: an audit recounts a whole sale in one. */
  readMs: 60_000,
  /** A migration's statements have no limit. But a migrator that stops between two of them loses its lock. */
  idleMigrationMs: 60_000,
  /** An instance that has been silent for this long is taken to be dead. */
  silentInstanceMs: 15_000,
} as const;
