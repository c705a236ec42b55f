import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { changesBetween } from '../../src/api/changes.ts';
import { parseSaleFile } from '../../src/cli/sale/file.ts';
import { prepare } from '../../src/cli/sale/prepare.ts';
import { definitionOf } from '../../src/features/sales/shape.ts';

/** In Shanghai it is already 14 March. New York's clocks go forward on that day. */
const NOW = Date.parse('2027-03-13T17:30:15.250Z');
const DAY = 86_400_000;
const REST = 'title: Drop\ncurrency: CNY\nitems: [{sku: red, title: Red, price: 1, stock: 1}]\n';

const parse = (text: string, now = NOW) => parseSaleFile(Buffer.from(text + REST), 'drop.yaml', undefined, now);
const startOf = (time: string, zone: string) =>
  parse(`startsAt: ${time}\nendsAt: +9d\ntimeZone: ${zone}\n`).input.startsAt;

describe("a sale file's times", () => {
  it.each([
    ['now', '', '2027-03-13T17:30:15'],
    ['+2h', '', '2027-03-13T19:30:15'],
    ['Now + 1d 90m', '', '2027-03-14T19:00:15'],
    ['today 20:00', 'Asia/Shanghai', '2027-03-14T12:00:00'],
    ['TOMORROW  9:05', 'Asia/Shanghai', '2027-03-15T01:05:00'],
    ['tomorrow 10:00', 'America/New_York', '2027-03-14T14:00:00'],
    ['+3d 10:00', 'UTC', '2027-03-16T10:00:00'],
    ['2027-02-06T20:00', 'Asia/Kolkata', '2027-02-06T14:30:00'],
  ])('read %j in %j', (time, zone, utc) => {
    expect(startOf(time, zone)).toBe(`${utc}.000Z`);
  });

  it.each([
    ['tomorrow 10:00', '', /:1: startsAt .*timeZone/],
    ['tomorrow 10:00', 'CST', /:3: timeZone is "CST"/],
    ['tomorrow 10:00', 'Asia/Shangai', /:3: timeZone/],
    ['tomorrow 2:30', 'America/New_York', /:1: .*skip 2027-03-14T02:30/],
    ['2027-11-07 01:30', 'America/New_York', /:1: .*twice/],
    ...['tomorrow', 'today 25:00', '2027-02-30 10:00', '+2', '+1M'].map((time) => [time, 'UTC', /:1: .*real time/]),
  ])('refuse %j in %j', (time, zone, message) => {
    expect(() => startOf(time, zone)).toThrow(message);
  });

  const slot = (id: string, hour: number) =>
    `  - {id: ${id}, startsAt: today ${hour}:00, endsAt: today ${hour + 1}:00}\n`;
  const rounds = (slots: string) => `timeZone: UTC\nstartsAt: now\nendsAt: +2d\nslots:\n${slots}`;
  const stored = { ...definitionOf(prepare(parse(rounds(slot('late', 20))), undefined).input), state: 'OPEN' };
  const changes = (prepared) =>
    changesBetween(definitionOf(stored), definitionOf(prepared.input)).map(({ field }) => field);

  it('do not move a stored sale or its slots, unless it is rescheduled', () => {
    const file = parse(rounds(slot('new', 18) + slot('late', 20)), NOW + DAY);
    expect(changes(prepare(file, stored))).toEqual(['slots["new"]']);
    expect(prepare(file, stored).kept).toEqual(['startsAt', 'endsAt', 'slots[1].startsAt', 'slots[1].endsAt']);
    expect(changes(prepare(file, stored, true))).toEqual(expect.arrayContaining(['endsAt', 'slots["late"].startsAt']));
    const dated = parse(rounds(slot('late', 20)).replace('+2d', '2027-04-01 10:00'), NOW + DAY);
    expect(changes(prepare(dated, stored))).toEqual(['endsAt']);
  });

  it('leave a sale ended that was ended before its slots', () => {
    const ended = { ...stored, state: 'ENDED', endsAt: '2027-03-13T18:00:00.000Z' };
    expect(prepare(parse(rounds(slot('late', 20))), ended).input.endsAt).toBe(ended.endsAt);
  });

  it('keep the example fresh in any year', () => {
    const now = NOW + 5_000 * DAY;
    const file = parseSaleFile(readFileSync('examples/sale.yaml'), 'sale.yaml', undefined, now);
    const { startsAt, endsAt } = prepare(file, undefined).input;
    expect([Date.parse(startsAt) <= now, Date.parse(endsAt) > now]).toEqual([true, true]);
  });
});
