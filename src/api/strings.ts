import { parseRange } from '../platform/addresses.ts';
import { isOpaqueId, isPlainText } from '../sale/ids.ts';
import { LIMITS } from '../sale/limits.ts';

const TIME = /^(\d{4}-\d\d-\d\d)[Tt ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?(?:[Zz]|[+-]\d\d:\d\d)$/;
const LAST_TIME = Date.parse('9999-12-31T23:59:59.999Z');

/** Milliseconds, or NaN unless this is an RFC 3339 time with an offset, from 1970 on. */
export function parseTime(text: string): number {
  const day = TIME.exec(text)?.[1];
  // Date.parse turns February 30 into March 2.
  if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(8))) return Number.NaN;
  const time = Date.parse(text.toUpperCase().replace(' ', 'T'));
  return time >= 0 && time <= LAST_TIME ? time : Number.NaN;
}

export function formatTime(time: number): string {
  return new Date(time).toISOString();
}

function isWebUrl(value: string): boolean {
  return /^https?:\/\/[^\s/]\S*$/i.test(value) && isPlainText(value, LIMITS.urlLength) && URL.canParse(value);
}

export interface Format {
  test(value: string): boolean;
  /** Completes "<field> must be …". */
  expected: string;
}

function urlWith(...placeholders: string[]): Format {
  return {
    test: (value) =>
      isWebUrl(value) && !/[{}]/.test(placeholders.reduce((url, each) => url.replaceAll(each, ''), value)),
    expected: `an http or https URL of at most ${LIMITS.urlLength} bytes, whose only placeholders are ${placeholders.join(' and ')}`,
  };
}

export const FORMATS: Readonly<Record<string, Format>> = {
  'date-time': {
    test: (value) => !Number.isNaN(parseTime(value)),
    expected: 'a real RFC 3339 time with an offset, such as 2027-02-06T20:00:00+08:00',
  },
  'opaque-id': {
    test: isOpaqueId,
    expected: `1 to ${LIMITS.idBytes} bytes of well-formed Unicode without control characters`,
  },
  channel: {
    test: (value) => isPlainText(value, LIMITS.channelBytes),
    expected: `at most ${LIMITS.channelBytes} bytes of well-formed Unicode without control characters`,
  },
  prose: {
    test: (value) => !/[\p{Cs}\0]/u.test(value),
    expected: 'well-formed Unicode without NUL',
  },
  'ip-range': {
    test: (value) => isOpaqueId(value) && parseRange(value) !== undefined,
    expected: 'an IPv4 or IPv6 address or CIDR range, such as 203.0.113.0/24',
  },
  'web-url': {
    test: isWebUrl,
    expected: `an http or https URL of at most ${LIMITS.urlLength} bytes`,
  },
  'checkout-url': urlWith('{orderId}', '{saleId}'),
  'login-url': urlWith('{returnUrl}', '{saleId}'),
};
