import mysql from 'mysql2/promise';
import { startMariadb } from './mysql.ts';
import type { Server } from './supervise.ts';

const DURABLE_LOG = ['--log-bin=binlog', '--sync-binlog=1', '--binlog-format=row', '--log-slave-updates'];

/** Runs statements on one connection, and returns the first value that the last one gives. */
export async function runOn({ url }: { url: string }, ...statements: string[]) {
  const connection = await mysql.createConnection({ uri: url, rowsAsArray: true });
  try {
    let rows: unknown;
    for (const statement of statements) [rows] = await connection.query(statement);
    return (rows as unknown[][])[0]?.[0];
  } finally {
    await connection.end();
  }
}

const follow = (replica: Server, primary: Server) =>
  runOn(
    replica,
    'set global read_only = 1',
    'set global gtid_slave_pos = @@gtid_binlog_pos',
    `change master to master_host = '127.0.0.1', master_port = ${primary.port}, master_user = 'root',
      master_use_gtid = slave_pos`,
    'start slave',
  );

/** A MariaDB primary, and a read-only replica that follows it. */
export async function startMariadbPair() {
  const [primary, replica] = await Promise.all([1, 2].map((id) => startMariadb([...DURABLE_LOG, `--server-id=${id}`])));
  const pair = {
    primary,
    replica,
    async catchUp() {
      const position = await runOn(pair.primary, 'select @@gtid_binlog_pos');
      const waited = await runOn(pair.replica, `select master_gtid_wait('${position}', 30)`);
      if (Number(waited) !== 0) throw new Error('The replica did not catch up.');
    },
    /** Promotes the replica without losing a commit. The old primary stays up, read-only, and follows nobody. */
    async switchOver() {
      await runOn(pair.primary, 'set global read_only = 1');
      await pair.catchUp();
      await runOn(pair.replica, 'stop slave', 'reset slave all', 'set global read_only = 0');
      [pair.primary, pair.replica] = [pair.replica, pair.primary];
    },
    /** Makes the replica follow the primary, as is needed again after a switchover. */
    follow: () => follow(pair.replica, pair.primary),
    stop: () => Promise.all([primary.stop(), replica.stop()]),
  };
  await pair.follow();
  return pair;
}
