import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import mysql from 'mysql2/promise';
import type { Database } from './postgres.ts';
import { inCache, type Program, requireProgram } from './programs.ts';
import { type RunAs, type Server, supervise } from './supervise.ts';

const MYSQL_PREFIX = inCache('mysql-8.4');

export const mysqlProgram: Program = {
  name: 'mysqld',
  folders: [join(MYSQL_PREFIX, 'bin')],
  // The mysqld on PATH is often MariaDB's.
  skipPath: true,
  install: `micromamba create --prefix ${MYSQL_PREFIX} --override-channels --channel conda-forge mysql-server=8.4`,
};

export const mariadbProgram: Program = {
  name: 'mariadbd',
  folders: ['/usr/sbin'],
  install: 'sudo apt-get install mariadb-server',
};

/** Defaults as unhelpful as a shop's server might have, so that every test shows that the ledger sets its own. */
export const AWKWARD_DEFAULTS = [
  '--character-set-server=latin1',
  '--collation-server=latin1_swedish_ci',
  '--default-storage-engine=MyISAM',
  '--innodb-default-row-format=compact',
  '--sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES',
  '--default-time-zone=+08:00',
  '--transaction-isolation=READ-UNCOMMITTED',
  '--autocommit=0',
];

// Root has to be named, and cannot be dropped: no other user can reach a program in its home folder.
const AS_SELF = process.getuid?.() === 0 ? ['--user=root'] : [];
const run = promisify(execFile);

export async function startMysql(args: string[] = []): Promise<Server> {
  const program = requireProgram(mysqlProgram);
  const own = ['--innodb-redo-log-capacity=64M', '--performance-schema=off'];
  return start('mysql', program, [...own, '--mysqlx=off', ...args], (runAs) =>
    run(program, [...common(runAs.cwd), ...own, '--initialize-insecure'], runAs),
  );
}

export async function startMariadb(args: string[] = []): Promise<Server> {
  const program = requireProgram(mariadbProgram);
  const folders = [dirname(program), join(dirname(program), '../bin')];
  const installer = requireProgram({ ...mariadbProgram, name: 'mariadb-install-db', folders });
  const login = ['--auth-root-authentication-method=normal', '--skip-test-db'];
  return start('mariadb', program, args, (runAs) => run(installer, [...common(runAs.cwd), ...login], runAs));
}

function common(folder: string): string[] {
  return ['--no-defaults', ...AS_SELF, `--datadir=${join(folder, 'data')}`, `--tmpdir=${folder}`];
}

// Durability is left at its defaults: crash tests and the benchmark both depend on it.
function start(name: string, program: string, args: string[], init: (runAs: RunAs) => Promise<unknown>) {
  return supervise({
    name,
    async prepare(runAs) {
      await init(runAs);
    },
    command: ({ folder, port }) => ({
      program,
      args: [
        ...common(folder),
        '--bind-address=127.0.0.1',
        `--port=${port}`,
        `--socket=${join(folder, 'socket')}`,
        '--max-connections=300',
        ...args,
      ],
    }),
    isReady: (log) => log.includes('ready for connections'),
    url: (port) => `mysql://root@127.0.0.1:${port}/mysql`,
    stopSignal: 'SIGKILL',
  });
}

export async function createMysqlDatabase(serverUrl: string): Promise<Database> {
  const name = `spillway_${randomBytes(8).toString('hex')}`;
  await execute(serverUrl, `CREATE DATABASE ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return { url: url.href, drop: () => execute(serverUrl, `DROP DATABASE IF EXISTS ${name}`) };
}

async function execute(url: string, statement: string): Promise<void> {
  const connection = await mysql.createConnection(url);
  try {
    await connection.query(statement);
  } finally {
    await connection.end();
  }
}
