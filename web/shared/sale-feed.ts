import { type Client, createClient } from '../../src/client/buyer.ts';
import { SpillwayError } from '../../src/client/error.ts';
import type { PublicSale } from '../../src/client/index.ts';
import type { Phase } from './buyer-state.ts';
import { headToKeep, type KeptHead } from './evidence.ts';
import { repeat } from './repeat.ts';
import { changesAround, phaseOf } from './rules.ts';
import { onDevice } from './saved.ts';
import { Store } from './store.ts';

const REFRESH_MS: Record<Phase, number> = {
  scheduled: 15_000,
  presale: 5_000,
  open: 5_000,
  review: 15_000,
  drawing: 3_000,
  paused: 5_000,
  ended: 60_000,
};
const MISSING_REFRESH_MS = 15_000;
const CLOCK_REFRESH_MS = 600_000;
/** A sale's page may be cached for seconds. A greater difference means that this device's clock was changed. */
const CLOCK_DOUBT_MS = 30_000;

export interface SaleState {
  sale?: PublicSale | undefined;
  phase: Phase;
  /** As in `Facts`. */
  reached: number;
  /** When this copy of the sale was asked for, by `performance.now()`. */
  askedAt: number;
  trouble?: 'missing' | 'offline' | undefined;
  keptHead?: KeptHead | undefined;
}

/** One sale as everybody sees it, kept fresh, and the server's clock. */
export class SaleFeed extends Store<SaleState> {
  readonly url: string;
  readonly saleId: string;
  readonly refresh: () => void;
  readonly checkClock: () => void;
  readonly #client: Client;
  readonly #signal: AbortSignal;
  #offsetMs: number | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(url: string, saleId: string, signal: AbortSignal) {
    super({ phase: 'scheduled', reached: 0, askedAt: 0 });
    this.url = url;
    this.saleId = saleId;
    this.#signal = signal;
    this.#client = createClient({ url, retries: 0 });
    this.refresh = repeat(() => this.#read(), signal);
    this.checkClock = repeat(async () => {
      this.#offsetMs = await this.#client.clockOffset({ signal });
      this.#tick();
      return CLOCK_REFRESH_MS;
    }, signal);
  }

  now(): number {
    return Date.now() + (this.#offsetMs ?? 0);
  }

  async #read(): Promise<number> {
    try {
      const askedAt = performance.now();
      const sale = await this.#client.sale(this.saleId, { signal: this.#signal });
      const serverTime = Date.parse(sale.serverTime);
      this.#offsetMs ??= serverTime - Date.now();
      if (Math.abs(serverTime - this.now()) > CLOCK_DOUBT_MS) this.checkClock();
      const now = this.now();
      this.set({
        sale,
        phase: phaseOf(sale, now),
        reached: changesAround(sale, now).reached,
        askedAt,
        trouble: undefined,
        keptHead: sale.draw && this.#keepHead(sale),
      });
      this.#tick();
      return REFRESH_MS[this.state.phase];
    } catch (error) {
      if (error instanceof SpillwayError && (error.code === 'unknown_sale' || error.code === 'invalid_request')) {
        this.set({ sale: undefined, trouble: 'missing' });
        return MISSING_REFRESH_MS;
      }
      this.set({ trouble: 'offline' });
      throw error;
    }
  }

  #keepHead(sale: PublicSale): KeptHead | undefined {
    const key = ['head', this.url, this.saleId];
    const before = onDevice.load<KeptHead>(key) ?? this.state.keptHead;
    // The later of the two clocks, so that the shop's clock cannot make a late head look early.
    const kept = headToKeep(before, sale, Math.max(Date.now(), this.now()));
    if (kept !== before) onDevice.save(key, kept);
    return kept;
  }

  /** At least each second, because a long timer stands still while a phone sleeps. */
  #tick(): void {
    clearTimeout(this.#timer);
    const { sale } = this.state;
    if (!sale || this.#signal.aborted) return;
    const now = this.now();
    const { reached, next } = changesAround(sale, now);
    this.#timer = setTimeout(() => this.#tick(), Math.min(1_000, next - now));
    const phase = phaseOf(sale, now);
    if (phase !== this.state.phase || reached !== this.state.reached) this.set({ phase, reached });
  }
}
