// `ssl-mode=PREFERRED`, which mysql2 lacks: it either insists on TLS or never uses it.
import { connect, type Socket } from 'node:net';

/** In the server's greeting: a header and a protocol number, the version and its NUL, an id, a salt, and the flags. */
const VERSION_AT = 5;
const FLAGS_AFTER_VERSION = 14;
const OFFERS_TLS = 0x800;

/** The driver's options for one connection. Each connection has a copy of its own. */
interface Opening {
  config: { host: string; port: number; ssl: unknown; keepAliveInitialDelay?: number };
}

/** Opens the driver's socket. It sees the greeting before the driver does, and turns TLS off if none is offered. */
export function connectPreferringTls({ config }: Opening): Socket {
  const { host, port, keepAliveInitialDelay } = config;
  const socket = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay });
  let greeting = Buffer.alloc(0);
  const read = (chunk: Buffer): void => {
    greeting = Buffer.concat([greeting, chunk]);
    const versionEnd = greeting.indexOf(0, VERSION_AT);
    const flagsAt = versionEnd + FLAGS_AFTER_VERSION;
    if (versionEnd < 0 || greeting.length < flagsAt + 2) return;
    socket.off('data', read);
    if ((greeting.readUInt16LE(flagsAt) & OFFERS_TLS) === 0) config.ssl = false;
  };
  return socket.on('data', read);
}
