// The times that only a sale file can have: those counted from now, and those on the clocks of its `timeZone`.

import { childPath, isRecord } from '../../api/changes.ts';
import type { SaleInput } from '../../api/sales.ts';
import { formatTime, parseTime } from '../../api/strings.ts';
import { momentsOf, toWall } from '../../api/wall-clock.ts';
import { SALE_SHAPE, type Shape } from '../../features/sales/shape.ts';

const DAY_MS = 86_400_000;
const UNIT_MS = { d: DAY_MS, h: 3_600_000, m: 60_000, s: 1_000 };
const FROM_NOW = /^(?:now|(?:now ?)?\+(?: ?\d{1,6} ?[dhms]){1,4})$/;
const ON_A_DAY = /^(?:(\d{4}-\d\d-\d\d)[t ]|(today|tomorrow|\+\d{1,4}d) )(\d\d?):(\d\d)(:\d\d)?$/;

/** `fault` completes a sentence that starts with the field and its value. */
type TimeReading = { time: string; relative: boolean } | { fault: string };

/** Abbreviations are refused, although some are known: CST is China to one writer and Chicago to another. */
export function isZone(name: string): boolean {
  try {
    toWall(0, name);
    return name === 'UTC' || (name.includes('/') && !/^etc\/gmt[+-]/i.test(name));
  } catch {
    return false;
  }
}

export function readTime(typed: string, zone: string | undefined, now: number): TimeReading {
  if (!Number.isNaN(parseTime(typed))) return { time: typed, relative: false };
  // An `M` could mean months, so it is left as it is, and refused.
  const text = typed.replace(/\s+/g, ' ').replace(/[A-Z]{2,}|[A-LN-Z]/g, (capitals) => capitals.toLowerCase());
  if (FROM_NOW.test(text)) {
    let time = now - (now % 1_000);
    for (const [, count, unit] of text.matchAll(/(\d+) ?([dhms])/g)) {
      time += Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
    }
    return { time: formatTime(time), relative: true };
  }

  const [, date, word = '', hour, minute, seconds = ':00'] = ON_A_DAY.exec(text) ?? [];
  const unreadable = {
    fault: 'but must be a real time with an offset, such as 2027-02-06T20:00:00+08:00, or like tomorrow 10:00 or +2h',
  };
  if (hour === undefined) return unreadable;
  if (zone === undefined) {
    return { fault: 'but has no offset, and the file names no zone. Add a line such as "timeZone: Asia/Shanghai"' };
  }
  const wall = `${date ?? dayFrom(word, zone, now)}T${hour.padStart(2, '0')}:${minute}${seconds}`;
  if (Number.isNaN(parseTime(`${wall}Z`))) return unreadable;
  const [moment, another] = momentsOf(wall, zone);
  if (moment !== undefined && another === undefined) return { time: formatTime(moment), relative: date === undefined };
  const how = moment === undefined ? `skip ${wall}` : `show ${wall} twice`;
  return { fault: `but clocks in ${zone} ${how}. Choose another time, or write the date with an offset` };
}

function dayFrom(word: string, zone: string, now: number): string {
  const days = { today: 0, tomorrow: 1 }[word] ?? Number.parseInt(word, 10);
  return formatTime(Date.parse(`${toWall(now, zone)}Z`) + days * DAY_MS).slice(0, 10);
}

/** `stored` is the same field of the stored sale, if it has one. */
type Replace = (time: string, field: string, stored: unknown) => string;

/** A copy of a sale with each of its times replaced. */
export function mapTimes(input: SaleInput, stored: object | undefined, replace: Replace): SaleInput {
  const walk = ({ format, items, properties }: Shape, value: unknown, old: unknown, field: string): unknown => {
    if (format === 'date-time' && typeof value === 'string') return replace(value, field, old);
    if (items && Array.isArray(value)) {
      // Slots are matched by their ids.
      const byId = new Map(Array.isArray(old) ? old.map((each) => [each.id, each]) : []);
      return value.map((each, index) => walk(items, each, each?.id && byId.get(each.id), `${field}[${index}]`));
    }
    if (!properties || !isRecord(value)) return value;
    const fields = Object.entries(value).map(([name, each]) => {
      return [name, walk(properties[name] ?? {}, each, isRecord(old) ? old[name] : undefined, childPath(field, name))];
    });
    return Object.fromEntries(fields);
  };
  return walk(SALE_SHAPE, input, stored, '') as SaleInput;
}
