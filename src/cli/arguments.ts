// Values as people type them on a command line. A fault here ends the command before anything is sent.
import { InvalidArgumentError } from 'commander';
import { formatTime, parseTime } from '../api/strings.ts';

const UNIT_MS: Readonly<Record<string, number>> = { s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function wholeNumber(text: string): number {
  if (/^(0|[1-9]\d{0,14})$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('Give a whole number in plain digits.');
}

/** A time with an offset, or a length of time from now. */
export function futureTime(text: string): string {
  const [, count, unit = ''] = /^(\d{1,5})([smhd])$/.exec(text.trim()) ?? [];
  const time = count === undefined ? parseTime(text.trim()) : Date.now() + Number(count) * (UNIT_MS[unit] as number);
  if (!Number.isNaN(time)) return formatTime(time);
  throw new InvalidArgumentError('Give a time such as 2027-02-06T20:00:00+08:00, or a length such as 30m, 12h or 7d.');
}

/** For an option that may be repeated, and whose values hold no comma or space. */
export function wordList(text: string, earlier: string[] = []): string[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  // An empty value is a script's unset variable, and must not come to mean "all".
  if (words.length === 0) throw new InvalidArgumentError('It must not be empty.');
  return [...earlier, ...words];
}

/** An id without the spaces that pasting picks up. */
export function pasted(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text.trim();
}
