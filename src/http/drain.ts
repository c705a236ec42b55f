import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

/** A client that stalls in mid-request is cut off after this long. */
const DRAIN_MS = 10_000;
const SWEEP_MS = 100;

/** Makes `close()` end each connection once its request is answered, rather than wait for the client. */
export function drainOnClose(http: FastifyInstance): void {
  const sockets = new Set<Socket>();
  function forget(this: Socket): void {
    sockets.delete(this);
  }
  http.server.on('connection', (socket) => sockets.add(socket.once('close', forget)));

  http.addHook('preClose', async () => {
    const deadline = performance.now() + DRAIN_MS;
    const sweep = setInterval(() => {
      http.server.closeIdleConnections();
      // Node does not count as idle a connection that has sent nothing yet, which is what browsers open ahead.
      for (const socket of sockets) if (socket.bytesRead === 0 || performance.now() > deadline) socket.destroy();
      if (sockets.size === 0) clearInterval(sweep);
    }, SWEEP_MS);
  });
}
