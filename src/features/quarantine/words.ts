// The log, the command line and the console explain a quarantine in the same words.

export const CAUSES = {
  history_lost: 'The database has lost commits, as after a failover or a restore. Orders and payments may be missing.',
  database_moved:
    'This database is a copy, and nothing can confirm that it is complete. It may be a restored backup, or a copy for testing.',
};

export const ADVICE =
  'Nothing is sold, expired, drawn or sent until an operator lifts the quarantine. Enter what is missing first: see "After a restore" in the runbook.';
