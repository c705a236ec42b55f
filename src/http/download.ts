import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';

/** A client that reads nothing for this long is cut off, so that it cannot keep its turn for ever. */
const STALL_MS = 60_000;

/** Ends the work when the client leaves or stalls, and breaks the connection when the work fails. */
export function watchDownload(file: Readable, socket: Socket): void {
  const stop = (): void => void file.destroy();
  // A reset rather than a close, which to a proxy that speaks HTTP/1.0 is how a complete answer ends.
  const cut = (): void => void socket.resetAndDestroy();
  socket.once('close', stop).setTimeout(STALL_MS).prependOnceListener('timeout', cut);
  file.once('error', cut).once('close', () => socket.off('close', stop).off('timeout', cut));
  if (socket.destroyed) stop();
}
