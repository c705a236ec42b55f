import { secondsFromNow } from './api.ts';

/** The fields of a sale with baskets, pools, slots and a room. It has 130 units: 100 in the park, and 30 for cars. */
export function festivalFields() {
  const [startsAt, noon, endsAt] = [-60, 1_800, 3_600].map((seconds) => secondsFromNow(seconds));
  return {
    startsAt,
    endsAt,
    limitPerBuyer: 6,
    linesPerOrder: 3,
    limitBy: ['phone'],
    room: { opensAt: startsAt, admitPerMinute: 600 },
    pools: [{ id: 'park', title: 'The park', stock: 100 }],
    slots: [
      { id: '007', title: 'Early bird', startsAt, endsAt: noon },
      { id: 'late', startsAt: noon, endsAt },
    ],
    items: [
      { sku: 'adult', title: 'Adult', price: 9_000, pools: ['park'], slot: '007' },
      { sku: 'a, child', title: 'Child', price: 3_000, stock: 80, pools: ['park'], requires: ['adult'] },
      { sku: 'car', title: 'Parking', price: 1_500, stock: 30, requires: ['adult', 'a, child'] },
    ],
  };
}
