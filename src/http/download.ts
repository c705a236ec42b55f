// Large answers. They are written a piece at a time, so they neither fill the memory nor hold up the small ones.
import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { Lane } from './lane.ts';
import { sendJson } from './routing.ts';

/** A client that reads nothing for this long is cut off, so that it cannot keep its turn for ever. */
const STALL_MS = 60_000;
const PIECE_BYTES = 64 * 1_024;
const PIECES_PER_TURN = 4;

const bulkWork = new Lane(() => PIECES_PER_TURN);

/** Waits until one more piece of a large answer may be made. All such answers share a small part of each turn. */
export function bulkTurn(): Promise<void> {
  return new Promise((resolve) => bulkWork.run(resolve));
}

/** Streams buffers that many readers share. A reader who stalls holds no copy of a large one. */
export function streamShared(parts: Iterable<Buffer> | AsyncIterable<Buffer>): Readable {
  async function* pieces(): AsyncGenerator<Buffer> {
    let sinceTurn = PIECE_BYTES;
    for await (const part of parts) {
      for (let at = 0; at < part.length; at += PIECE_BYTES) {
        if (sinceTurn >= PIECE_BYTES) {
          await bulkTurn();
          sinceTurn = 0;
        }
        const piece = part.subarray(at, at + PIECE_BYTES);
        sinceTurn += piece.length;
        yield piece;
      }
    }
  }
  return Readable.from(pieces(), { objectMode: false });
}

/** Sends JSON of any size, given as buffers that follow each other. */
export function sendJsonParts(reply: FastifyReply, parts: readonly Buffer[]): FastifyReply {
  const bytes = parts.reduce((sum, part) => sum + part.length, 0);
  if (bytes <= PIECE_BYTES) return sendJson(reply, parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts));
  return sendJson(reply.header('content-length', bytes), streamShared(parts));
}

/** Ends the work when the client leaves or stalls, and breaks the connection when the work fails. */
export function watchDownload(file: Readable, socket: Socket): void {
  const stop = (): void => void file.destroy();
  // A reset rather than a close, which to a proxy that speaks HTTP/1.0 is how a complete answer ends.
  const cut = (): void => void socket.resetAndDestroy();
  socket.once('close', stop).setTimeout(STALL_MS).prependOnceListener('timeout', cut);
  file.once('error', cut).once('close', () => socket.off('close', stop).off('timeout', cut));
  if (socket.destroyed) stop();
}

/** Limits the downloads that anybody may start. Readers who stall cannot keep the others out. */
export class Downloads {
  /** With the time when each last had to wait for its reader. */
  readonly #running = new Map<Socket, { response: ServerResponse; pausedAt: number }>();
  readonly #max: number;
  readonly #stalledAfterMs: number;

  constructor(max: number, stalledAfterMs: number) {
    this.#max = max;
    this.#stalledAfterMs = stalledAfterMs;
  }

  /** Undefined if every place is taken by a reader who is reading. */
  start(response: ServerResponse, parts: AsyncIterable<Buffer>): Readable | undefined {
    if (this.#running.size >= this.#max && !this.#dropStalled()) return undefined;
    const file = streamShared(parts);
    const { socket } = response.req;
    const download = { response, pausedAt: performance.now() };
    this.#running.set(socket, download);
    file.on('pause', () => {
      download.pausedAt = performance.now();
    });
    file.once('close', () => this.#running.get(socket) === download && this.#running.delete(socket));
    watchDownload(file, socket);
    return file;
  }

  /** Cuts off the reader who has stalled for longest, if there is one. */
  #dropStalled(): boolean {
    let worst: Socket | undefined;
    let since = performance.now() - this.#stalledAfterMs;
    for (const [socket, { response, pausedAt }] of this.#running) {
      // On Bun, the socket does not know that its reader is behind.
      if (response.writableNeedDrain && pausedAt < since) [worst, since] = [socket, pausedAt];
    }
    return worst !== undefined && this.#running.delete(worst.resetAndDestroy());
  }
}
