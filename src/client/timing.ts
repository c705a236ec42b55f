import { SpillwayError } from './error.ts';

const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 5_000;
/** Longer than a call with a caller waiting on it should pause. */
const MAX_RETRY_AFTER_MS = 10_000;
/** A timer set for longer than this fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The jitter comes on top of `Retry-After`, or a crowd told the same second would come back as one. */
export function backoffMs(failures: number, retryAfterMs = 0): number {
  const ceiling = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** failures);
  return retryAfterMs + ceiling * (0.25 + 0.75 * Math.random());
}

/** Rejects with the signal's reason when that aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const wake = (): void => {
      signal?.removeEventListener('abort', abort);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(ms, MAX_TIMER_MS));
    signal?.addEventListener('abort', abort, { once: true });
  });
}

/** Runs `work` with a signal that aborts after `ms`, or with `parent`. Older phones lack `AbortSignal.any`. */
export async function within<T>(
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(parent?.reason);
  const expire = (): void => controller.abort(new DOMException(`timed out after ${ms} ms`, 'TimeoutError'));
  const timer = setTimeout(expire, Math.min(ms, MAX_TIMER_MS));
  if (parent?.aborted) abort();
  parent?.addEventListener('abort', abort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener('abort', abort);
  }
}

/** Stops waiting for work that takes no signal. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** For calls that are safe to repeat. */
export async function retrying<T>(
  retries: number,
  signal: AbortSignal | undefined,
  call: () => Promise<T>,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      const again = error instanceof SpillwayError && error.transient && error.retryAfterMs <= MAX_RETRY_AFTER_MS;
      if (!again || failures >= retries) throw error;
      await sleep(backoffMs(failures, error.retryAfterMs), signal);
    }
  }
}
