import { createRemoteJWKSet, errors, type JWTVerifyGetKey } from 'jose';
import { BusyError } from '../../platform/errors.ts';
import type { Log } from '../../platform/telemetry/log.ts';

const TIMEOUT_MS = 3_000;
/** Older keys are fetched again in the background, so that under traffic no buyer waits for a fetch. */
const RENEW_AFTER_MS = 300_000;
/** Older keys are used only while the JWKS cannot be fetched. */
const FRESH_MS = 600_000;
/** Longer than the night of a sale. After it, a withdrawn key stops working even if the JWKS is still away. */
const USABLE_MS = 12 * 3_600_000;
/** The pause after a fetch. A new key is learnt within it, and made-up key ids cause no more than one fetch in it. */
const MIN_PAUSE_MS = 1_000;
/** The pause doubles with each failure, up to this. */
const MAX_PAUSE_MS = 15_000;

/** The keys of a JWKS. jose's own cache drops its keys when a fetch fails, so this class decides when to fetch. */
export class PublicKeys {
  readonly #keys: ReturnType<typeof createRemoteJWKSet>;
  readonly #log: Log | undefined;
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #nextFetchAt = Number.NEGATIVE_INFINITY;
  #fetching: Promise<void> | undefined;
  /** Set while the latest fetch has failed. */
  #failure: { cause: unknown; pauseMs: number } | undefined;

  constructor(url: string, log: Log | undefined) {
    const never = Number.POSITIVE_INFINITY;
    const options = { timeoutDuration: TIMEOUT_MS, cooldownDuration: never, cacheMaxAge: never };
    this.#keys = createRemoteJWKSet(new URL(url), options);
    this.#log = log;
  }

  readonly find: JWTVerifyGetKey = async (header, jws) => {
    if (this.#ageMs >= (this.#failure ? USABLE_MS : FRESH_MS)) await this.#fetch();
    else if (this.#ageMs >= RENEW_AFTER_MS) void this.#fetch();
    if (this.#ageMs >= USABLE_MS) throw this.#busy(this.#failure?.cause);

    const pick = (): ReturnType<JWTVerifyGetKey> => this.#keys(header, jws);
    try {
      return await pick();
    } catch (error) {
      if (error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw this.#busy(error);
    }
    await this.#fetch();
    if (this.#failure) throw this.#busy(this.#failure.cause);
    return pick();
  };

  get #ageMs(): number {
    return performance.now() - this.#fetchedAt;
  }

  /** The JWT may well be good, and a 401 would log the buyer out. */
  #busy(cause: unknown): BusyError {
    return new BusyError("The shop's public keys could not be fetched.", { cause });
  }

  /** Joins the fetch that is under way, or starts one if the pause is over. It never rejects. */
  async #fetch(): Promise<void> {
    if (performance.now() < this.#nextFetchAt) return;
    this.#fetching ??= this.#reload().finally(() => {
      this.#fetching = undefined;
    });
    await this.#fetching;
  }

  async #reload(): Promise<void> {
    try {
      await this.#keys.reload();
      this.#fetchedAt = performance.now();
      this.#failure = undefined;
    } catch (cause) {
      const pauseMs = this.#failure ? Math.min(2 * this.#failure.pauseMs, MAX_PAUSE_MS) : MIN_PAUSE_MS;
      this.#failure = { cause, pauseMs };
      const keysUsableForSeconds = Math.max(0, Math.round((USABLE_MS - this.#ageMs) / 1_000));
      this.#log?.warn({ err: cause, keysUsableForSeconds }, 'the JWKS could not be fetched');
    }
    this.#nextFetchAt = performance.now() + (this.#failure?.pauseMs ?? MIN_PAUSE_MS);
  }
}
