import type { Writable } from 'node:stream';

/**
 * Holds back what is written to a socket until the running code and its promises are done, and then sends it in one
 * write. Each write wakes the server, which costs more than making the command does.
 */
export function writeTogether(socket: Writable): void {
  if (socket.writableCorked > 0) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}
