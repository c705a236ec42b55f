import { waitAtMost } from './loop.ts';

export interface Lifetime {
  /** How long a value is served as it is, give or take a fifth, so that values loaded together do not expire together. */
  freshMs: number;
  /** How much longer it is served at once while a refresh runs. After that, readers wait for the refresh. */
  staleMs: number;
}

/** Readers who have an old value to fall back on do not wait for a load that has taken this long. */
const PATIENCE_MS = 500;

/** One cached value with a logical expiry. One load runs at a time, and a load that fails leaves the old value. */
export class Refreshing<T> {
  readonly #load: () => Promise<T>;
  readonly #lifetime: Lifetime;
  #held: { value: T } | undefined;
  #freshUntil = 0;
  #staleUntil = 0;
  #loading: Promise<T> | undefined;
  #loadingSince = 0;
  /** The value changed after the load under way began. */
  #outdated = false;

  constructor(lifetime: Lifetime, load: () => Promise<T>) {
    this.#lifetime = lifetime;
    this.#load = load;
  }

  /** The latest value loaded, however old. */
  get held(): T | undefined {
    return this.#held?.value;
  }

  /** Not a promise unless there is something to wait for. */
  get(): T | Promise<T> {
    const held = this.#held;
    if (held === undefined) return this.#refresh();
    const now = performance.now();
    if (now < this.#freshUntil) return held.value;
    const patienceMs = PATIENCE_MS - (this.#loading === undefined ? 0 : now - this.#loadingSince);
    if (now >= this.#staleUntil && patienceMs > 0)
      return waitAtMost(patienceMs, this.#refresh()).then(() => (this.#held ?? held).value);
    if (this.#loading === undefined) this.#refresh().catch(() => {});
    return held.value;
  }

  /** The value is known to have changed, so the next reader waits for a new one. */
  invalidate(): void {
    this.#freshUntil = this.#staleUntil = 0;
    this.#outdated = true;
  }

  #refresh(): Promise<T> {
    if (this.#loading === undefined) return this.#start();
    return this.#outdated ? this.#loading.then(() => this.#loading ?? this.#start()) : this.#loading;
  }

  #start(): Promise<T> {
    const expireIn = (freshMs: number): void => {
      this.#loading = undefined;
      if (this.#outdated) return;
      this.#freshUntil = performance.now() + freshMs * (0.8 + 0.4 * Math.random());
      this.#staleUntil = this.#freshUntil + this.#lifetime.staleMs;
    };
    this.#outdated = false;
    this.#loadingSince = performance.now();
    this.#loading = this.#load().then(
      (value) => {
        this.#held = { value };
        expireIn(this.#lifetime.freshMs);
        return value;
      },
      (error: unknown) => {
        expireIn(Math.min(this.#lifetime.freshMs, PATIENCE_MS));
        throw error;
      },
    );
    return this.#loading;
  }
}
