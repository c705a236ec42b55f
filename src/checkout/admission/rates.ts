// Rate limits within one process: of purchases on the direct path, and of buyers' other calls.
import { LRUCache } from 'lru-cache';
import type { LiveSettings } from '../../features/settings/live-settings.ts';

const SLOTS = 20;
/** Past this many buyers in one window the oldest are forgotten, which errs on the side of serving them. */
const MAX_KEYS = 250_000;

/** Sliding windows, kept as gate/lua/rates.lua keeps them: times and counts by slot, in two maps that take turns. */
export class Windows {
  #current = new Map<string, number[]>();
  #previous = new Map<string, number[]>();
  #turnedAt = 0;

  /** Counts an attempt and returns 0, or returns the milliseconds until one would be allowed. */
  take(key: string, limit: number, windowMs: number, now: number): number {
    if (now - this.#turnedAt >= windowMs || this.#current.size >= MAX_KEYS) {
      [this.#previous, this.#current, this.#turnedAt] = [this.#current, new Map(), now];
    }
    const kept = this.#current.get(key);
    const record = kept ?? this.#previous.get(key);
    if (record === undefined) {
      this.#current.set(key, [now, 1]);
      return 0;
    }
    if (kept === undefined) this.#current.set(key, record);
    while ((record[0] ?? now) <= now - windowMs) record.splice(0, 2);
    let total = 0;
    for (let at = 1; at < record.length; at += 2) total += record[at] ?? 0;
    if (total >= limit) return (record[0] ?? now) + windowMs - now;

    const slot = (time: number): number => Math.floor((time * SLOTS) / windowMs);
    const [, count = 0] = record.length > 0 && slot(record.at(-2) ?? 0) === slot(now) ? record.splice(-2) : [];
    record.push(now, count + 1);
    return 0;
  }
}

/** The limits on purchases, where no gate applies them. */
export class PurchaseRates {
  readonly #settings: LiveSettings;
  readonly #buyers = new Windows();
  readonly #buckets = new LRUCache<string, { level: number; at: number }>({ max: 10_000 });

  constructor(settings: LiveSettings) {
    this.#settings = settings;
  }

  /** 0, or the milliseconds to wait. */
  take(saleId: string, buyerId: string, now: number): number {
    const { buyerRate, saleRate } = this.#settings.current;
    const bucket = this.#buckets.get(saleId) ?? { level: saleRate.burst, at: now };
    bucket.level = Math.min(saleRate.burst, bucket.level + (Math.max(now - bucket.at, 0) * saleRate.perSecond) / 1_000);
    bucket.at = now;
    this.#buckets.set(saleId, bucket);
    if (bucket.level < 1) return Math.ceil(((1 - bucket.level) * 1_000) / saleRate.perSecond);
    const waitMs = this.#buyers.take(`${saleId}:${buyerId}`, buyerRate.requests, buyerRate.windowSeconds * 1_000, now);
    if (waitMs === 0) bucket.level--;
    return waitMs;
  }

  /** For an attempt that turned out to be over the buyer's own limit, and so must cost the others nothing. */
  giveBack(saleId: string): void {
    const bucket = this.#buckets.get(saleId);
    if (bucket) bucket.level++;
  }
}

export type CallKind = 'token' | 'poll' | 'orders' | 'line' | 'socket';

/** Limits each other kind of call apart, so that none uses up another's allowance, or that of purchases. */
export class CallRates {
  readonly #settings: LiveSettings;
  readonly #windows = {
    token: new Windows(),
    poll: new Windows(),
    orders: new Windows(),
    line: new Windows(),
    socket: new Windows(),
  };

  constructor(settings: LiveSettings) {
    this.#settings = settings;
  }

  /** 0, or the milliseconds to wait. However tight purchases are set, ten calls a second pass. */
  take(kind: CallKind, buyerId: string, now: number): number {
    const { requests, windowSeconds } = this.#settings.current.buyerRate;
    return this.#windows[kind].take(buyerId, 10 * Math.max(requests, windowSeconds, 10), windowSeconds * 1_000, now);
  }
}
