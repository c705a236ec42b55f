import { BrokenCircuitError, type CircuitBreakerPolicy, circuitBreaker, handleType, SamplingBreaker } from 'cockatiel';
import { BusyError, NotSentError } from './errors.ts';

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
  onChange: (open: boolean) => void = () => {};

  constructor(name: string) {
    this.#name = name;
    this.#policy = this.#build();
  }

  get open(): boolean {
    return performance.now() < this.#openUntil;
  }

  configure(settings: BreakerSettings): void {
    if (settings.errorPercent === this.#settings.errorPercent && settings.openSeconds === this.#settings.openSeconds)
      return;
    this.#settings = settings;
    this.#policy = this.#build();
    this.#openUntil = 0;
  }

  /** Only a BusyError counts against the dependency. Any other is the fault of that one call. */
  async run<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await this.#policy.execute(call);
    } catch (error) {
      throw error instanceof BrokenCircuitError ? new NotSentError(`the breaker of ${this.#name} is open`) : error;
    }
  }

  #build(): CircuitBreakerPolicy {
    const openMs = this.#settings.openSeconds * 1_000;
    const policy = circuitBreaker(handleType(BusyError), {
      halfOpenAfter: openMs,
      breaker: new SamplingBreaker({ threshold: this.#settings.errorPercent / 100, duration: 5_000, minimumRps: 1 }),
    });
    policy.onBreak(() => {
      this.#openUntil = performance.now() + openMs;
      this.onChange(true);
    });
    policy.onReset(() => this.onChange(false));
    return policy;
  }
}
