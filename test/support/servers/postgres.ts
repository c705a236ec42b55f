import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { type Program, requireProgram, versionedFolders } from './programs.ts';
import { type Server, supervise } from './supervise.ts';

export const postgresProgram: Program = {
  name: 'postgres',
  folders: versionedFolders('/usr/lib/postgresql'),
  install: 'sudo apt-get install postgresql',
};

export interface Database {
  url: string;
  drop(): Promise<void>;
}

const USER = 'spillway';
// Keeps the log in English, and the developer's own PG* variables out.
const ENV = { PATH: process.env.PATH, LC_ALL: 'C' };
// Durability is left at its defaults: crash tests and the benchmark both depend on it.
const SETTINGS = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_connections=300'];

/** With `primary`, the server is a streaming standby of that one. */
export async function startPostgres(primary?: Pick<Server, 'port'>): Promise<Server> {
  const program = realpathSync(requireProgram(postgresProgram));
  return supervise({
    name: 'postgres',
    dropRoot: true,
    async prepare(runAs) {
      if (primary) {
        const from = ['-h', '127.0.0.1', '-p', String(primary.port), '-U', USER];
        const copy = [...from, '-D', 'data', '--write-recovery-conf', '--checkpoint=fast', '--no-sync'];
        await promisify(execFile)(join(dirname(program), 'pg_basebackup'), copy, { ...runAs, env: ENV });
        return;
      }
      // --no-sync spares only initdb's own flush of an empty cluster.
      const args = ['-D', 'data', '-U', USER, '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'];
      await promisify(execFile)(join(dirname(program), 'initdb'), args, { ...runAs, env: ENV });
    },
    command: ({ folder, port }) => ({
      program,
      args: ['-D', join(folder, 'data'), '-p', String(port), ...SETTINGS.flatMap((setting) => ['-c', setting])],
      env: ENV,
    }),
    isReady: (log) => /ready to accept (read.only )?connections/.test(log),
    url: (port) => `postgres://${USER}@127.0.0.1:${port}/postgres`,
    // Unlike SIGKILL, this lets it release its shared memory.
    stopSignal: 'SIGQUIT',
  });
}

export async function createPostgresDatabase(serverUrl: string): Promise<Database> {
  const name = `spillway_${randomBytes(8).toString('hex')}`;
  await execute(serverUrl, `CREATE DATABASE ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return { url: url.href, drop: () => execute(serverUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`) };
}

async function execute(url: string, statement: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    await client.query(statement);
  } finally {
    await client.end();
  }
}
