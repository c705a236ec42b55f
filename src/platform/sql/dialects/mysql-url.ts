import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions, SslOptions } from 'mysql2';
import { StartError } from '../../errors.ts';

const FILES = { 'ssl-ca': 'ca', 'ssl-cert': 'cert', 'ssl-key': 'key' } as const;
const PARAMETERS: readonly string[] = ['ssl-mode', ...Object.keys(FILES), 'socket'];
const SSL_MODES: readonly string[] = ['DISABLED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'];

/**
 * Where and how to connect. The parameters are named as in the `mysql` client. The driver's own are not passed on:
 * some would undo what the ledger relies on, and a misspelt one would silently leave TLS off.
 */
export function parseMysqlUrl(text: string): ConnectionOptions {
  const url = new URL(text);
  const host = url.hostname.replace(/^\[(.*)\]$/, '$1');
  const database = decode(url.pathname.slice(1));
  if (!host || !database) refuse('must name a host and a database, as in mysql://user:password@host:3306/spillway');
  if ([...url.searchParams.keys()].some((name) => !PARAMETERS.includes(name))) {
    refuse(`has an unknown parameter. With mysql://, use only ${PARAMETERS.join(', ')}`);
  }
  return {
    host,
    port: Number(url.port || 3306),
    user: decode(url.username),
    password: decode(url.password),
    database,
    socketPath: url.searchParams.get('socket') ?? undefined,
    ssl: readTls(url.searchParams, host),
  };
}

function readTls(parameters: URLSearchParams, host: string): SslOptions | undefined {
  const mode = parameters.get('ssl-mode')?.toUpperCase() ?? 'DISABLED';
  if (!SSL_MODES.includes(mode)) refuse(`needs an ssl-mode that is one of ${SSL_MODES.join(', ')}`);
  const verifies = mode.startsWith('VERIFY');
  if (parameters.has('ssl-ca') && !verifies) refuse('has ssl-ca, which needs ssl-mode=VERIFY_IDENTITY or VERIFY_CA');
  const files = Object.entries(FILES).filter(([name]) => parameters.has(name));
  if (mode === 'DISABLED') return files.length === 0 ? undefined : refuse('has TLS files, and so needs an ssl-mode');
  // Given an address, the driver would check the certificate against the name "localhost".
  if (mode === 'VERIFY_IDENTITY' && isIP(host)) refuse('needs a host name, not an address, for VERIFY_IDENTITY');
  return {
    ...Object.fromEntries(files.map(([name, option]) => [option, readFile(name, parameters.get(name) ?? '')])),
    rejectUnauthorized: verifies,
    verifyIdentity: mode === 'VERIFY_IDENTITY',
  };
}

function readFile(parameter: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    return refuse(`has an ${parameter} that cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return refuse('must have its special characters percent-encoded. Write % as %25');
  }
}

function refuse(problem: string): never {
  throw new StartError(`SPILLWAY_DATABASE_URL ${problem}.`);
}
