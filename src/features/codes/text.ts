// The text of a code: how one is made, and which texts are the same code.
import { hash, randomInt } from 'node:crypto';
import { isPlainText } from '../../sale/ids.ts';
import { CODE_LIMITS } from './schemas.ts';

/** Without 0, O, 1, I, L and U, which people misread. Twelve of these hold 58 bits. */
const ALPHABET = '23456789ABCDEFGHJKMNPQRSTVWXYZ';
/** Spaces, dashes, invisible marks, and the apostrophe that an export puts before a code that looks like a number. */
const IGNORED = /[\s\p{Pd}\u2212\p{Cf}'’]/gu;

export function generateCode(): string {
  const group = (): string => Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  return `${group()}-${group()}-${group()}`;
}

/** NFKC turns the full-width letters and digits of a Chinese keyboard into plain ones. */
export const plainCode = (typed: string): string => typed.normalize('NFKC').replace(IGNORED, '').toUpperCase();

/** Passes hold this id, so it must not change. It is a hash, so a pass does not show the code. */
export function codeId(saleId: string, typed: string): string {
  return hash('sha256', `${saleId}\n${plainCode(typed)}`, 'base64url').slice(0, 22);
}

/** Why this text cannot be a code, as the end of a sentence. */
export function faultOfCode(code: string): string | undefined {
  if (plainCode(code) === '') return 'must have more than spaces and dashes';
  if (isPlainText(code, CODE_LIMITS.bytes)) return undefined;
  return `must be at most ${CODE_LIMITS.bytes} bytes of well-formed Unicode without control characters`;
}
