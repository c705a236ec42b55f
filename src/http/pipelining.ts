import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

/** POSTs on one connection that may start before their turn. Their answers are small, and they gain from batches. */
const MAX_STARTED_EARLY = 64;
/** Requests that wait behind another on their connection. Past either limit, the connection is closed. */
const MAX_QUEUED = { connection: 1_000, process: 50_000 };

/**
 * Bounds what a client can hold by sending requests without reading the answers. Node would start them all at once and
 * keep every answer in memory. Here a request starts when the answer before it has been written.
 */
export function limitPipelining(http: FastifyInstance): void {
  const queues = new WeakMap<Socket, { length: number }>();
  let total = 0;

  function queueOf(socket: Socket): { length: number } {
    const known = queues.get(socket);
    if (known) return known;
    const queue = { length: 0 };
    queues.set(socket, queue);
    socket.once('close', () => {
      total -= queue.length;
      queue.length = 0;
    });
    return queue;
  }

  http.addHook('onRequest', ({ raw: { socket, method } }, { raw: response }, done) => {
    // Node gives a response the socket when its turn comes.
    if (response.socket !== null) return done();
    if (socket.destroyed) return;
    const queue = queueOf(socket);
    if (queue.length >= MAX_QUEUED.connection || total >= MAX_QUEUED.process) return void socket.destroy();
    const early = method === 'POST' && queue.length < MAX_STARTED_EARLY;
    queue.length++;
    total++;
    response.once('socket', () => {
      if (socket.destroyed) return;
      queue.length--;
      total--;
      // In the next turn of the event loop, so that other connections are served in between.
      if (!early) setImmediate(done);
    });
    if (early) done();
  });
}
