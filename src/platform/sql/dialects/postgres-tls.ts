import type { Duplex } from 'node:stream';
import pg from 'pg';
import { parsePostgresUrl } from './postgres-url.ts';

/** The pool's options that say where and how to connect. */
export function postgresTarget(url: string): pg.PoolConfig {
  const { options, tlsIsOptional } = parsePostgresUrl(url);
  return tlsIsOptional ? { ...options, Client: ClientPreferringTls } : options;
}

/**
 * `sslmode=prefer`, which pg lacks. The server answers the request for TLS with one byte. After `N`, pg gives up,
 * but the protocol lets the login go on in plain text. This uses private parts of pg, so its version is pinned.
 */
class ClientPreferringTls extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    const connection = this.connection as pg.Connection & { attachListeners(stream: Duplex): void };
    connection.once('connect', () => {
      const { stream } = connection;
      const [startTls] = stream.listeners('data') as [(answer: Buffer) => void];
      stream.removeAllListeners('data').once('data', (answer: Buffer) => {
        if (answer.toString() !== 'N') return startTls(answer);
        connection.attachListeners(stream);
        // On this event the client sends its login.
        connection.emit('sslconnect');
      });
    });
  }
}
