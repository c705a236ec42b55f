import type { Feeds } from '../journal/feeds.ts';
import type { Result } from '../sale/model.ts';
import type { Admission } from './admission/admission.ts';

/** Purchases that wait for their results at once, in one process. */
export const MAX_WAITERS = 10_000;
/**
 * A result that was committed just before the wait began is not heard, and nor is the loss of a request. This is longer
 * than a worker's longest round, so that a busy worker's buyers do not all look.
 */
const FIRST_LOOK_MS = 400;
const LOOK_EVERY_MS = 1_000;
/** Winners who come one at a time would otherwise each open the sale's feed. */
const LINGER_MS = 5_000;

/** Lets an admitted purchase wait for its result, which saves its buyer a poll or a socket. */
export class Waiters {
  readonly #feeds: Feeds;
  readonly #admission: Pick<Admission, 'find'>;
  /** The way to end each wait. */
  readonly #waiting = new Set<() => void>();
  #draining = false;

  constructor(feeds: Feeds, admission: Pick<Admission, 'find'>) {
    this.#feeds = feeds;
    this.#admission = admission;
  }

  /** Undefined if the request may not wait. The promise gives nothing if no result came in time, and never rejects. */
  wait(saleId: string, buyerId: string, requestId: string, waitMs: number): Promise<Result | undefined> | undefined {
    if (this.#draining || this.#waiting.size >= MAX_WAITERS) return undefined;
    const listening = this.#feeds.listen(saleId, buyerId, {
      result: (result) => result.id === requestId && end(result),
      lost: () => end(),
    });
    if (listening === undefined) return undefined;

    let resolve: (result: Result | undefined) => void;
    const end = (result?: Result): void => {
      if (!this.#waiting.delete(end)) return;
      clearTimeout(timer);
      listening.leave(LINGER_MS);
      resolve(result);
    };
    const giveUp = (): void => end();
    // If the request is lost or a store fails, the wait ends. The buyer's poll then says what to do.
    const look = (): void => {
      if (!this.#waiting.has(end)) return;
      this.#admission.find(saleId, buyerId, requestId).then((found) => {
        if (found?.status !== 'PROCESSING') end(found);
      }, giveUp);
    };
    const endsAt = performance.now() + waitMs;
    const tick = (): void => {
      const leftMs = Math.max(endsAt - performance.now(), 0);
      timer = leftMs > LOOK_EVERY_MS ? setTimeout(tick, LOOK_EVERY_MS) : setTimeout(giveUp, leftMs);
      look();
    };
    let timer = setTimeout(tick, FIRST_LOOK_MS);
    this.#waiting.add(end);
    if (!listening.wasReady) listening.ready.then(look, giveUp);
    return new Promise((settle) => {
      resolve = settle;
    });
  }

  /** Ends every wait, and starts no more, so that a process that stops answers its buyers at once. */
  drain(): void {
    this.#draining = true;
    for (const end of this.#waiting) end();
  }
}
