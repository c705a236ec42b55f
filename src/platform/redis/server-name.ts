// Hosted Redis routes a TLS connection by its server name (SNI), and ioredis sends none. No option can give each node
// of a Cluster, each sentinel and their primary its own name, so it is added in the two connectors.
import { isIP } from 'node:net';
import { SentinelConnector, StandaloneConnector } from 'ioredis/built/connectors/index.js';

interface Standalone {
  options: { host?: string; tls?: object };
  connect(emit: unknown): unknown;
}

interface Sentinel {
  resolve(...args: unknown[]): Promise<{ address: { host: string; servername?: string } } | null>;
}

/** An address is not allowed as a server name. */
const nameOf = (host = ''): string | undefined => (isIP(host) ? undefined : host);

const standalone = StandaloneConnector.prototype as unknown as Standalone;
const { connect } = standalone;
standalone.connect = function (this: Standalone, emit: unknown): unknown {
  const { options } = this;
  if (options.tls) options.tls = { ...options.tls, servername: nameOf(options.host) };
  return connect.call(this, emit);
};

const sentinel = SentinelConnector.prototype as unknown as Sentinel;
const { resolve } = sentinel;
sentinel.resolve = async function (this: Sentinel, ...args: unknown[]): ReturnType<Sentinel['resolve']> {
  const primary = await resolve.apply(this, args);
  // The address becomes the options of the socket.
  if (primary) primary.address.servername = nameOf(primary.address.host);
  return primary;
};
