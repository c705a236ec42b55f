// The meanings of libpq that pg lacks. They use private parts of pg, so its version is pinned.
import type { Duplex } from 'node:stream';
import pg from 'pg';
import { parsePostgresUrl } from './postgres-url.ts';

type Connection = pg.Connection & { attachListeners(stream: Duplex): void };

/** The pool's options that say where and how to connect. */
export function postgresTarget(url: string): pg.PoolConfig {
  const { options, tlsIsOptional, needsChannelBinding } = parsePostgresUrl(url);
  class Client extends pg.Client {
    constructor(config?: pg.ClientConfig) {
      super(config);
      if (tlsIsOptional) preferTls(this.connection as Connection);
      if (needsChannelBinding) requireChannelBinding(this.connection);
    }
  }
  return { ...options, Client };
}

/**
 * `sslmode=prefer`. The server answers the request for TLS with one byte. After `N`, pg gives up, but the protocol
 * lets the login go on in plain text.
 */
function preferTls(connection: Connection): void {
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

/** `channel_binding=require`. pg only prefers it, so it must not see a message that leads to any other login. */
function requireChannelBinding(connection: pg.Connection): void {
  const emit = connection.emit.bind(connection);
  let proven = false;
  connection.emit = (event: string, ...values: { mechanisms?: string[] }[]): boolean => {
    const unbound =
      event === 'authenticationCleartextPassword' ||
      event === 'authenticationMD5Password' ||
      (event === 'authenticationSASL' && !values[0]?.mechanisms?.includes('SCRAM-SHA-256-PLUS')) ||
      (event === 'readyForQuery' && !proven);
    if (unbound) {
      connection.stream.destroy(new Error('channel_binding=require needs TLS and a login by SCRAM-SHA-256-PLUS'));
      return true;
    }
    // pg checks the server's proof while it handles this message, and emits an error if the proof is wrong.
    if (event === 'authenticationSASLFinal') proven = true;
    if (event === 'error') proven = false;
    if (event === 'readyForQuery') connection.emit = emit;
    return emit(event, ...values);
  };
}
