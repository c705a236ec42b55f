import { isIP } from 'node:net';
import type { ConnectionOptions, SslOptions } from 'mysql2';
import { withoutBrackets } from '../../addresses.ts';
import { connectPreferringTls } from './mysql-tls.ts';
import { checkParameters, decode, readFile, refuse } from './url-parts.ts';

const FILES = { 'ssl-ca': 'ca', 'ssl-cert': 'cert', 'ssl-key': 'key' } as const;
const PARAMETERS: readonly string[] = ['ssl-mode', ...Object.keys(FILES), 'socket'];
const SSL_MODES: readonly string[] = ['DISABLED', 'PREFERRED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'];

/**
 * Where and how to connect. The parameters are named as in the `mysql` client. The driver's own are not passed on:
 * some would undo what the ledger relies on.
 */
export function parseMysqlUrl(text: string): ConnectionOptions {
  const url = new URL(text);
  const host = withoutBrackets(url.hostname);
  const database = decode(url.pathname.slice(1));
  if (!host || !database) refuse('must name a host and a database, as in mysql://user:password@host:3306/spillway');
  checkParameters(url, PARAMETERS);
  const socketPath = url.searchParams.get('socket') ?? undefined;
  const mode = url.searchParams.get('ssl-mode')?.toUpperCase() ?? 'PREFERRED';
  const prefers = mode === 'PREFERRED';
  return {
    host,
    port: Number(url.port || 3306),
    user: decode(url.username),
    password: decode(url.password),
    database,
    socketPath,
    // Nobody can listen in on a Unix socket.
    ssl: readTls(prefers && socketPath ? 'DISABLED' : mode, url.searchParams, host),
    ...(prefers && !socketPath && { stream: connectPreferringTls }),
  };
}

function readTls(mode: string, parameters: URLSearchParams, host: string): SslOptions | undefined {
  if (!SSL_MODES.includes(mode)) refuse(`needs an ssl-mode that is one of ${SSL_MODES.join(', ')}`);
  const verifies = mode.startsWith('VERIFY');
  if (parameters.has('ssl-ca') && !verifies) refuse('has ssl-ca, which needs ssl-mode=VERIFY_IDENTITY or VERIFY_CA');
  const files = Object.entries(FILES).filter(([name]) => parameters.has(name));
  if (files.length > 0 && !verifies && mode !== 'REQUIRED') {
    refuse('has TLS files, and so needs an ssl-mode of REQUIRED, VERIFY_CA or VERIFY_IDENTITY');
  }
  if (mode === 'DISABLED') return undefined;
  // Given an address, the driver would check the certificate against the name "localhost".
  if (mode === 'VERIFY_IDENTITY' && isIP(host)) refuse('needs a host name, not an address, for VERIFY_IDENTITY');
  return {
    ...Object.fromEntries(files.map(([name, option]) => [option, readFile(name, parameters.get(name) ?? '')])),
    rejectUnauthorized: verifies,
    verifyIdentity: mode === 'VERIFY_IDENTITY',
  };
}
