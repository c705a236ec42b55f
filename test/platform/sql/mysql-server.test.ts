// What needs a server of its own: TLS, passwords, and stopping it.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { BusyError } from '../../../src/platform/errors.ts';
import { openDatabase } from '../../../src/platform/sql/open.ts';
import { type Server, startMysql } from '../../support/servers.ts';
import { describeWith } from '../../support/shared.ts';

describeWith(['mysql'], 'connecting to MySQL', () => {
  let folder: string;
  let server: Server;

  /** A self-signed certificate for this host name. */
  function certify(name: string) {
    const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.pem`)];
    const args = [
      'req',
      '-x509',
      '-newkey',
      'rsa:2048',
      '-nodes',
      '-subj',
      `/CN=${name}`,
      '-keyout',
      key,
      '-out',
      cert,
    ];
    execFileSync('openssl', args, { stdio: 'ignore' });
    return { key, cert };
  }

  async function open(query = '', login = 'root') {
    const url = `mysql://${login}@localhost:${server.port}/mysql?${query}`;
    const database = await openDatabase({ kind: 'mysql', url });
    onTestFinished(() => database.dialect.close());
    return database;
  }

  async function cipher(query?: string, login?: string) {
    const { dialect } = await open(query, login);
    return (await sql<{ Value: string }>`show status like 'Ssl_cipher'`.execute(dialect.reader)).rows[0].Value;
  }

  const failure = (text: RegExp) => ({ cause: { message: expect.stringMatching(text) } });

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'spillway-tls-'));
    const { key, cert } = certify('localhost');
    server = await startMysql([`--ssl-key=${key}`, `--ssl-cert=${cert}`, '--innodb-flush-log-at-trx-commit=2']);
  });
  afterAll(async () => {
    await server?.stop();
    rmSync(folder, { recursive: true });
  });

  it('encrypts when the URL says so', async () => {
    expect(await cipher()).toBe('');
    expect(await cipher('ssl-mode=REQUIRED')).toMatch(/AES|CHACHA/);
    expect(await cipher(`ssl-mode=VERIFY_IDENTITY&ssl-ca=${folder}/localhost.pem`)).toMatch(/AES|CHACHA/);
  });

  it('refuses a certificate from another authority', async () => {
    const query = `ssl-mode=VERIFY_CA&ssl-ca=${certify('stranger').cert}`;
    await expect(cipher(query)).rejects.toMatchObject(failure(/self.signed/));
  });

  it('checks the name on the certificate only under VERIFY_IDENTITY', async () => {
    const { writer } = (await open()).dialect;
    const present = async (key: string, cert: string) => {
      await sql`set global ssl_key = ${key}, global ssl_cert = ${cert}`.execute(writer);
      await sql`alter instance reload tls`.execute(writer);
    };
    const { key, cert } = certify('elsewhere');
    await present(key, cert);
    onTestFinished(() => present(join(folder, 'localhost.key'), join(folder, 'localhost.pem')));
    expect(await cipher(`ssl-mode=VERIFY_CA&ssl-ca=${cert}`)).toMatch(/AES|CHACHA/);
    await expect(cipher(`ssl-mode=VERIFY_IDENTITY&ssl-ca=${cert}`)).rejects.toMatchObject(failure(/does not match/));
  });

  it('logs in with a password that the server has not yet cached', async () => {
    const { writer } = (await open()).dialect;
    await sql`create user shop identified by ${'p@ss/%'}`.execute(writer);
    await sql`grant select on mysql.* to shop`.execute(writer);
    expect(await cipher('', `shop:${encodeURIComponent('p@ss/%')}`)).toBe('');
    await expect(cipher('', 'shop:wrong')).rejects.toMatchObject(failure(/Access denied/));
  });

  it('warns of commits that are not flushed', async () => {
    expect(await (await open()).dialect.warnings()).toEqual([expect.stringMatching(/flush_log_at_trx_commit is 2/)]);
  });

  it('gives up on a server that has stopped answering, and carries on once it is back', async () => {
    const database = await open();
    const ping = () => database.write(async (db) => (await sql`select 1 as up`.execute(db)).rows);
    await ping();
    process.kill(server.pid, 'SIGSTOP');
    // One has the open connection, and the other must make its own.
    const settled = await Promise.allSettled([ping(), ping()]);
    expect(settled).toEqual(Array(2).fill({ status: 'rejected', reason: expect.any(BusyError) }));
    await server.restart();
    expect(await ping()).toEqual([{ up: 1 }]);
  });
});
