import { IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { Log } from '../platform/telemetry/log.ts';
import { FILE_SHARES, openFiles } from './open-files.ts';

export const SOCKET_PATH = '/ws/seckill/result';

/** A client that stalls in mid-request is cut off after this long, when the server is closing. */
const DRAIN_MS = 10_000;
const SWEEP_MS = 100;
/** A new connection has this long to send its request before it counts as idle. */
const GRACE_MS = 1_000;
/** How many connections are looked at to find an idle one. */
const SEARCH_LENGTH = 64;
const WARN_EVERY_MS = 60_000;

const isForSocket = ({ url }: IncomingMessage): boolean => url?.split('?')[0] === SOCKET_PATH;

/**
 * Once a server listens for upgrades, Node hands it every request with an `Upgrade` header. Java's HTTP client puts
 * one on ordinary calls, which must stay ordinary. Node 20 lacks `shouldUpgradeCallback`, and reads this getter instead.
 */
class Request extends IncomingMessage {
  declare wantsUpgrade: boolean | null;

  get upgrade(): boolean {
    return this.wantsUpgrade === true && (this.method === 'CONNECT' || isForSocket(this));
  }

  set upgrade(value: boolean | null) {
    this.wantsUpgrade = value;
  }
}

/** Fastify's options for slow clients: the time for the headers, the whole request, any progress, and between requests. */
export const SERVER_OPTIONS = {
  http: {
    IncomingMessage: Request as typeof IncomingMessage,
    headersTimeout: 10_000,
    connectionsCheckingInterval: 1_000,
  },
  requestTimeout: 20_000,
  connectionTimeout: 120_000,
  // Longer than load balancers keep an idle connection, so that they are the ones to close it. Google's keeps one
  // for a fixed 600 s.
  keepAliveTimeout: 650_000,
};

/**
 * The open connections. It keeps their number under the limit on open files: a process that has run out of files
 * can accept no health check, and cannot reconnect to its stores.
 */
export class Connections {
  /** Each HTTP connection and when it was accepted. The next to be closed come first. */
  readonly #http = new Map<Socket, number>();
  readonly #upgraded = new Set<Socket>();
  readonly #files = openFiles();
  readonly #log: Log;
  #quietUntil = 0;

  constructor(http: FastifyInstance, log: Log) {
    this.#log = log;
    const [plain, upgraded] = [this.#http, this.#upgraded];
    function forget(this: Socket): void {
      plain.delete(this);
      upgraded.delete(this);
    }
    http.server.on('connection', (socket) => {
      if (this.fileShare > FILE_SHARES.keepAlive) this.#warn();
      if (this.fileShare > FILE_SHARES.idle) this.#makeRoom();
      plain.set(socket.on('close', forget), performance.now());
    });
    Object.assign(http.server, {
      shouldUpgradeCallback: (request: IncomingMessage): boolean =>
        isForSocket(request) && http.server.listenerCount('upgrade') > 0,
    });
    http.addHook('preClose', async () => this.#drain(http));
  }

  /** HTTP connections, without WebSockets. */
  get size(): number {
    return this.#http.size;
  }

  /** How much is taken, from 0 to 1, of the open files that connections may have. */
  get fileShare(): number {
    return (this.#http.size + this.#upgraded.size) / this.#files.connectionsLimit;
  }

  noteUpgrade(socket: Socket): void {
    if (this.#http.delete(socket)) this.#upgraded.add(socket);
  }

  /** Closes an old connection that is idle. If it finds none and no file is left, it closes the first in line. */
  #makeRoom(): void {
    const now = performance.now();
    const spared: [Socket, number][] = [];
    let closing: Socket | undefined;
    for (const [socket, acceptedAt] of this.#http) {
      // Node sets this from a request's headers until its answer is written.
      const inUse = (socket as { _httpMessage?: ServerResponse })._httpMessage;
      if (!inUse && now - acceptedAt > GRACE_MS) closing = socket;
      if (closing || spared.push([socket, acceptedAt]) === SEARCH_LENGTH) break;
    }
    if (this.fileShare >= 1) closing ??= spared[0]?.[0];
    // Those that have stayed long go to the back, so that the next search looks at others.
    for (const [socket, acceptedAt] of spared) {
      if (now - acceptedAt > GRACE_MS && this.#http.delete(socket)) this.#http.set(socket, acceptedAt);
    }
    if (closing) this.#http.delete(closing.destroy());
  }

  #warn(): void {
    if (performance.now() < this.#quietUntil) return;
    this.#quietUntil = performance.now() + WARN_EVERY_MS;
    this.#log.warn(
      this.#files,
      'connections are near the limit on open files, so some are closed or refused; raise it (ulimit -n, LimitNOFILE)',
    );
  }

  /** Ends each connection once its request is answered, rather than wait for the client. */
  #drain({ server }: FastifyInstance): void {
    const deadline = performance.now() + DRAIN_MS;
    const sweep = setInterval(() => {
      server.closeIdleConnections();
      // Node does not count as idle a connection that has sent nothing yet, which is what browsers open ahead.
      for (const socket of this.#http.keys()) {
        if (socket.bytesRead === 0 || performance.now() > deadline) socket.destroy();
      }
      if (this.#http.size === 0) clearInterval(sweep);
    }, SWEEP_MS);
  }
}
