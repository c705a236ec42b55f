import { LRUCache } from 'lru-cache';
import { SlidingWindows } from '../../platform/sliding-windows.ts';

/** The live settings that limit how fast purchases may come. */
export interface RateLimits {
  buyerRate: { requests: number; windowSeconds: number };
  saleRate: { perSecond: number; burst: number };
}

/** The limits on purchases, where no gate applies them. */
export class PurchaseRates {
  readonly #settings: { readonly current: RateLimits };
  readonly #buyers = new SlidingWindows();
  readonly #buckets = new LRUCache<string, { level: number; at: number }>({ max: 10_000 });

  constructor(settings: { readonly current: RateLimits }) {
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
