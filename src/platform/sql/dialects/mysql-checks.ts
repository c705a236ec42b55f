import { sql } from 'kysely';
import type { Risk } from '../../risks.ts';
import type { Db, ServerFindings } from '../dialect.ts';

const MIN_PACKET_BYTES = 16 * 1_024 * 1_024;
const VARIABLES = [
  'innodb_flush_log_at_trx_commit',
  'innodb_doublewrite',
  'log_bin',
  'sync_binlog',
  'binlog_format',
  'max_allowed_packet',
] as const;

type Variables = Partial<Record<(typeof VARIABLES)[number], string>>;

/** Reads the settings that only the server's owner can change. The rest are set for each connection. */
export async function checkMysql(db: Db): Promise<ServerFindings> {
  type Row = { Variable_name: string; Value: string };
  const { rows } = await sql<Row>`show variables where variable_name in (${sql.join(VARIABLES)})`.execute(db);
  const variables: Variables = Object.fromEntries(rows.map((row) => [row.Variable_name, row.Value]));
  const risks = risksOf(variables);

  // No variable shows this option. It stops the clock for the length of a statement.
  const probe = sql<{ stopped: number }>`select sleep(0.002) as slept, sysdate(6) = now(6) as stopped`;
  if ((await probe.execute(db)).rows[0]?.stopped === 1) {
    risks.push({
      name: 'sysdate_is_now',
      problem: 'The database runs with sysdate-is-now, so a command that waited for a lock is judged at a past time.',
      fix: 'Remove that option.',
    });
  }
  const smallPackets = Number(variables.max_allowed_packet) < MIN_PACKET_BYTES;
  return { risks, warnings: smallPackets ? ['max_allowed_packet is too small for large sales. Set it to 64M.'] : [] };
}

function risksOf(variables: Variables): Risk[] {
  const { innodb_flush_log_at_trx_commit: flush, innodb_doublewrite: doublewrite, sync_binlog: sync } = variables;
  const hasBinaryLog = variables.log_bin === 'ON';
  const risks: Risk[] = [];
  if (flush === '0' || flush === '2') {
    risks.push({
      name: 'innodb_flush_log_at_trx_commit',
      problem: `The database has innodb_flush_log_at_trx_commit=${flush}, so a crash can lose confirmed orders.`,
      fix: 'Set it to 1.',
    });
  }
  if (doublewrite === 'OFF' || doublewrite === 'DETECT_ONLY') {
    risks.push({
      name: 'innodb_doublewrite',
      problem: `The database has innodb_doublewrite=${doublewrite}, so a power cut can corrupt confirmed orders.`,
      fix: 'Set it to ON.',
    });
  }
  // Crash recovery rolls back every transaction that did not reach the binary log.
  if (hasBinaryLog && sync !== '1') {
    risks.push({
      name: 'sync_binlog',
      problem: `The database has a binary log and sync_binlog=${sync}, so a power cut can lose confirmed orders.`,
      fix: 'Set sync_binlog=1.',
    });
  }
  if (hasBinaryLog && variables.binlog_format === 'STATEMENT') {
    risks.push({
      name: 'binlog_format',
      problem: "The database has binlog_format=STATEMENT, which cannot log the ledger's transactions.",
      fix: 'Set it to ROW or MIXED.',
    });
  }
  return risks;
}
