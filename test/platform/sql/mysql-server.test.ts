// What needs a server of its own: TLS, passwords, and stopping it.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { BusyError } from '../../../src/platform/errors.ts';
import { openDatabase } from '../../../src/platform/sql/open.ts';
import { certify } from '../../support/certificates.ts';
import { startEngine } from '../../support/engine.ts';
import { createMysqlDatabase } from '../../support/servers/mysql.ts';
import { type Server, startMariadb, startMysql } from '../../support/servers.ts';
import { describeWith } from '../../support/shared.ts';

describeWith(['mysql'], 'connecting to MySQL', () => {
  let folder: string;
  let server: Server;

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
    const { key, cert } = certify(folder, 'localhost');
    server = await startMysql([`--ssl-key=${key}`, `--ssl-cert=${cert}`, '--innodb-flush-log-at-trx-commit=2']);
  });
  afterAll(async () => {
    await server?.stop();
    rmSync(folder, { recursive: true });
  });

  it('encrypts unless the URL says not to', async () => {
    expect(await cipher()).toMatch(/AES|CHACHA/);
    expect(await cipher('ssl-mode=DISABLED')).toBe('');
    expect(await cipher('ssl-mode=REQUIRED')).toMatch(/AES|CHACHA/);
    expect(await cipher(`ssl-mode=VERIFY_IDENTITY&ssl-ca=${folder}/localhost.pem`)).toMatch(/AES|CHACHA/);
  });

  it('refuses a certificate from another authority', async () => {
    const query = `ssl-mode=VERIFY_CA&ssl-ca=${certify(folder, 'stranger').cert}`;
    await expect(cipher(query)).rejects.toMatchObject(failure(/self.signed/));
  });

  it('checks the name on the certificate only under VERIFY_IDENTITY', async () => {
    const { writer } = (await open()).dialect;
    const present = async (key: string, cert: string) => {
      await sql`set global ssl_key = ${key}, global ssl_cert = ${cert}`.execute(writer);
      await sql`alter instance reload tls`.execute(writer);
    };
    const { key, cert } = certify(folder, 'elsewhere');
    await present(key, cert);
    onTestFinished(() => present(join(folder, 'localhost.key'), join(folder, 'localhost.pem')));
    expect(await cipher(`ssl-mode=VERIFY_CA&ssl-ca=${cert}`)).toMatch(/AES|CHACHA/);
    await expect(cipher(`ssl-mode=VERIFY_IDENTITY&ssl-ca=${cert}`)).rejects.toMatchObject(failure(/does not match/));
  });

  it('logs in with a password that the server has not yet cached', async () => {
    const { writer } = (await open()).dialect;
    await sql`create user shop identified by ${'p@ss/%'}`.execute(writer);
    await sql`grant select on mysql.* to shop`.execute(writer);
    expect(await cipher('ssl-mode=DISABLED', `shop:${encodeURIComponent('p@ss/%')}`)).toBe('');
    await expect(cipher('', 'shop:wrong')).rejects.toMatchObject(failure(/Access denied/));
  });

  it('finds commits that are not flushed, and no other risk in the stock settings', async () => {
    const { risks } = await (await open()).checkServer();
    expect(risks).toMatchObject([{ name: 'innodb_flush_log_at_trx_commit' }]);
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

describeWith(['mariadb'], 'a MariaDB with unsafe settings and no TLS', () => {
  it('is refused with every risk at once, and is used once they are fixed or accepted', async () => {
    const unsafe = '--log-bin=log --binlog-format=statement --sysdate-is-now --innodb-doublewrite=0 --skip-ssl';
    const server = await startMariadb([...unsafe.split(' '), '--innodb-flush-log-at-trx-commit=0']);
    onTestFinished(server.stop);
    const { url } = await createMysqlDatabase(server.url);
    const start = (env = {}) => startEngine({ SPILLWAY_DATABASE_URL: url, ...env });
    await expect(start()).rejects.toThrow(
      /sync_binlog=1.*=innodb_flush_log_at_trx_commit,innodb_doublewrite,sync_binlog,binlog_format,sysdate_is_now$/,
    );
    await expect(start({ SPILLWAY_DATABASE_URL: `${server.url}?ssl-mode=REQUIRED` })).rejects.toThrow(
      /secure.*ssl-mode/,
    );

    const { dialect } = await openDatabase({ kind: 'mysql', url: server.url });
    const fix = sql`set global sync_binlog = 1, global binlog_format = 'ROW', global innodb_flush_log_at_trx_commit = 1`;
    await fix.execute(dialect.writer).finally(() => dialect.close());
    const { api, stop } = await start({ SPILLWAY_ACCEPT_RISKS: 'innodb_doublewrite,sysdate_is_now' });
    await api
      .createSale()
      .then((sale) => api.buyer().order(sale))
      .finally(stop);
  });
});
