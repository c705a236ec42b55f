// What a value means is decided by its field and by how it was typed, never by YAML's guess at its type.
import type { Scalar } from 'yaml';
import type { Shape } from '../../features/sales/shape.ts';

/** `fault` completes a sentence that starts with the field and its value. */
export type Reading = { value: unknown } | { fault: string };

const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
]);

export function typedText(node: Scalar): string {
  return node.source ?? String(node.value);
}

export function readScalar(node: Scalar, { type, format }: Shape, path: string): Reading {
  const text = typedText(node);
  const types = [type].flat();
  if (types.includes('integer')) return readWhole(text.trim(), /(^|\.)(price|originalPrice)$/.test(path));
  if (!types.includes('string')) return { value: BOOLEANS.get(text.trim().toLowerCase()) ?? node.value };
  if (format === 'date-time') return { value: asRfc3339(text.trim()) };
  if (node.type !== 'PLAIN') return { value: text };
  if (types.length > 1) return readClaimValue(text, node.value);

  if (format === 'opaque-id' && /^[“”‘’„]|^\s|\s$/.test(text)) {
    return { fault: 'with a curly quote or an invisible space. Remove that, or put straight quotes around it all' };
  }
  return { value: text };
}

/**
 * What YAML would take out of unquoted text, if its writer may have meant it as a part of the text. `after` is the
 * rest of the line.
 */
export function lostFromText(
  node: Scalar,
  { type, format }: Shape,
  after: string,
  aliased: boolean,
): string | undefined {
  const isId = format === 'opaque-id' || Array.isArray(type);
  if (node.type !== 'PLAIN' || (format !== 'prose' && !isId)) return undefined;
  const symbol = node.anchor && !aliased ? `&${node.anchor}` : node.tag === '!' ? '!' : undefined;
  if (symbol) return `and YAML would drop the ${symbol} before it. Quote the whole text`;
  // Prose can go on with any word after a #. An id or a blank is more likely to be followed by a real comment.
  const ambiguous = isId || node.source === '' ? /^\s*#[^\s#]|^ ?# +\d/ : /^\s*#[^\s#]|^ #/;
  if (!ambiguous.test(after)) return undefined;
  return `and ${after.trim()} after it would be dropped as a comment. Quote the text, with or without that part`;
}

/** A claim is compared strictly, so `1` and `"1"` admit different buyers, and here the quotes decide. */
function readClaimValue(text: string, value: unknown): Reading {
  if (typeof value === 'string' || (value !== null && JSON.stringify(value) === text)) return { value };
  return {
    fault: 'but that could be text or not. Quote it if it is, or else write it as JSON does, such as 7 or true',
  };
}

function readWhole(text: string, isMoney: boolean): Reading {
  if (/^[+-]?(0|[1-9]\d*)$/.test(text)) return { value: Number(text) };
  if (/^0\d+$/.test(text)) {
    return { fault: `but a leading zero can mean octal. If you mean ${Number(text)}, write that` };
  }
  if (isMoney) {
    return { fault: 'but a price is a whole number of minor units, in plain digits. For 99.00 CNY or USD, write 9900' };
  }
  // As spreadsheets write counts. With three zeros it could be thousands.
  if (/^\d+\.00?$/.test(text)) return readWhole(text.replace(/\.0+$/, ''), false);
  if (/^[1-9]\d{0,2}([,._' \u00a0\u202f]\d{3})+$/.test(text)) {
    return {
      fault: `but separators mean different things by country. For ${text.replace(/\D/g, '')}, write just that`,
    };
  }
  return { fault: 'but must be a whole number in plain digits, such as 1000' };
}

const TYPED_TIME = /^(\d{4}-\d\d-\d\d)(?:T| +)(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? *(?:Z|UTC|([+-]\d\d):?(\d\d)?)$/i;

/** Spellings that name one instant beyond doubt. Any other, such as one without an offset, is left to be refused. */
function asRfc3339(text: string): string {
  const [, day, hour, minute, seconds = ':00', offsetHours, offsetMinutes = '00'] = TYPED_TIME.exec(text) ?? [];
  if (hour === undefined) return text;
  return `${day}T${hour.padStart(2, '0')}:${minute}${seconds}${offsetHours ? `${offsetHours}:${offsetMinutes}` : 'Z'}`;
}
