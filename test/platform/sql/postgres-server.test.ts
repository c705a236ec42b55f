// @module-tag slow
// What needs a server of its own: TLS, and settings that are unsafe.
import { chmodSync, chownSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { sql } from 'kysely';
import pg from 'pg';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { parsePostgresUrl } from '../../../src/platform/sql/dialects/postgres-url.ts';
import { openDatabase } from '../../../src/platform/sql/open.ts';
import { bodyOf, eventually, expectProblem } from '../../support/api.ts';
import { certify } from '../../support/certificates.ts';
import { startEngine } from '../../support/engine.ts';
import { type Server, startPostgres } from '../../support/servers.ts';
import { describeWith } from '../../support/shared.ts';

describeWith(['postgres'], "PostgreSQL's own settings", () => {
  let server: Server;
  let owner: pg.Client;
  let own: string;
  let stranger: string;

  const show = async (name) => (await owner.query(`show ${name}`)).rows[0][name];
  async function configure(settings) {
    for (const [name, value] of Object.entries(settings)) await owner.query(`alter system set ${name} = '${value}'`);
    await owner.query('select pg_reload_conf()');
    for (const [name, value] of Object.entries(settings))
      await eventually(async () => expect(await show(name)).toBe(value));
  }
  const urlOf = (rest, host = 'localhost') => `postgres://spillway@${host}:${server.port}/${rest}`;
  async function start(url, risks?) {
    const engine = await startEngine({ SPILLWAY_DATABASE_URL: url, SPILLWAY_ACCEPT_RISKS: risks });
    onTestFinished(engine.stop);
    return engine;
  }
  async function isEncrypted(query, host?) {
    const { dialect } = await openDatabase({ kind: 'postgres', url: urlOf(`postgres?${query}`, host) });
    const asking = sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`.execute(dialect.reader);
    return (await asking.finally(() => dialect.close())).rows[0].ssl;
  }

  beforeAll(async () => {
    server = await startPostgres();
    owner = new pg.Client(server.url);
    await owner.connect();
    const folder = await show('data_directory');
    const { key, cert } = certify(folder, 'localhost');
    const { uid, gid } = statSync(folder);
    chownSync(key, uid, gid);
    chmodSync(key, 0o600);
    [own, stranger] = [cert, certify(folder, 'stranger').cert];
    await configure({ ssl_key_file: key, ssl_cert_file: cert });
  });
  afterAll(async () => {
    await owner?.end();
    await server?.stop();
  });

  it('goes without TLS only where the URL allows it', async () => {
    await configure({ ssl: 'off' });
    expect(await isEncrypted('')).toBe(false);
    expect(await isEncrypted('sslmode=prefer')).toBe(false);
    await expect(start(urlOf('postgres?sslmode=require'))).rejects.toThrow(/does not support SSL.*sslmode/);
    await expect(start(urlOf(`postgres?sslrootcert=${own}`))).rejects.toThrow(/does not support SSL/);
  });

  it("gives each sslmode libpq's meaning", async () => {
    await configure({ ssl: 'on' });
    expect(await isEncrypted('')).toBe(true);
    expect(await isEncrypted('sslmode=disable')).toBe(false);
    expect(await isEncrypted('sslmode=require&connect_timeout=10')).toBe(true);
    expect(await isEncrypted(`sslmode=verify-ca&sslrootcert=${own}`, '127.0.0.1')).toBe(true);
    expect(await isEncrypted(`sslmode=verify-full&sslrootcert=${own}`)).toBe(true);
    for (const url of [
      urlOf('postgres?sslmode=verify-full'),
      urlOf(`postgres?sslmode=require&sslrootcert=${stranger}`),
      urlOf(`postgres?sslmode=verify-full&sslrootcert=${own}`, '127.0.0.1'),
    ]) {
      await expect(start(url)).rejects.toThrow(/certificate.*sslrootcert/);
    }
  });

  it("takes a hosted server's URL, and gives no unbound login where binding is required", async () => {
    await owner.query("create role bound login password 'secret'; create role plain login password 'secret'");
    const rules = await show('hba_file');
    const methods = 'host all bound 127.0.0.1/32 scram-sha-256\nhost all plain 127.0.0.1/32 password\n';
    writeFileSync(rules, methods + readFileSync(rules, 'utf8'));
    await configure({ ssl: 'on', application_name: 'reloaded' });
    const logIn = (user, query) => isEncrypted(`user=${user}&password=secret&${query}`, '127.0.0.1');
    const unbound = { cause: { message: expect.stringMatching(/channel_binding=require needs/) } };

    expect(await logIn('bound', 'sslmode=require&channel_binding=require&target_session_attrs=read-write')).toBe(true);
    expect(await logIn('bound', 'sslmode=disable&channel_binding=prefer')).toBe(false);
    expect(await logIn('plain', 'channel_binding=prefer')).toBe(true);
    await expect(logIn('bound', 'sslmode=disable&channel_binding=require')).rejects.toMatchObject(unbound);
    for (const user of ['plain', 'spillway'])
      await expect(logIn(user, 'channel_binding=require')).rejects.toMatchObject(unbound);
    expect(() => parsePostgresUrl(urlOf('db?target_session_attrs=standby'))).toThrow(/must lead to the primary/);
    expect(() => parsePostgresUrl(urlOf('db?channel_binding=yes'))).toThrow(/disable, prefer, require/);
  });

  it('follows PGSSLMODE where the URL is silent, and uses no TLS on a Unix socket', () => {
    const env = { PGSSLMODE: 'verify-full' };
    const strict = { tlsIsOptional: false, options: { ssl: { rejectUnauthorized: true }, password: 'p@ss' } };
    expect(parsePostgresUrl('postgres://u:p%40ss@localhost/db', env)).toMatchObject(strict);
    expect(parsePostgresUrl('postgres:///db?host=/run/db', env).options).toMatchObject({ host: '/run/db', ssl: false });
  });

  it('refuses commits that are not durable, until each risk is accepted', async () => {
    await configure({ fsync: 'off', full_page_writes: 'off' });
    onTestFinished(() => configure({ fsync: 'on', full_page_writes: 'on' }));
    await expect(start(server.url)).rejects.toThrow(/Set fsync=on.*SPILLWAY_ACCEPT_RISKS=fsync,full_page_writes$/);
    await expect(start(server.url, 'fsync')).rejects.toThrow(/^PostgreSQL has full_page_writes=off/);
    expect((await owner.query("select to_regclass('spillway_meta') as found")).rows).toEqual([{ found: null }]);
    await start(server.url, 'fsync,full_page_writes');
  });

  it('writes nothing while a running server has a risk that is not accepted', async () => {
    await owner.query('create database running');
    const { api } = await start(urlOf('running'), 'full_page_writes');
    const sale = await api.createSale();
    onTestFinished(() => configure({ fsync: 'on', full_page_writes: 'on' }));
    await configure({ fsync: 'off', full_page_writes: 'off' });
    await eventually(async () => expect(bodyOf(await api.get('/readyz?role=admin')).database).toBe('no writes'));
    expectProblem(await api.buyer().buy(sale), 503, 'busy');
    expect(await api.orders(sale)).toEqual([]);

    await configure({ fsync: 'on' });
    await eventually(async () => bodyOf(await api.get('/readyz')));
    await api.buyer().order(sale);
  });

  it('refuses an encoding that cannot hold every id, and sells on one that can', async () => {
    for (const name of ['latin1', 'sql_ascii'])
      await owner.query(`create database ${name} encoding '${name}' template template0`);
    await expect(start(urlOf('latin1'))).rejects.toThrow(/LATIN1.*UTF8.*=server_encoding$/);
    const { api } = await start(urlOf('sql_ascii'));
    const sale = await api.createSale({ title: '新年' });
    await api.buyer('张伟').order(sale);
    expect(await api.orders(sale)).toMatchObject([{ buyerId: '张伟' }]);
    await api.cleanAudit(sale);
  });
});
