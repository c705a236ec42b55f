import type { Pushed, Result } from '../api/orders.ts';
import { backoffMs, sleep } from './timing.ts';
import type { Transport } from './transport.ts';

export interface SocketEvents {
  /** From now on every change is pushed. What happened before must be asked for. */
  onReady?: (() => void) | undefined;
  onResult(result: Result): void;
  /** Nothing is pushed until the next `onReady`. */
  onDown?: (() => void) | undefined;
}

const UNAUTHENTICATED = 4_401;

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
    try {
      const jwt = await http.bearer(signal, rejected);
      signal.throwIfAborted();
      const socket = new Socket(http.socketUrl('/ws/seckill/result'));
      const close = (): void => socket.close();
      signal.addEventListener('abort', close);
      socket.addEventListener('open', () => socket.send(JSON.stringify({ jwt, saleId })));
      socket.addEventListener('message', ({ data }) => {
        const { type, ...rest }: Pushed = JSON.parse(data);
        if (signal.aborted) return;
        if (type === 'result') events.onResult(rest as Result);
        if (type !== 'ready') return;
        failures = 0;
        events.onReady?.();
      });
      // Some implementations follow an error with `close`, and some do not.
      const code = await new Promise((resolve) => {
        for (const type of ['close', 'error'] as const) socket.addEventListener(type, (event) => resolve(event.code));
      });
      signal.removeEventListener('abort', close);
      rejected = code === UNAUTHENTICATED ? jwt : undefined;
    } catch {
      // As when the JWT cannot be fetched, or a page's policy forbids sockets.
    }
    if (!signal.aborted) events.onDown?.();
    await sleep(backoffMs(failures + 2), signal).catch(() => {});
  }
}
