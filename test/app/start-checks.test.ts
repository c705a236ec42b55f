// Settings are only read here. No engine is started with an address that is off loopback.
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { readConfig } from '../../src/app/config.ts';
import { describeStores } from '../../src/app/stores.ts';
import { SETTINGS, unknownVariables } from '../../src/app/variables.ts';
import { isLoopback } from '../../src/platform/addresses.ts';
import { RISK_NAMES } from '../../src/platform/risks.ts';
import { ADMIN_KEY, JWT_SECRET } from '../support/api.ts';
import { startEngine } from '../support/engine.ts';
import { ROOT, tempFolder } from '../support/program.ts';

const read = (env) => readConfig({ SPILLWAY_ADMIN_KEY: ADMIN_KEY, SPILLWAY_JWT_SECRET: JWT_SECRET, ...env });
const text = (path) => readFileSync(join(ROOT, path), 'utf8');
const jwks = (url) => ({ SPILLWAY_JWKS_URL: url, SPILLWAY_JWT_ISSUER: 'shop', SPILLWAY_JWT_AUDIENCE: 'sale' });
const kafka = (rest) => ({ SPILLWAY_REDIS_URL: 'redis://localhost', SPILLWAY_QUEUE_URL: `kafka://u:hunter2@${rest}` });

test.each([
  ['jwks_without_tls', jwks('http://shop.example/keys')],
  ['kafka_plain_password', kafka('localhost,broker.example?sasl=plain')],
  ['tls_unverified', { NODE_TLS_REJECT_UNAUTHORIZED: '0' }],
])('%s is refused until that very name is accepted, and is then a warning', (name, env) => {
  expect(() => read(env)).toThrow(new RegExp(`SPILLWAY_ACCEPT_RISKS=${name}$`));
  expect(() => read(env)).not.toThrow('hunter2');
  expect(() => read({ ...env, SPILLWAY_ACCEPT_RISKS: 'fsync' })).toThrow(`SPILLWAY_ACCEPT_RISKS=fsync,${name}`);
  expect(read({ ...env, SPILLWAY_ACCEPT_RISKS: name }).warnings).toEqual([expect.stringContaining(name)]);
});

test.each([
  jwks('https://shop.example/keys'),
  jwks('http://[::1]:3000/keys'),
  kafka('broker.example'),
  kafka('broker.example?sasl=plain&tls=true'),
  kafka('127.0.0.1?sasl=plain'),
])('%j is no risk', (env) => {
  expect(read(env).warnings).toEqual([]);
});

test('loopback is told from what only looks like it', () => {
  const local = ['localhost', 'LOCALHOST', '127.8.9.1', '[::1]', '::ffff:127.0.0.1'];
  const other = ['localhost.shop.example', '127.0.0.1.shop.example', '192.0.2.1', '0.0.0.0', ''];
  expect([...local, ...other].filter(isLoopback)).toEqual(local);
});

test('an unknown variable is named, without its value', () => {
  const env = { SPILLWAY_REDIS_ULR: 'hunter2', SPILLWAY_SERVICE_HOST: 'x', SPILLWAY_URL: 'x', SPILLWAY_EMPTY: '' };
  expect(read(env).warnings).toEqual([expect.stringMatching(/: SPILLWAY_REDIS_ULR, SPILLWAY_SERVICE_HOST\.$/)]);
});

test('the stores are described without their passwords', () => {
  const config = read({
    ...kafka('a.example,b.example?tls=true'),
    SPILLWAY_DATABASE_URL: 'postgres://shop:p@ss@db.example:5433/sales?password=a@b',
    SPILLWAY_REDIS_URL: 'redis+sentinel://:one@s.example/main?sentinelPassword=t@wo',
  });
  expect(describeStores(config)).toEqual({
    database: 'postgres://db.example:5433/sales',
    redis: 'redis+sentinel://s.example/main',
    queue: 'kafka://a.example,b.example',
  });
});

test('every variable that is read is known, and Compose passes on each that it does not fix', () => {
  const names = text('src/app/config.ts').match(/SPILLWAY_[A-Z_]+/g);
  expect(unknownVariables(Object.fromEntries(names.map((name) => [name, 'x'])))).toEqual([]);
  const { environment } = parse(text('deploy/compose.yaml'), { merge: true }).services.gateway;
  const fixed = SETTINGS.filter((name) => !environment[name]?.startsWith(`\${${name}:`));
  expect(fixed.join(' ').replaceAll('SPILLWAY_', '')).toBe(
    'HOST PORT DATABASE_URL DATA_DIR REDIS_URL TRUSTED_PROXIES ROLES',
  );
});

test('the docs describe every risk', () => {
  expect(RISK_NAMES.filter((name) => !text('docs/configuration.md').includes(`| \`${name}\` |`))).toEqual([]);
});

test("SQLite's files are their owner's alone, whether they are new or were left open to others", async () => {
  const folder = tempFolder();
  chmodSync(folder, 0o755);
  const files = () => readdirSync(folder).filter((name) => /^(spillway\.(db|lock)|admin-key)/.test(name));
  // The second start is the runbook's: one role, on a ledger that exists.
  for (const roles of [undefined, 'admin']) {
    const engine = await startEngine({
      SPILLWAY_DATA_DIR: folder,
      SPILLWAY_ADMIN_KEY: undefined,
      SPILLWAY_ROLES: roles,
    });
    onTestFinished(engine.stop);
    expect(files()).toEqual(expect.arrayContaining(['admin-key', 'spillway.db', 'spillway.db-wal']));
    expect(files().filter((name) => statSync(join(folder, name)).mode & 0o077)).toEqual([]);
    await engine.stop();
    for (const name of files()) chmodSync(join(folder, name), 0o644);
  }
});
