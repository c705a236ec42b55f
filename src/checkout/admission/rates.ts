import { LRUCache } from 'lru-cache';
import { SlidingWindows } from '../../platform/sliding-windows.ts';

/** The live settings that limit how fast purchases may come. */
export interface RateLimits {
  buyerRate: { requests: number; windowSeconds: number };
  saleRate: { perSecond: number; burst: number };
}

/** Refusals that are stored for one buyer. */
const STORED_REFUSALS = { limit: 10, windowMs: 60_000 };
/** Times that a buyer's result is looked for in vain, outside the purchase limits. */
const MISSES = { limit: 10, windowMs: 10_000 };

/** One buyer's calls of one kind in a window. However tight purchases are set, ten calls a second pass. */
export function callLimit({ requests, windowSeconds }: RateLimits['buyerRate']): number {
  return 10 * Math.max(requests, windowSeconds, 10);
}

/** The limits on purchases where no gate applies them, and on what one buyer's purchases may cost the ledger. */
export class PurchaseRates {
  readonly #settings: { readonly current: RateLimits };
  readonly #buyers = new SlidingWindows();
  readonly #reads = new SlidingWindows();
  readonly #storedRefusals = new SlidingWindows();
  readonly #misses = new LRUCache<string, number>({ max: 10_000, ttl: MISSES.windowMs, noUpdateTTL: true });
  readonly #buckets = new LRUCache<string, { level: number; at: number }>({ max: 10_000 });

  constructor(settings: { readonly current: RateLimits }) {
    this.#settings = settings;
  }

  /** 0, or the milliseconds to wait. */
  take(saleId: string, buyerId: string, now: number): number {
    const { saleRate } = this.#settings.current;
    const bucket = this.#buckets.get(saleId) ?? { level: saleRate.burst, at: now };
    bucket.level = Math.min(saleRate.burst, bucket.level + (Math.max(now - bucket.at, 0) * saleRate.perSecond) / 1_000);
    bucket.at = now;
    this.#buckets.set(saleId, bucket);
    if (bucket.level < 1) return Math.ceil(((1 - bucket.level) * 1_000) / saleRate.perSecond);
    const waitMs = this.takeOfBuyer(saleId, buyerId, now);
    if (waitMs === 0) bucket.level--;
    return waitMs;
  }

  /** Like `take`, for a purchase that does not count against the sale's rate. */
  takeOfBuyer(saleId: string, buyerId: string, now: number): number {
    const { requests, windowSeconds } = this.#settings.current.buyerRate;
    return this.#buyers.take(`${saleId}:${buyerId}`, requests, windowSeconds * 1_000, now);
  }

  /** For a read of the ledger that `take` does not count, such as for an early click. 0, or the milliseconds to wait. */
  takeRead(buyerId: string, now: number): number {
    const { buyerRate } = this.#settings.current;
    return this.#reads.take(buyerId, callLimit(buyerRate), buyerRate.windowSeconds * 1_000, now);
  }

  /** 0, or the milliseconds to wait. */
  takeStoredRefusal(buyerId: string, now: number): number {
    return this.#storedRefusals.take(buyerId, STORED_REFUSALS.limit, STORED_REFUSALS.windowMs, now);
  }

  /** Whether a purchase may still turn out to be a winner's resend, which is free. */
  mayLookUp(buyerId: string, now: number): boolean {
    return (this.#misses.get(buyerId) ?? 0) < MISSES.limit && this.takeRead(buyerId, now) === 0;
  }

  noteMiss(buyerId: string): void {
    this.#misses.set(buyerId, (this.#misses.get(buyerId) ?? 0) + 1);
  }

  /** For an attempt that turned out to be over the buyer's own limit, and so must cost the others nothing. */
  giveBack(saleId: string): void {
    const bucket = this.#buckets.get(saleId);
    if (bucket) bucket.level++;
  }
}
