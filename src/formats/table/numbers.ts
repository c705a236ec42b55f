// Counts and amounts, as any country writes them. A spelling that has two meanings is refused.
import { minorDigits } from '../../api/money.ts';
import { type Cell, contentOf } from './cells.ts';
import { quoted, refuse } from './faults.ts';

const UNGROUPED = /^\+?(?<whole>\d{0,15})(?:[.,](?<fraction>\d{1,20}))?$/;
const GROUPED =
  /^\+?(?<whole>[1-9]\d{0,2}(?<mark>[ ,.'’])\d{3}(?:\k<mark>\d{3}){0,3})(?:(?!\k<mark>)[.,](?<fraction>\d{1,20}))?$/;
/** 1,299 and 1.299 are each about one in some countries, and over a thousand in others. */
const AMBIGUOUS = /^\+?[1-9]\d{0,2}[.,]\d{3}$/;

/** The digits before and after the decimal mark, without the zeros at the end. */
function digitsOf(text: string, cell: Cell, pointIsDecimal: boolean): [whole: string, fraction: string] | undefined {
  if (AMBIGUOUS.test(text) && cell.kind !== 'number' && !(pointIsDecimal && text.includes('.'))) {
    refuse((words) => words.ambiguous(quoted(cell.text), text.replace(/\D/g, '')));
  }
  const { whole, fraction = '' } = (UNGROUPED.exec(text) ?? GROUPED.exec(text))?.groups ?? {};
  if (whole === undefined || whole + fraction === '') return undefined;
  return [whole.replace(/\D/g, ''), fraction.replace(/0+$/, '')];
}

/** A spreadsheet rounds what it shows as 1.30E+01. That is safe only if the digits reach down to the minor unit. */
function scientific(text: string, digits: number): [whole: string, fraction: string] | undefined {
  const [, first, rest = '', exponent] = /^(\d)(?:[.,](\d{1,20}))?E\+?(\d\d?)$/i.exec(text) ?? [];
  if (first === undefined) return undefined;
  const shift = Number(exponent);
  if (rest.length - shift < digits) refuse((words) => words.rounded(quoted(text)));
  return [first + rest.slice(0, shift), rest.slice(shift).replace(/0+$/, '')];
}

export function asWhole(cell: Cell): number {
  const text = contentOf(cell).normalize('NFKC');
  const [whole, fraction] = scientific(text, 0) ?? digitsOf(text, cell, false) ?? [];
  return fraction === '' ? Number(whole) : refuse((words) => words.notWhole(quoted(cell.text)));
}

/** An amount in major units, such as 19.99, as minor units. It is never rounded. */
export function asMoney(cell: Cell, currency: string): number {
  const digits = minorDigits(currency);
  const text = contentOf(cell).normalize('NFKC').toUpperCase();
  const sign = signsOf(currency).find((each) => text.startsWith(each) || text.endsWith(each)) ?? '';
  const figure = text.replace(sign, '').trim();
  const [whole, fraction = ''] = scientific(figure, digits) ?? digitsOf(figure, cell, digits >= 3) ?? [];
  if (fraction.length > digits) refuse((words) => words.decimals(quoted(cell.text), currency, digits));
  const minor = whole === undefined ? Number.NaN : Number(whole + fraction.padEnd(digits, '0'));
  return Number.isSafeInteger(minor) ? minor : refuse((words) => words.notAmount(quoted(cell.text), currency));
}

const signs = new Map<string, string[]>([['CNY', ['CNY', 'RMB', 'CN¥', '¥', '元']]]);

/** What may stand beside an amount. The sign of another currency is a mistake, and is not among these. */
export function signsOf(currency: string): string[] {
  if (!/^[A-Z]{3}$/.test(currency)) return [];
  const sign = (currencyDisplay: 'symbol' | 'narrowSymbol'): string =>
    (0)
      .toLocaleString('en', { style: 'currency', currency, currencyDisplay })
      .replace(/\s*0[.0]*/, '')
      .toUpperCase();
  const known = signs.get(currency) ?? [currency, sign('symbol'), sign('narrowSymbol')];
  signs.set(currency, known);
  return known;
}
