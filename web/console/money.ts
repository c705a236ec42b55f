// Amounts move between minor and major units as digits, never through floating point.
import { minorDigits, toMajor } from '../../src/api/money.ts';
import { say } from './words/forms.ts';

export { toMajor };

/** Refuses what it would have to round or guess at: a comma is a decimal mark to some, and groups thousands for others. */
export function toMinor(text: string, currency: string): number {
  const digits = minorDigits(currency);
  const [, whole, fraction = ''] = /^(\d{1,12})(?:\.(\d+))?$/.exec(text.trim()) ?? [];
  if (whole === undefined) throw new RangeError(say.amount(toMajor(1999, currency)));
  if (/[1-9]/.test(fraction.slice(digits)) || fraction.length > Math.max(digits, 2)) {
    throw new RangeError(say.decimals(currency, digits));
  }
  return Number(whole + fraction.slice(0, digits).padEnd(digits, '0'));
}

export function money(minor: number, currency: string): string {
  return `${toMajor(minor, currency).replace(/^\d+/, (whole) => count(Number(whole)))} ${currency}`;
}

export const count = (value: number): string => value.toLocaleString('en');
