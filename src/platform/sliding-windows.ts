const SLOTS = 20;
/** Past this many buyers in one window the oldest are forgotten, so they may get more attempts than the limit. */
const MAX_KEYS = 250_000;

/**
 * Counts attempts by key within one process, in the same way as gate/lua/rates.lua. A key's record is a list of times
 * and counts, one pair for each twentieth of a window. Two maps take turns, so old records are dropped all at once.
 */
export class SlidingWindows {
  #current = new Map<string, number[]>();
  #previous = new Map<string, number[]>();
  #turnedAt = 0;

  /** Counts an attempt and returns 0, or returns the milliseconds until one would be allowed. A `cost` of 0 only asks. */
  take(key: string, limit: number, windowMs: number, now: number, cost: 0 | 1 = 1): number {
    if (now - this.#turnedAt >= windowMs || this.#current.size >= MAX_KEYS) {
      [this.#previous, this.#current, this.#turnedAt] = [this.#current, new Map(), now];
    }
    const kept = this.#current.get(key);
    const record = kept ?? this.#previous.get(key);
    if (record === undefined) {
      if (cost > 0) this.#current.set(key, [now, 1]);
      return 0;
    }
    if (kept === undefined) this.#current.set(key, record);
    while ((record[0] ?? now) <= now - windowMs) record.splice(0, 2);
    let total = 0;
    for (let at = 1; at < record.length; at += 2) total += record[at] ?? 0;
    if (total >= limit) return (record[0] ?? now) + windowMs - now;
    if (cost === 0) return 0;

    const slot = (time: number): number => Math.floor((time * SLOTS) / windowMs);
    const [, count = 0] = record.length > 0 && slot(record.at(-2) ?? 0) === slot(now) ? record.splice(-2) : [];
    record.push(now, count + 1);
    return 0;
  }
}
