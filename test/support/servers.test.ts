// @module-tag slow
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { startPostgres } from './servers.ts';
import { describeWith, freshDatabase } from './shared.ts';

async function query(url: string, statement: string): Promise<unknown[]> {
  const client = new pg.Client(url);
  await client.connect();
  return client
    .query(statement)
    .then((result) => result.rows)
    .finally(() => client.end());
}

function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

describeWith(['postgres'], 'the PostgreSQL that tests start', () => {
  it('keeps a commit through a kill and a restart', async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    await query(server.url, "CREATE TABLE kept AS SELECT current_setting('fsync') AS fsync");
    await server.kill();
    expect(await isListening(server.port)).toBe(false);
    await server.restart();
    expect(await query(server.url, 'SELECT * FROM kept')).toEqual([{ fsync: 'on' }]);
  });

  it('hands out a database that can be dropped', async () => {
    const database = await freshDatabase('postgres');
    await query(database.url, 'CREATE TABLE mine (id integer)');
    await database.drop();
    await expect(query(database.url, 'SELECT 1')).rejects.toThrow('does not exist');
  });
});

describeWith(['redis'], 'the Redis that tests start', () => {
  it('goes, with its folder, when the process that started it is killed', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'spillway-owner-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const script = `
      const { startRedis } = await import(${JSON.stringify(new URL('./servers.ts', import.meta.url))});
      process.stdout.write(String((await startRedis()).port));
      setTimeout(() => {}, 60_000);`;
    const owner = spawn(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script], {
      env: { ...process.env, TMPDIR: folder },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const port = Number(await once(owner.stdout, 'data'));
    const serverFolders = () => readdirSync(folder).filter((name) => name.startsWith('spillway-redis-'));
    expect(await isListening(port)).toBe(true);
    expect(serverFolders()).toHaveLength(1);

    owner.kill('SIGKILL');
    await expect.poll(() => isListening(port)).toBe(false);
    await expect.poll(serverFolders).toEqual([]);
  });
});
