import { sleep } from './timing.ts';

const MAX_SAMPLES = 5;
/** A sample is wrong by at most half of its round trip. One this quick is good enough, so most buyers make one call. */
const QUICK_MS = 200;
/** The next sample does not wait longer than this for a slow one. */
const SPACING_MS = 500;

type ReadTime = (sample: number, signal: AbortSignal) => Promise<number>;

/** How far the server's clock is ahead of this one, by the quickest of several samples. */
export async function measureOffset(readTime: ReadTime, signal: AbortSignal | undefined): Promise<number> {
  signal?.throwIfAborted();
  const done = new AbortController();
  const abort = (): void => done.abort(signal?.reason);
  signal?.addEventListener('abort', abort);

  let best = { offsetMs: 0, tripMs: Number.POSITIVE_INFINITY };
  const take = async (sample: number): Promise<void> => {
    const sentAt = Date.now();
    const serverTime = await readTime(sample, done.signal);
    const tripMs = Date.now() - sentAt;
    if (tripMs < best.tripMs) best = { offsetMs: serverTime - (sentAt + tripMs / 2), tripMs };
  };

  try {
    const samples: Promise<void>[] = [];
    while (samples.length < MAX_SAMPLES) {
      const sample = take(samples.length);
      samples.push(sample);
      // A sample that fails takes up the whole spacing, so a server in trouble is not asked again at once.
      await Promise.any([sample, sleep(SPACING_MS, done.signal)]).catch(() => {});
      done.signal.throwIfAborted();
      if (best.tripMs <= QUICK_MS) return best.offsetMs;
    }
    await Promise.any(samples).catch((failed: AggregateError) => Promise.reject(failed.errors.at(-1)));
    // A sample that is still under way after this long cannot be the quickest.
    await Promise.race([Promise.allSettled(samples), sleep(best.tripMs, done.signal)]);
    return best.offsetMs;
  } finally {
    signal?.removeEventListener('abort', abort);
    done.abort();
  }
}
