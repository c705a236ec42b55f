import { expect, it } from 'vitest';
import { shifted } from '../../src/cli/sale/copy.ts';
import { SALE_SHAPE } from '../../src/features/sales/shape.ts';

/** A value with every field. A time is known by its name too, so one that lacks the format is found. */
function filled(shape, time: string, name = '') {
  if (shape.format === 'date-time' || /(At|Until|Time)$/.test(name)) return time;
  if (shape.items) return [filled(shape.items, time)];
  if (!shape.properties) return 'other';
  return Object.fromEntries(Object.entries(shape.properties).map(([key, each]) => [key, filled(each, time, key)]));
}

it('moves every time that a sale can have, and nothing else', () => {
  const [before, after] = ['2027-02-06T12:00:00.000Z', '2027-03-01T00:30:00.000Z'];
  const copy = shifted(filled(SALE_SHAPE, before), after);
  expect(copy).toEqual(filled(SALE_SHAPE, after));
  expect([copy.slots?.[0].endsAt, copy.presale?.startsAt, copy.room?.opensAt, copy.drawAt]).toEqual(
    Array(4).fill(after),
  );
});
