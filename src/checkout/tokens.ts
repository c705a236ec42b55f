import { createHmac, createSecretKey, type KeyObject, randomFillSync, timingSafeEqual } from 'node:crypto';
import { issuedAt, TIME_DIGITS } from '../sale/ids.ts';
import type { Grants } from './entrance.ts';

const LIFETIME_MS = 5 * 60_000;
const ID_LENGTH = 32;
const RANDOM_BYTES = (ID_LENGTH - TIME_DIGITS) / 2;
/** Ends the token of a buyer who has redeemed an access code. */
const CODE_MARK = '.code';

/** What a token says. */
export interface TokenFacts extends Grants {
  requestId: string;
  expiresAt: number;
}

/**
 * A token is a request id and a signature over it, the sale and the buyer. The id begins with the time of issue,
 * so nothing is stored and the expiry needs no field of its own.
 */
export class Tokens {
  readonly #key: KeyObject;
  readonly #random = Buffer.alloc(RANDOM_BYTES * 400);
  #used = this.#random.length;

  constructor(key: Buffer) {
    this.#key = createSecretKey(key);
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

  issue(saleId: string, buyerId: string, now: number, grants: Grants = {}): TokenFacts & { token: string } {
    const requestId = this.newId(now);
    return { token: this.#sign(requestId, saleId, buyerId, grants.hasCode), requestId, expiresAt: now + LIFETIME_MS };
  }

  /** Undefined unless this deployment issued the token to this buyer for this sale. It may have expired. */
  open(token: string, saleId: string, buyerId: string): TokenFacts | undefined {
    const requestId = token.slice(0, ID_LENGTH);
    const given = Buffer.from(token);
    const hasCode = token.endsWith(CODE_MARK) || undefined;
    const expected = Buffer.from(this.#sign(requestId, saleId, buyerId, hasCode));
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    return { requestId, hasCode, expiresAt: issuedAt(requestId) + LIFETIME_MS };
  }

  /** A hash that only this deployment can make. No token's signature starts from the same text. */
  keyedHash(purpose: string, text: string): string {
    return createHmac('sha256', this.#key).update(`for ${purpose}\n${text}`).digest('base64url');
  }

  /** Clients keep their tokens across an upgrade, so these bytes must not change. */
  #sign(requestId: string, saleId: string, buyerId: string, hasCode: Grants['hasCode']): string {
    const mark = hasCode ? CODE_MARK : '';
    const signature = createHmac('sha256', this.#key)
      .update(`${requestId}${mark}\n${saleId}\n${buyerId}`)
      .digest('base64url');
    return `${requestId}.${signature}${mark}`;
  }
}
