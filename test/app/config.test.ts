import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { readConfig } from '../../src/app/config.ts';
import { QUICKNET } from '../../src/features/draw/chain.ts';
import { StartError } from '../../src/platform/errors.ts';
import { ROLES } from '../../src/platform/roles.ts';

type Env = Record<string, string | undefined>;

const SECRET = 'j'.repeat(32);
const ADMIN_KEY = 'a'.repeat(32);
const POSTGRES = 'postgres://shop:hunter2@db.example/spillway';
const JWKS = {
  SPILLWAY_JWKS_URL: 'https://shop.example/jwks.json',
  SPILLWAY_JWT_ISSUER: 'shop',
  SPILLWAY_JWT_AUDIENCE: 'spillway',
};

let folder: string;
let dataDir: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'spillway-config-'));
  dataDir = join(folder, 'data');
});
afterEach(() => rmSync(folder, { recursive: true }));

const read = (env: Env = {}) => readConfig({ SPILLWAY_DATA_DIR: dataDir, SPILLWAY_JWT_SECRET: SECRET, ...env });

function refusalOf(env: Env): string {
  try {
    read(env);
  } catch (error) {
    if (error instanceof StartError) return error.message;
    throw error;
  }
  return expect.unreachable('the settings were accepted');
}

test('the defaults are loopback, SQLite, no Redis and every role', () => {
  expect(readConfig({ SPILLWAY_JWT_SECRET: SECRET, SPILLWAY_ADMIN_KEY: ADMIN_KEY })).toEqual({
    host: '127.0.0.1',
    port: 8080,
    processes: 1,
    trustedProxies: [],
    database: { kind: 'sqlite', dataDir: resolve('spillway-data') },
    adminKey: ADMIN_KEY,
    identity: { secret: SECRET },
    roles: new Set(ROLES),
    logLevel: 'info',
    acceptedRisks: new Set(),
    beacon: { chain: QUICKNET, urls: ['https://api.drand.sh', 'https://drand.cloudflare.com'] },
    warnings: [],
  });
});

test('every setting is read', () => {
  const config = read({
    ...JWKS,
    SPILLWAY_HOST: '::1',
    SPILLWAY_PORT: '0',
    SPILLWAY_DATABASE_URL: POSTGRES,
    SPILLWAY_REDIS_URL: 'rediss://:hunter2@cache.example:6380/2',
    SPILLWAY_ADMIN_KEY: ADMIN_KEY,
    SPILLWAY_ROLES: 'gateway, worker',
    SPILLWAY_LOG_LEVEL: 'debug',
    SPILLWAY_ACCEPT_RISKS: ' fsync, sync_binlog,',
    SPILLWAY_PROCESSES: '128',
    SPILLWAY_BEACON_URL: 'https://relay.example/',
    SPILLWAY_TRUSTED_PROXIES: '192.0.2.0/24, ::1',
  });
  expect(config).toEqual({
    processes: 128,
    host: '::1',
    port: 0,
    trustedProxies: ['192.0.2.0/24', '::1'],
    database: { kind: 'postgres', url: POSTGRES },
    redisUrl: 'rediss://:hunter2@cache.example:6380/2',
    adminKey: ADMIN_KEY,
    identity: { secret: SECRET, jwksUrl: JWKS.SPILLWAY_JWKS_URL, issuer: 'shop', audience: 'spillway' },
    roles: new Set(['gateway', 'worker']),
    logLevel: 'debug',
    acceptedRisks: new Set(['fsync', 'sync_binlog']),
    beacon: { chain: QUICKNET, urls: ['https://relay.example'] },
    warnings: [],
  });
});

test('an empty value counts as unset', () => {
  const names = ['HOST', 'PORT', 'DATABASE_URL', 'REDIS_URL', 'QUEUE_URL', 'ADMIN_KEY', 'ROLES', 'JWT_ISSUER'];
  expect(read(Object.fromEntries(names.map((name) => [`SPILLWAY_${name}`, ''])))).toEqual(read());
});

test('roles that meet no buyer need no identity', () => {
  const shared = { SPILLWAY_DATABASE_URL: POSTGRES, SPILLWAY_ADMIN_KEY: ADMIN_KEY };
  expect(
    read({ ...shared, SPILLWAY_JWT_SECRET: '', SPILLWAY_ROLES: 'catalog,admin,worker,scheduler' }).identity,
  ).toBeUndefined();
});

test.each<[Env, RegExp]>([
  [{ SPILLWAY_HOST: 'localhost:8080' }, /SPILLWAY_HOST.*SPILLWAY_PORT/],
  [{ SPILLWAY_PORT: '65536' }, /SPILLWAY_PORT.*65535/],
  [{ SPILLWAY_PORT: '-1' }, /SPILLWAY_PORT/],
  [{ SPILLWAY_PORT: '0x50' }, /SPILLWAY_PORT/],
  [{ SPILLWAY_LOG_LEVEL: 'loud' }, /SPILLWAY_LOG_LEVEL.*debug/],
  [{ SPILLWAY_ROLES: 'gateway,cashier' }, /SPILLWAY_ROLES.*scheduler/],
  [{ SPILLWAY_ROLES: ',' }, /SPILLWAY_ROLES/],
  [{ SPILLWAY_DATABASE_URL: 'shop:hunter2@db.example' }, /SPILLWAY_DATABASE_URL.*postgres:\/\//],
  [{ SPILLWAY_DATABASE_URL: 'postgres://shop:hunter2#@db.example' }, /SPILLWAY_DATABASE_URL.*percent-encoded/],
  [{ SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2@db.example' }, /SPILLWAY_DATABASE_URL.*a database/],
  [{ SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2%@db.example/shop' }, /SPILLWAY_DATABASE_URL.*percent-encoded/],
  [
    { SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2@db.example/shop?ssl=true' },
    /SPILLWAY_DATABASE_URL.*unknown parameter.*ssl-mode/,
  ],
  [
    { SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2@db.example/shop?ssl-mode=on' },
    /SPILLWAY_DATABASE_URL.*VERIFY_IDENTITY/,
  ],
  [
    { SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2@db.example/shop?ssl-ca=ca.pem' },
    /SPILLWAY_DATABASE_URL.*needs ssl-mode/,
  ],
  [
    { SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2@db.example/shop?ssl-key=key.pem' },
    /SPILLWAY_DATABASE_URL.*needs an ssl-mode/,
  ],
  [
    { SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2@db.example/shop?ssl-mode=VERIFY_CA&ssl-ca=absent' },
    /SPILLWAY_DATABASE_URL.*ssl-ca.*ENOENT/,
  ],
  [
    { SPILLWAY_DATABASE_URL: 'mysql://shop:hunter2@127.0.0.1/shop?ssl-mode=VERIFY_IDENTITY' },
    /SPILLWAY_DATABASE_URL.*host name/,
  ],
  [{ SPILLWAY_DATABASE_URL: POSTGRES }, /SPILLWAY_ADMIN_KEY is required.*openssl/],
  [{ SPILLWAY_REDIS_URL: 'cache.example:6379' }, /SPILLWAY_REDIS_URL.*redis:\/\//],
  [{ SPILLWAY_REDIS_URL: 'redis://' }, /SPILLWAY_REDIS_URL.*host/],
  [{ SPILLWAY_REDIS_URL: 'redis://:hunter2@cache.example/sales' }, /SPILLWAY_REDIS_URL.*database number/],
  [{ SPILLWAY_REDIS_URL: 'redis+cluster://:hunter2@a.example:1,b.example:x' }, /SPILLWAY_REDIS_URL.*place 2/],
  [{ SPILLWAY_REDIS_URL: 'redis+sentinel://a.example:1' }, /SPILLWAY_REDIS_URL.*primary's name/],
  [{ SPILLWAY_QUEUE_URL: 'kafka://broker.example:9092' }, /SPILLWAY_QUEUE_URL needs SPILLWAY_REDIS_URL/],
  [{ SPILLWAY_PORT: 'tcp://192.0.2.1:8080' }, /Kubernetes.*enableServiceLinks/],
  [{ SPILLWAY_ROLES: 'gateway' }, /SPILLWAY_ROLES.*SQLite.*SPILLWAY_DATABASE_URL/],
  [{ SPILLWAY_ROLES: 'admin' }, /SPILLWAY_ROLES.*SQLite.*SPILLWAY_DATABASE_URL/],
  [{ SPILLWAY_ROLES: 'gateway', SPILLWAY_DATABSE_URL: POSTGRES }, /SPILLWAY_DATABSE_URL.*SPILLWAY_DATABASE_URL/],
  [{ SPILLWAY_DB_URL: POSTGRES }, /SPILLWAY_DB_URL holds.*SPILLWAY_DATABASE_URL/],
  [{ SPILLWAY_JWT_SECRET: '', SPILLWAY_JWT_SECERT: SECRET }, /SPILLWAY_JWT_SECERT.*Set SPILLWAY_JWT_SECRET/],
  [{ SPILLWAY_ACCEPT_RISKS: 'fsync,hunter2' }, /SPILLWAY_ACCEPT_RISKS.*place 2.*sync_binlog/],
  [{ SPILLWAY_DATABASE_URL: `${POSTGRES}?ssl-mode=VERIFY_IDENTITY` }, /unknown parameter.*sslmode/],
  [{ SPILLWAY_DATABASE_URL: `${POSTGRES}?sslmode=required` }, /sslmode.*verify-full/],
  [{ SPILLWAY_DATABASE_URL: `${POSTGRES}?sslmode=require&sslmode=disable` }, /twice/],
  [{ SPILLWAY_DATABASE_URL: `${POSTGRES}?sslmode=verify-ca` }, /sslrootcert/],
  [{ SPILLWAY_DATABASE_URL: `${POSTGRES}?sslrootcert=absent` }, /sslrootcert.*ENOENT/],
  [{ SPILLWAY_DATABASE_URL: `${POSTGRES}?sslcert=alone` }, /sslcert and sslkey/],
  [{ SPILLWAY_DATABASE_URL: `${POSTGRES}#?sslmode=require` }, /percent-encoded/],
  [{ SPILLWAY_REDIS_URL: 'redis://:hunter2@cache.example?ssl=true' }, /unknown parameter.*rediss:/],
  [{ SPILLWAY_REDIS_URL: 'redis://:hunter2%@cache.example' }, /SPILLWAY_REDIS_URL.*%25/],
  [{ SPILLWAY_PROCESSES: '2' }, /SPILLWAY_PROCESSES.*SQLite.*SPILLWAY_DATABASE_URL/],
  [{ SPILLWAY_PROCESSES: '0' }, /SPILLWAY_PROCESSES.*1 to 128/],
  [{ SPILLWAY_PROCESSES: '129' }, /SPILLWAY_PROCESSES.*1 to 128/],
  [{ SPILLWAY_PROCESSES: 'auto' }, /SPILLWAY_PROCESSES.*1 to 128/],
  [{ SPILLWAY_TRUSTED_PROXIES: '192.0.2.0/33' }, /SPILLWAY_TRUSTED_PROXIES.*CIDR/],
  [{ SPILLWAY_ADMIN_KEY: 'hunter2' }, /SPILLWAY_ADMIN_KEY.*32 characters/],
  [{ SPILLWAY_ADMIN_KEY: `${ADMIN_KEY}hunter2\n` }, /SPILLWAY_ADMIN_KEY.*line breaks/],
  [{ SPILLWAY_JWT_SECRET: 'hunter2'.padEnd(31, 'x') }, /SPILLWAY_JWT_SECRET.*32 characters/],
  [{ SPILLWAY_JWT_SECRET: `-----BEGIN PUBLIC KEY-----\n${SECRET}` }, /SPILLWAY_JWT_SECRET.*SPILLWAY_JWKS_URL/],
  [{ SPILLWAY_JWT_SECRET: undefined }, /SPILLWAY_JWT_SECRET.*SPILLWAY_JWKS_URL/],
  [
    { SPILLWAY_JWT_SECRET: undefined, SPILLWAY_ROLES: 'push', SPILLWAY_DATABASE_URL: POSTGRES },
    /SPILLWAY_JWT_SECRET.*SPILLWAY_JWKS_URL/,
  ],
  [{ ...JWKS, SPILLWAY_JWKS_URL: 'shop.example/jwks.json' }, /SPILLWAY_JWKS_URL.*https:\/\//],
  [{ ...JWKS, SPILLWAY_JWKS_URL: 'https://shop:hunter2@shop.example/' }, /SPILLWAY_JWKS_URL.*password/],
  [{ ...JWKS, SPILLWAY_JWT_ISSUER: '' }, /needs SPILLWAY_JWT_ISSUER/],
  [{ ...JWKS, SPILLWAY_JWKS_AUDIENCE: 'app' }, /needs SPILLWAY_JWKS_ISSUER/],
  [{ SPILLWAY_JWKS_ISSUER: 'provider' }, /SPILLWAY_JWKS_ISSUER is for a JWKS beside/],
])('%j is refused by name, with no secret shown and nothing written', (env, expected) => {
  const message = refusalOf(env);
  expect(message).toMatch(expected);
  expect(message).not.toContain('hunter2');
  expect(message).not.toContain(SECRET);
  expect(existsSync(dataDir)).toBe(false);
});

describe('the generated admin key', () => {
  test('is private, lasts across starts, and differs between folders', () => {
    const { adminKey } = read();
    expect(readFileSync(join(dataDir, 'admin-key'), 'utf8')).toBe(`${adminKey}\n`);
    expect(statSync(join(dataDir, 'admin-key')).mode & 0o777).toBe(0o600);
    expect(statSync(dataDir).mode & 0o777).toBe(0o700);
    expect(read().adminKey).toBe(adminKey);
    expect(read({ SPILLWAY_DATA_DIR: join(folder, 'other') }).adminKey).not.toBe(adminKey);
  });

  test('gives way to SPILLWAY_ADMIN_KEY', () => {
    read();
    expect(read({ SPILLWAY_ADMIN_KEY: ADMIN_KEY }).adminKey).toBe(ADMIN_KEY);
  });

  test('is refused once its file has been emptied', () => {
    mkdirSync(dataDir);
    writeFileSync(join(dataDir, 'admin-key'), '');
    expect(refusalOf({})).toMatch(/admin-key.*32 characters/);
  });

  test('needs a data folder that is a folder', () => {
    writeFileSync(dataDir, '');
    expect(refusalOf({})).toContain('SPILLWAY_DATA_DIR');
  });
});
