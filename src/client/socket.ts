import type { Pushed, Result } from '../api/orders.ts';
import { backoffMs, sleep, unlessAborted, within } from './timing.ts';
import type { SocketClass, Transport } from './transport.ts';

export interface SocketEvents {
  /** From now on every change is pushed. What happened before must be asked for. */
  onReady?: (() => void) | undefined;
  onResult(result: Result): void;
  /** Nothing is pushed until the next `onReady`. `code` is the engine's refusal, if it gave one. */
  onDown?: ((code: string | undefined) => void) | undefined;
}

/** Keeps a socket open for a sale until the signal aborts. It never fails: callers poll while it is down. */
export async function keepSocket(
  http: Transport,
  saleId: string,
  events: SocketEvents,
  signal: AbortSignal,
): Promise<void> {
  const { Socket } = http;
  let rejected: string | undefined;
  for (let failures = 0; Socket && !signal.aborted; failures++) {
    let socket: InstanceType<SocketClass> | undefined;
    let code: string | undefined;
    let abandoned = false;
    try {
      const jwt = await http.bearer(signal, rejected);
      signal.throwIfAborted();
      const opened = new Socket(http.socketUrl('/ws/seckill/result'));
      socket = opened;
      opened.addEventListener('open', () => opened.send(JSON.stringify({ jwt, saleId })));
      const ended = new Promise((resolve) => {
        // Some implementations follow an error with `close`, and some do not.
        for (const type of ['close', 'error'] as const) opened.addEventListener(type, resolve);
      });
      const ready = new Promise<void>((resolve) => {
        opened.addEventListener('message', ({ data }) => {
          const message = abandoned || signal.aborted ? undefined : parsed(data);
          if (message?.type === 'error') code = message.code;
          if (message?.type === 'result') {
            const { type: _, ...result } = message;
            events.onResult(result);
          }
          if (message?.type !== 'ready') return;
          failures = 0;
          resolve();
          events.onReady?.();
        });
      });
      // A proxy can take the connection and then say nothing, and a WebSocket has no timeout of its own.
      await within(http.timeoutMs, signal, (limit) => unlessAborted(Promise.race([ready, ended]), limit));
      await unlessAborted(ended, signal);
      rejected = code === 'unauthenticated' ? jwt : undefined;
    } catch {
      // As when the JWT cannot be fetched, or a page's policy forbids sockets.
    }
    abandoned = true;
    socket?.close();
    if (!signal.aborted) events.onDown?.(code);
    await sleep(backoffMs(failures + 2), signal).catch(() => {});
  }
}

function parsed(data: string): Pushed | undefined {
  try {
    return JSON.parse(data);
  } catch {
    return undefined;
  }
}
