import { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

export const SOCKET_PATH = '/ws/seckill/result';

/** A client that stalls in mid-request is cut off after this long, when the server is closing. */
const DRAIN_MS = 10_000;
const SWEEP_MS = 100;

/**
 * Once a server listens for upgrades, Node hands it every request with an `Upgrade` header. Java's HTTP client puts
 * one on ordinary calls, which must stay ordinary.
 */
class Request extends IncomingMessage {
  declare wantsUpgrade: boolean | null;

  get upgrade(): boolean {
    return this.wantsUpgrade === true && (this.method === 'CONNECT' || this.url?.split('?')[0] === SOCKET_PATH);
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
  // Longer than load balancers keep an idle connection, so that they are the ones to close it.
  keepAliveTimeout: 72_000,
};

/**
 * Returns the open HTTP connections. Makes `close()` end each once its request is answered, rather than wait for
 * the client.
 */
export function trackConnections(http: FastifyInstance): Set<Socket> {
  const sockets = new Set<Socket>();
  function forget(this: Socket): void {
    sockets.delete(this);
  }
  http.server.on('connection', (socket) => sockets.add(socket.on('close', forget)));

  http.addHook('preClose', async () => {
    const deadline = performance.now() + DRAIN_MS;
    const sweep = setInterval(() => {
      http.server.closeIdleConnections();
      // Node does not count as idle a connection that has sent nothing yet, which is what browsers open ahead.
      for (const socket of sockets) if (socket.bytesRead === 0 || performance.now() > deadline) socket.destroy();
      if (sockets.size === 0) clearInterval(sweep);
    }, SWEEP_MS);
  });
  return sockets;
}
