import { LIMITS } from './limits.ts';

export const SALE_ID_PATTERN = '^[a-z0-9][a-z0-9_-]{0,63}$';
export const REQUEST_ID_PATTERN = '^[0-9a-f]{32}$';

// With the `u` flag a surrogate pair is one character, so `Cs` matches lone halves only.
const FORBIDDEN = /[\p{Cc}\p{Cs}]/u;

/** Whether every store keeps this text unchanged. It holds no tab or newline, so those can separate fields. */
export function isPlainText(value: string, maxBytes: number): boolean {
  return !FORBIDDEN.test(value) && Buffer.byteLength(value) <= maxBytes;
}

/** Buyer ids, SKUs and payment ids: the shop's own names, never normalised or compared loosely. */
export function isOpaqueId(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && isPlainText(value, LIMITS.idBytes);
}

/** A request's id begins with this many hex digits of the time at which its token was issued. */
export const TIME_DIGITS = 12;

export function issuedAt(requestId: string): number {
  return Number.parseInt(requestId.slice(0, TIME_DIGITS), 16);
}
