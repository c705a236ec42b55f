import { callLimit, type RateLimits } from '../../checkout/admission/rates.ts';
import { SlidingWindows } from '../../platform/sliding-windows.ts';

export type CallKind = 'token' | 'poll' | 'orders' | 'line' | 'room' | 'code' | 'socket';

/** Limits a buyer's calls other than purchases. Each kind of call has an allowance of its own. */
export class CallRates {
  readonly #settings: { readonly current: RateLimits };
  readonly #windows = {
    token: new SlidingWindows(),
    poll: new SlidingWindows(),
    orders: new SlidingWindows(),
    line: new SlidingWindows(),
    room: new SlidingWindows(),
    code: new SlidingWindows(),
    socket: new SlidingWindows(),
  };

  constructor(settings: { readonly current: RateLimits }) {
    this.#settings = settings;
  }

  /** 0, or the milliseconds to wait. */
  take(kind: CallKind, buyerId: string, now: number): number {
    const { buyerRate } = this.#settings.current;
    return this.#windows[kind].take(buyerId, callLimit(buyerRate), buyerRate.windowSeconds * 1_000, now);
  }
}
