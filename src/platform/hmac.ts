import { hash } from 'node:crypto';

const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;
/** Room for any token or usual JWT, at three bytes a character. A longer text gets a buffer of its own. */
const ROOM_BYTES = 4_096;

/**
 * HMAC-SHA256 (RFC 2104) under one key. A purchase checks two of them, and `createHmac` sets the key up again for
 * each, in an object that the collector must then track. That was a tenth of a purchase's time.
 */
export class Hmac {
  readonly #inner = Buffer.alloc(BLOCK_BYTES + ROOM_BYTES);
  readonly #outer = Buffer.alloc(BLOCK_BYTES + DIGEST_BYTES);

  constructor(key: Buffer) {
    const short = key.length > BLOCK_BYTES ? hash('sha256', key, 'buffer') : key;
    for (let at = 0; at < BLOCK_BYTES; at++) {
      this.#inner[at] = (short[at] ?? 0) ^ 0x36;
      this.#outer[at] = (short[at] ?? 0) ^ 0x5c;
    }
  }

  /** In base64url. */
  sign(text: string): string {
    const padded =
      text.length * 3 > ROOM_BYTES
        ? Buffer.concat([this.#inner.subarray(0, BLOCK_BYTES), Buffer.from(text)])
        : this.#inner.subarray(0, BLOCK_BYTES + this.#inner.write(text, BLOCK_BYTES));
    this.#outer.write(hash('sha256', padded, 'binary'), BLOCK_BYTES, 'binary');
    return hash('sha256', this.#outer, 'base64url');
  }

  /** Takes the same time wherever the two differ. */
  verifies(text: string, signature: string): boolean {
    const expected = this.sign(text);
    let difference = expected.length ^ signature.length;
    for (let at = 0; at < expected.length; at++) difference |= expected.charCodeAt(at) ^ signature.charCodeAt(at);
    return difference === 0;
  }
}
