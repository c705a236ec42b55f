import type { Result } from '../api/orders.ts';
import { SpillwayError } from './error.ts';
import { keepSocket } from './socket.ts';
import { backoffMs, sleep, unlessAborted } from './timing.ts';
import type { Transport } from './transport.ts';

/** Most orders are committed by then. */
const FIRST_POLL_MS = 150;
const POLL_EVERY_MS = 1_000;
/** A socket can die unnoticed, and only a poll can tell that a request was lost. */
const POLL_BESIDE_SOCKET_MS = 5_000;

export type FinalResult = Exclude<Result, { status: 'PROCESSING' }>;

/** Waits for a request that the engine took to end. Undefined when it must be sent again, as when the engine lost it. */
export async function waitForResult(
  http: Transport,
  query: { saleId: string; requestId: string },
  signal: AbortSignal,
): Promise<FinalResult | undefined> {
  // Ends the socket, and a poll under way: a pushed result does not wait for one that hangs.
  const done = new AbortController();
  let pushed: FinalResult | undefined;
  let pushing = false;
  let pollsBesideSocket = 0;
  // News from the socket cuts the pause short, also if it came during the poll before it.
  let news = new AbortController();
  const notify = (up: boolean): void => {
    if (up || pushing) news.abort();
    pushing = up;
    pollsBesideSocket = 0;
  };
  const onResult = (result: Result): void => {
    if (result.requestId !== query.requestId || result.status === 'PROCESSING') return;
    pushed = result;
    done.abort();
    news.abort();
  };
  const giveUp = (): void => done.abort(signal.reason);
  signal.addEventListener('abort', giveUp);
  void keepSocket(
    http,
    query.saleId,
    { onResult, onReady: () => notify(true), onDown: () => notify(false) },
    done.signal,
  );

  try {
    for (let failures = 0, pauseMs = FIRST_POLL_MS; ; ) {
      await unlessAborted(
        sleep(pauseMs, news.signal).catch(() => {}),
        signal,
      );
      if (pushed) return pushed;
      news = new AbortController();
      try {
        const call = { query, signal: done.signal, once: true };
        const result = await http.json<Result>('GET', '/seckill/result/poll', call);
        if (result.status !== 'PROCESSING') return result;
        failures = 0;
        // The first can miss a commit from just before the socket was ready, of which the gate has yet to hear.
        pauseMs = pushing && ++pollsBesideSocket > 1 ? POLL_BESIDE_SOCKET_MS : POLL_EVERY_MS;
      } catch (error) {
        if (pushed) return pushed;
        if (!(error instanceof SpillwayError)) throw error;
        // A buyer who was blocked meanwhile cannot poll, but a resend is still answered.
        if (error.code === 'unknown_request' || error.code === 'blocked') return undefined;
        if (!error.transient) throw error;
        pauseMs = backoffMs(failures++, Math.max(POLL_EVERY_MS, error.retryAfterMs));
      }
    }
  } finally {
    signal.removeEventListener('abort', giveUp);
    done.abort();
    news.abort();
  }
}
