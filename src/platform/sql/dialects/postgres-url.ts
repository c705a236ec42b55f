import type { ConnectionOptions } from 'node:tls';
import type { ClientConfig } from 'pg';
import { withoutBrackets } from '../../addresses.ts';
import { TIMEOUTS } from '../timeouts.ts';
import { checkParameters, decode, readFile, refuse } from './url-parts.ts';

const PARAMETERS: readonly string[] = [
  ...['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'channel_binding', 'target_session_attrs'],
  ...['host', 'port', 'user', 'password', 'dbname', 'application_name', 'options', 'connect_timeout'],
];
const SSL_MODES: readonly string[] = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const CHANNEL_BINDINGS: readonly string[] = ['disable', 'prefer', 'require'];
/** These need no code, because every transaction checks that its server is the primary. */
const WRITABLE_TARGETS: readonly string[] = ['any', 'read-write', 'primary'];

export interface PostgresTarget {
  options: ClientConfig;
  /** Whether to go on without TLS when the server has none. */
  tlsIsOptional: boolean;
  /** Whether to refuse a login that is not bound to the TLS connection. */
  needsChannelBinding: boolean;
}

/**
 * Where and how to connect, by the meanings that libpq gives a URL. The driver's own parser differs: it encrypts only
 * when asked, and reads `require` as `verify-full`.
 */
export function parsePostgresUrl(text: string, env: NodeJS.ProcessEnv = process.env): PostgresTarget {
  const url = new URL(text);
  checkParameters(url, PARAMETERS);
  const given = (name: string): string | undefined => url.searchParams.get(name) || undefined;
  const host = given('host') ?? (decode(withoutBrackets(url.hostname)) || env.PGHOST);
  if (host?.includes(',')) refuse('takes one host. Use a name or a proxy that always leads to the primary');
  const port = given('port') ?? url.port;
  if (!/^\d*$/.test(port) || Number(port) > 65_535) refuse('needs a port from 1 to 65535');
  const connectSeconds = given('connect_timeout') ?? '0';
  if (!/^\d+$/.test(connectSeconds)) refuse('needs a connect_timeout in whole seconds');
  const connectMs = Number(connectSeconds) * 1_000;

  if (!WRITABLE_TARGETS.includes(given('target_session_attrs') ?? 'any')) {
    refuse(`must lead to the primary, so its target_session_attrs must be one of ${WRITABLE_TARGETS.join(', ')}`);
  }
  const binding = given('channel_binding') ?? (env.PGCHANNELBINDING || 'disable');
  if (!CHANNEL_BINDINGS.includes(binding)) {
    refuse(`needs a channel_binding (or PGCHANNELBINDING) that is one of ${CHANNEL_BINDINGS.join(', ')}`);
  }

  const { ssl, tlsIsOptional } = readTls((name) => given(name) ?? (env[`PG${name.toUpperCase()}`] || undefined));
  const overUnixSocket = host?.startsWith('/') === true;
  return {
    // The driver takes whatever is empty here from the PG* variables.
    options: {
      host,
      port: Number(port) || undefined,
      user: given('user') ?? decode(url.username),
      password: given('password') ?? (decode(url.password) || undefined),
      database: given('dbname') ?? decode(url.pathname.slice(1)),
      application_name: given('application_name') ?? 'spillway',
      options: given('options'),
      ssl: !overUnixSocket && ssl,
      enableChannelBinding: binding !== 'disable',
      ...(connectMs > 0 && connectMs < TIMEOUTS.connectMs && { connectionTimeoutMillis: connectMs }),
    },
    tlsIsOptional: !overUnixSocket && tlsIsOptional,
    needsChannelBinding: binding === 'require',
  };
}

function readTls(setting: (name: string) => string | undefined): {
  ssl: ConnectionOptions | false;
  tlsIsOptional: boolean;
} {
  const root = setting('sslrootcert');
  // Whoever names an authority does not mean to fall back to plain text.
  const mode = setting('sslmode') ?? (root === undefined ? 'prefer' : 'verify-full');
  if (!SSL_MODES.includes(mode)) refuse(`needs an sslmode (or PGSSLMODE) that is one of ${SSL_MODES.join(', ')}`);
  if (mode === 'disable') return { ssl: false, tlsIsOptional: false };
  // Anyone can get a certificate from a public authority, so only its name proves anything.
  if (mode !== 'verify-full' && (root === 'system' || (mode === 'verify-ca' && root === undefined))) {
    refuse("needs either sslmode=verify-full, or an sslrootcert that names the file of the server's own authority");
  }
  const [cert, key] = [setting('sslcert'), setting('sslkey')];
  if ((cert === undefined) !== (key === undefined)) refuse('needs both sslcert and sslkey, or neither');
  return {
    ssl: {
      ...(root && root !== 'system' && { ca: readFile('sslrootcert', root) }),
      ...(cert && key && { cert: readFile('sslcert', cert), key: readFile('sslkey', key) }),
      rejectUnauthorized: mode === 'verify-full' || root !== undefined,
      ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
    },
    tlsIsOptional: mode === 'prefer' || mode === 'allow',
  };
}
