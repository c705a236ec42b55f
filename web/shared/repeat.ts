import { SpillwayError } from '../../src/client/error.ts';
import { sleep } from '../../src/client/timing.ts';

const FIRST_RETRY_MS = 1_000;
const MAX_RETRY_MS = 30_000;

/** From 75% to 125%, so that a crowd that arrived together drifts apart. */
export const jittered = (ms: number): number => ms * (0.75 + Math.random() / 2);

/**
 * Runs `work` now and again after each pause that it asks for, backing off when it throws. A hidden tab waits, and
 * runs it when shown. The function returned ends the pause early.
 */
export function repeat(work: () => Promise<number>, signal: AbortSignal): () => void {
  let pause = new AbortController();
  const wake = (): void => pause.abort();
  document.addEventListener('visibilitychange', wake, { signal });
  addEventListener('online', wake, { signal });
  signal.addEventListener('abort', wake);

  async function run(): Promise<void> {
    for (let failures = 0; !signal.aborted; ) {
      // Made before the work, so that a wake during it is not lost.
      pause = new AbortController();
      let pauseMs = Number.POSITIVE_INFINITY;
      try {
        if (!document.hidden) pauseMs = jittered(await work());
        failures = 0;
      } catch (error) {
        const retryAfterMs = error instanceof SpillwayError ? error.retryAfterMs : 0;
        pauseMs = retryAfterMs + jittered(Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** failures++));
      }
      await sleep(pauseMs, pause.signal).catch(() => {});
    }
  }
  queueMicrotask(run);
  return wake;
}
