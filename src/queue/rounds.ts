import type { Message } from '../formats/request.ts';
import { pause } from '../platform/loop.ts';

/** A round lasts 1 ms for this many requests. In faster traffic, each round is longer than the last, up to the limit. */
const REQUESTS_PER_MS = 5;
/** Each round counts as this many requests more, for its transaction. */
const PER_ROUND = 12;
const MAX_MS = { oneSale: 50, manySales: 250 };

/** Each sale costs a journal entry and a call to the gate, so many sales need longer rounds to be worth as much. */
export function roundMs(requests: number, sales: number): number {
  const limit = Math.min(MAX_MS.oneSale * Math.sqrt(sales), MAX_MS.manySales);
  return Math.min((PER_ROUND + requests + sales) / REQUESTS_PER_MS, limit);
}

/**
 * Makes a worker's shards pause together between reads, which gives fewer and larger commits. The pause follows a
 * read, so the first purchase after a quiet moment does not wait.
 */
export class Rounds {
  readonly #sales = new Set<string>();
  #requests = 0;
  #ending: Promise<void> | undefined;

  /** Counts what a shard has read. Resolves when the shard may read again. */
  join(messages: readonly Message[]): Promise<void> {
    for (const { saleId, requests } of messages) {
      this.#sales.add(saleId);
      this.#requests += requests.length;
    }
    this.#ending ??= this.#run();
    return this.#ending;
  }

  async #run(): Promise<void> {
    const startedAt = performance.now();
    const leftMs = (): number => startedAt + roundMs(this.#requests, this.#sales.size) - performance.now();
    do await pause(Math.max(leftMs(), 1));
    while (leftMs() >= 1);
    this.#sales.clear();
    this.#requests = 0;
    this.#ending = undefined;
  }
}
