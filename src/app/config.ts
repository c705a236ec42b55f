import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import { join, resolve } from 'node:path';
import type { IdentityConfig } from '../http/identity/identity.ts';
import { isLoopback, parseRange } from '../platform/addresses.ts';
import { StartError } from '../platform/errors.ts';
import { parseRedisUrl } from '../platform/redis/url.ts';
import { type AcceptedRisks, checkRisks, parseAcceptedRisks, type Risk } from '../platform/risks.ts';
import { ROLES, type Role } from '../platform/roles.ts';
import { parseMysqlUrl } from '../platform/sql/dialects/mysql-url.ts';
import { parsePostgresUrl } from '../platform/sql/dialects/postgres-url.ts';
import type { DatabaseConfig } from '../platform/sql/open.ts';
import { kafkaRisks, parseKafkaUrl } from '../queue/brokers/kafka/url.ts';
import { type BeaconConfig, readBeacon } from './beacon-config.ts';
import { checkAdminKey, checkSecretLength, loadOrCreateAdminKey, SECRET_ADVICE } from './secrets.ts';
import { type Env, unknownVariables, withoutEmpty } from './variables.ts';

export interface Config {
  host: string;
  /** 0 lets the system pick a free port. */
  port: number;
  database: DatabaseConfig;
  redisUrl?: string;
  queueUrl?: string;
  adminKey: string;
  identity?: IdentityConfig;
  roles: ReadonlySet<Role>;
  /** How many share the port. */
  processes: number;
  trustedProxies: readonly string[];
  beacon: BeaconConfig;
  logLevel: string;
  /** Where traces go. */
  otlpUrl?: string;
  acceptedRisks: AcceptedRisks;
  /** What the log should say about the settings. */
  warnings: readonly string[];
}

/** Each opens connections of its own to SQL and Redis, so a slip of the finger must not start thousands. */
const MAX_PROCESSES = 128;

const LOG_LEVELS: readonly string[] = ['fatal', 'error', 'warn', 'info', 'debug', 'trace', 'silent'];

/**
 * Reads and checks the settings. No message repeats a value: secrets get pasted into the wrong variable, and
 * start-up errors end up in logs.
 */
export function readConfig(given: Env): Config {
  const env = withoutEmpty(given);
  const unknown = unknownVariables(env);
  const notes = unknown.length > 0 ? [`These variables are not settings, and are ignored: ${unknown.join(', ')}.`] : [];
  try {
    return readSettings(env, notes);
  } catch (error) {
    // A setting that seems to be missing is often one of them, misspelt.
    if (error instanceof StartError) error.message = [...notes, error.message].join(' ');
    throw error;
  }
}

function readSettings(env: Env, notes: readonly string[]): Config {
  const roles = readRoles(env);
  const database = readDatabase(env);
  if (database.kind === 'sqlite') checkSqliteIsMeant(database.dataDir, roles);
  const acceptedRisks = parseAcceptedRisks(env.SPILLWAY_ACCEPT_RISKS);
  return {
    host: readHost(env),
    port: readPort(env),
    database,
    redisUrl: readRedisUrl(env),
    queueUrl: readQueueUrl(env),
    identity: readIdentity(env, roles),
    roles,
    processes: readProcesses(env, database),
    trustedProxies: readTrustedProxies(env),
    beacon: readBeacon(env),
    otlpUrl: readOtlpUrl(env),
    logLevel: readLogLevel(env),
    acceptedRisks,
    warnings: [...notes, ...checkRisks(risksOf(env), acceptedRisks)],
    // Last, because it may write a file, and a refused start should leave nothing behind.
    adminKey: readAdminKey(env, database),
  };
}

/** For commands that need the database and nothing else. */
export function readDatabaseConfig(given: Env): DatabaseConfig {
  return readDatabase(withoutEmpty(given));
}

function refuse(message: string): never {
  throw new StartError(message);
}

function readHost(env: Env): string {
  const host = env.SPILLWAY_HOST ?? '127.0.0.1';
  if (isIP(host) || /^[\w.-]+$/.test(host)) return host;
  return refuse('SPILLWAY_HOST must be a bare address or host name, such as 127.0.0.1. The port is SPILLWAY_PORT.');
}

function readPort(env: Env): number {
  const port = env.SPILLWAY_PORT ?? '8080';
  if (/^\d+$/.test(port) && Number(port) <= 65_535) return Number(port);
  if (port.startsWith('tcp://')) {
    refuse('Kubernetes has set SPILLWAY_PORT for a Service named spillway. Give the pod enableServiceLinks: false.');
  }
  return refuse('SPILLWAY_PORT must be a whole number from 1 to 65535, or 0 for any free port.');
}

function readProcesses(env: Env, database: DatabaseConfig): number {
  const text = env.SPILLWAY_PROCESSES ?? '1';
  const count = Number(text);
  if (!/^[1-9]\d*$/.test(text) || count > MAX_PROCESSES) {
    refuse(`SPILLWAY_PROCESSES must be a whole number from 1 to ${MAX_PROCESSES}. One for each core is enough.`);
  }
  if (count === 1 || database.kind !== 'sqlite') return count;
  return refuse(
    'SPILLWAY_PROCESSES above 1 cannot share SQLite. Set SPILLWAY_DATABASE_URL to PostgreSQL or MySQL, or unset SPILLWAY_PROCESSES.',
  );
}

function readLogLevel(env: Env): string {
  const level = env.SPILLWAY_LOG_LEVEL ?? 'info';
  return LOG_LEVELS.includes(level) ? level : refuse(`SPILLWAY_LOG_LEVEL must be one of ${LOG_LEVELS.join(', ')}.`);
}

function readTrustedProxies(env: Env): string[] {
  const ranges = env.SPILLWAY_TRUSTED_PROXIES?.split(/[\s,]+/).filter(Boolean) ?? [];
  if (ranges.every(parseRange)) return ranges;
  return refuse(
    'SPILLWAY_TRUSTED_PROXIES must be a comma-separated list of addresses or CIDR ranges, such as 10.0.0.0/8.',
  );
}

function readRoles(env: Env): ReadonlySet<Role> {
  const roles = (env.SPILLWAY_ROLES?.split(',') ?? ROLES).map(
    (name) =>
      ROLES.find((role) => role === name.trim()) ??
      refuse(`SPILLWAY_ROLES must be a comma-separated list of ${ROLES.join(', ')}. Unset it to run them all.`),
  );
  return new Set(roles);
}

function parseUrl(setting: string, value: string, schemes: readonly string[], example: string): URL {
  const url = URL.parse(value);
  if (url && schemes.some((scheme) => value.startsWith(`${scheme}://`))) return url;
  return refuse(`${setting} must be a URL such as ${example}, with special characters percent-encoded.`);
}

function readDatabase(env: Env): DatabaseConfig {
  const url = env.SPILLWAY_DATABASE_URL;
  if (!url) {
    // Each instance would otherwise sell the whole stock from an SQLite file of its own.
    const misspelt = unknownVariables(env).find((name) =>
      /^(postgres|postgresql|mysql|mariadb):\/\//.test(env[name] ?? ''),
    );
    if (misspelt)
      refuse(`${misspelt} holds a database's URL. Rename it to SPILLWAY_DATABASE_URL, or unset it to use SQLite.`);
    return { kind: 'sqlite', dataDir: resolve(env.SPILLWAY_DATA_DIR ?? 'spillway-data') };
  }
  const example = 'postgres://user:password@host:5432/spillway or mysql://user:password@host:3306/spillway';
  const { protocol } = parseUrl('SPILLWAY_DATABASE_URL', url, ['postgres', 'postgresql', 'mysql', 'mariadb'], example);
  const kind = protocol.startsWith('postgres') ? 'postgres' : 'mysql';
  if (kind === 'postgres') parsePostgresUrl(url);
  else parseMysqlUrl(url);
  return { kind, url };
}

/** A process that cannot both create a sale and sell it is part of something larger. No other can share its SQLite. */
function checkSqliteIsMeant(dataDir: string, roles: ReadonlySet<Role>): void {
  if ((roles.has('admin') && roles.has('gateway')) || existsSync(join(dataDir, 'spillway.db'))) return;
  refuse(
    'SPILLWAY_ROLES leaves roles to other processes, which cannot share a new SQLite ledger. Set SPILLWAY_DATABASE_URL, or unset SPILLWAY_ROLES.',
  );
}

/** The risks that the variables alone show. The stores are asked for theirs when they are opened. */
function risksOf(env: Env): Risk[] {
  const queueUrl = env.SPILLWAY_QUEUE_URL;
  const risks = queueUrl?.startsWith('kafka:') ? kafkaRisks(parseKafkaUrl(queueUrl)) : [];
  const jwks = URL.parse(env.SPILLWAY_JWKS_URL ?? '');
  if (jwks?.protocol === 'http:' && !isLoopback(jwks.hostname)) {
    risks.push({
      name: 'jwks_without_tls',
      problem: 'SPILLWAY_JWKS_URL has no TLS, so whoever can alter the keys on their way can log in as any buyer.',
      fix: 'Use https://.',
    });
  }
  if (env.NODE_TLS_REJECT_UNAUTHORIZED === '0') {
    risks.push({
      name: 'tls_unverified',
      problem: 'NODE_TLS_REJECT_UNAUTHORIZED=0 lets anyone pose as Redis, a broker or the JWKS.',
      fix: 'Unset it, and name your own authority in NODE_EXTRA_CA_CERTS.',
    });
  }
  return risks;
}

function readRedisUrl(env: Env): string | undefined {
  const value = env.SPILLWAY_REDIS_URL;
  if (!value) return undefined;
  parseRedisUrl(value);
  return value;
}

/** The broker's own module reads the rest of the URL. */
function readQueueUrl({ SPILLWAY_QUEUE_URL: url, SPILLWAY_REDIS_URL: redisUrl }: Env): string | undefined {
  if (!url) return undefined;
  if (!/^(kafka|rocketmq):\/\/./.test(url)) {
    refuse('SPILLWAY_QUEUE_URL must be a URL such as kafka://host:9092,other:9092 or rocketmq://host:8081.');
  }
  return redisUrl
    ? url
    : refuse('SPILLWAY_QUEUE_URL needs SPILLWAY_REDIS_URL, as it is the gate that fills the queue.');
}

function readOtlpUrl(env: Env): string | undefined {
  const { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: whole, OTEL_EXPORTER_OTLP_ENDPOINT: base } = env;
  if (env.OTEL_SDK_DISABLED === 'true' || env.OTEL_TRACES_EXPORTER === 'none') return undefined;
  const url = whole ?? (base && `${base.replace(/\/$/, '')}/v1/traces`);
  const setting = whole ? 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT' : 'OTEL_EXPORTER_OTLP_ENDPOINT';
  return url && parseUrl(setting, url, ['http', 'https'], 'http://collector:4318').href;
}

function readIdentity(env: Env, roles: ReadonlySet<Role>): IdentityConfig | undefined {
  const { SPILLWAY_JWT_SECRET: secret, SPILLWAY_JWT_ISSUER: issuer, SPILLWAY_JWT_AUDIENCE: audience } = env;
  const { SPILLWAY_JWKS_URL: jwksUrl, SPILLWAY_JWKS_ISSUER: jwksIssuer, SPILLWAY_JWKS_AUDIENCE: jwksAudience } = env;
  const buyerClaim = env.SPILLWAY_JWT_BUYER_CLAIM?.trim();
  if (jwksAudience && !jwksIssuer) refuse('SPILLWAY_JWKS_AUDIENCE needs SPILLWAY_JWKS_ISSUER. Set both, or neither.');
  if (jwksIssuer && !(jwksUrl && secret)) {
    refuse(
      'SPILLWAY_JWKS_ISSUER is for a JWKS beside a shared secret. With only one of them, set SPILLWAY_JWT_ISSUER.',
    );
  }
  if (secret) checkSecretLength('SPILLWAY_JWT_SECRET', secret);
  // Anyone who has seen a public key could sign HS256 JWTs with it.
  if (secret?.includes('-----BEGIN')) {
    refuse('SPILLWAY_JWT_SECRET holds a PEM key, not an HS256 secret. For public keys, set SPILLWAY_JWKS_URL.');
  }
  if (jwksUrl) {
    const url = parseUrl('SPILLWAY_JWKS_URL', jwksUrl, ['https', 'http'], 'https://shop.example/jwks.json');
    if (url.username || url.password) refuse('SPILLWAY_JWKS_URL cannot hold a user name or password. Remove them.');
    // An identity provider may sign for many tenants with the same keys.
    if (!issuer && !jwksIssuer)
      refuse('SPILLWAY_JWKS_URL needs SPILLWAY_JWT_ISSUER. Set it to the "iss" of your buyers\' JWTs.');
    return { secret, jwksUrl, issuer, audience, jwksIssuer, jwksAudience, buyerClaim };
  }
  if (secret) return { secret, issuer, audience, buyerClaim };
  if (!roles.has('gateway') && !roles.has('push')) return undefined;
  return refuse(
    "Set SPILLWAY_JWT_SECRET to the HS256 secret of your buyers' JWTs, or SPILLWAY_JWKS_URL to their public keys. " +
      'To try Spillway without a shop, run `spillway demo`.',
  );
}

function readAdminKey(env: Env, database: DatabaseConfig): string {
  if (env.SPILLWAY_ADMIN_KEY) return checkAdminKey('SPILLWAY_ADMIN_KEY', env.SPILLWAY_ADMIN_KEY);
  if (database.kind === 'sqlite') return loadOrCreateAdminKey(database.dataDir);
  return refuse(`SPILLWAY_ADMIN_KEY is required with SPILLWAY_DATABASE_URL. ${SECRET_ADVICE}`);
}
