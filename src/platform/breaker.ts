import { type CircuitBreakerPolicy, circuitBreaker, handleWhen, SamplingBreaker } from 'cockatiel';
import { isOutage, NotSentError } from './errors.ts';

export interface BreakerSettings {
  /** The share of failed calls, over five seconds and five calls at least, that opens it. */
  errorPercent: number;
  openSeconds: number;
}

export const DEFAULT_BREAKER: BreakerSettings = { errorPercent: 20, openSeconds: 10 };

/** Stops calling a dependency that keeps failing, so that callers hear at once and it gets room to recover. */
export class Breaker {
  readonly #name: string;
  #settings = DEFAULT_BREAKER;
  #policy: CircuitBreakerPolicy;
  #openUntil = 0;
  /** No call has succeeded since it last opened. */
  #tripped = false;
  onChange: (open: boolean) => void = () => {};

  constructor(name: string) {
    this.#name = name;
    this.#policy = this.#build();
  }

  get open(): boolean {
    return performance.now() < this.#openUntil;
  }

  /** It is open, or no call has succeeded since it was. */
  get failing(): boolean {
    return this.#tripped;
  }

  configure(settings: BreakerSettings): void {
    if (settings.errorPercent === this.#settings.errorPercent && settings.openSeconds === this.#settings.openSeconds)
      return;
    this.#settings = settings;
    this.reset();
  }

  /** Lets calls through and counts afresh. The calls that are under way no longer count. */
  reset(): void {
    this.#policy = this.#build();
    this.#openUntil = 0;
  }

  /** Only an outage counts against the dependency. Any other is the fault of that one call. */
  async run<T>(call: () => Promise<T>): Promise<T> {
    if (this.open) throw new NotSentError(`the breaker of ${this.#name} is open`);
    const policy = this.#policy;
    const value = await policy.execute(call);
    if (this.#tripped && policy === this.#policy) {
      this.#tripped = false;
      this.onChange(false);
    }
    return value;
  }

  // A policy that has opened is replaced, and never gets to be half open. In that state cockatiel holds every caller
  // until one trial call ends, and that may be an audit, or a read that waits a minute on a dead connection.
  #build(): CircuitBreakerPolicy {
    const openMs = this.#settings.openSeconds * 1_000;
    const policy = circuitBreaker(handleWhen(isOutage), {
      halfOpenAfter: openMs,
      breaker: new SamplingBreaker({ threshold: this.#settings.errorPercent / 100, duration: 5_000, minimumRps: 1 }),
    });
    policy.onBreak(() => {
      if (policy !== this.#policy) return;
      this.#policy = this.#build();
      this.#openUntil = performance.now() + openMs;
      this.#tripped = true;
      this.onChange(true);
    });
    return policy;
  }
}
