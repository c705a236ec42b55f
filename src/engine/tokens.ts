import { hash, randomFillSync, timingSafeEqual } from 'node:crypto';

const LIFETIME_MS = 5 * 60_000;
const ID_LENGTH = 32;
const SIGNATURE_LENGTH = 22;
const TIME_DIGITS = 12;
const RANDOM_BYTES = (ID_LENGTH - TIME_DIGITS) / 2;

export interface Ticket {
  requestId: string;
  expiresAt: number;
}

/**
 * A token is a request id and a signature over it, the sale and the buyer. The id begins with the time of issue,
 * so nothing is stored and the expiry needs no field of its own.
 */
export class Tokens {
  readonly #key: string;
  readonly #random = Buffer.alloc(RANDOM_BYTES * 400);
  #used = this.#random.length;

  constructor(key: Buffer) {
    this.#key = key.toString('base64');
  }

  newId(now: number): string {
    if (this.#used === this.#random.length) {
      randomFillSync(this.#random);
      this.#used = 0;
    }
    this.#used += RANDOM_BYTES;
    return (
      now.toString(16).padStart(TIME_DIGITS, '0') + this.#random.toString('hex', this.#used - RANDOM_BYTES, this.#used)
    );
  }

  issue(saleId: string, buyerId: string, now: number): Ticket & { token: string } {
    const requestId = this.newId(now);
    return { token: `${requestId}.${this.#sign(requestId, saleId, buyerId)}`, requestId, expiresAt: now + LIFETIME_MS };
  }

  /** Undefined unless this deployment issued the token to this buyer for this sale. It may have expired. */
  open(token: string, saleId: string, buyerId: string): Ticket | undefined {
    const requestId = token.slice(0, ID_LENGTH);
    const given = Buffer.from(token.slice(ID_LENGTH));
    const expected = Buffer.from(`.${this.#sign(requestId, saleId, buyerId)}`);
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    return { requestId, expiresAt: Number.parseInt(requestId.slice(0, TIME_DIGITS), 16) + LIFETIME_MS };
  }

  // SHA-3 cannot be length-extended, so a key in front makes it a MAC. In Node that costs under half of an HMAC.
  #sign(requestId: string, saleId: string, buyerId: string): string {
    return hash('sha3-256', `${this.#key}${requestId}\n${saleId}\n${buyerId}`, 'base64url').slice(0, SIGNATURE_LENGTH);
  }
}
