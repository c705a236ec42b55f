// The sale of a drill, and what its buyers want.
import type { Random } from '../src/tools/crowd/random.ts';
import type { Selection } from '../src/tools/crowd/record.ts';
import type { Terms } from './checker/evidence.ts';

export const HOUR_MS = 3_600_000;
/** The first slot gives way to the second during most faults, or soon after them. */
export const SECOND_SLOT_AFTER_MS = 2_000;

/**
 * `rare` is gone at once and lives on returns, `scarce` runs out during the fault, and `ample` outlasts it. The first
 * two have more stock than their pool. `early` and `regular` are two waves of one pool.
 */
export function termsOf(openedAt: number) {
  const at = (ms: number): string => new Date(openedAt + ms).toISOString();
  // The start is so near that a gateway that went by a slow clock would refuse.
  const [startsAt, change, endsAt] = [at(-1_000), at(SECOND_SLOT_AFTER_MS), at(HOUR_MS)];
  const terms = {
    title: 'Drill',
    currency: 'CNY',
    startsAt,
    endsAt,
    waitlist: true,
    paymentGraceSeconds: 0,
    limitPerBuyer: 4,
    linesPerOrder: 3,
    limitBy: ['phone'],
    slots: [
      { id: 'first', startsAt, endsAt: change },
      { id: 'second', startsAt: change, endsAt },
    ],
    pools: [
      { id: 'batch', stock: 10 },
      { id: 'waves', stock: 16 },
    ],
    items: [
      { sku: 'rare', title: 'Rare', price: 900, stock: 2, limitPerBuyer: 1, pools: ['batch'] },
      { sku: 'scarce', title: 'Scarce', price: 500, stock: 9, pools: ['batch'] },
      { sku: 'early', title: 'Early', price: 200, pools: ['waves'], slot: 'first' },
      { sku: 'regular', title: 'Regular', price: 300, pools: ['waves'], slot: 'second' },
      { sku: 'ample', title: 'Ample', price: 100, stock: 110 },
      { sku: 'spare', title: 'Spare', price: 50, stock: 30 },
    ],
  };
  return terms satisfies Terms;
}

/** Units by SKU, each with how often a buyer wants them. */
const WISHES: [weight: number, units: Record<string, number>][] = [
  [3, { rare: 1 }],
  [2, { scarce: 1 }],
  [1, { scarce: 2 }],
  [1, { scarce: 3 }],
  [1, { early: 1 }],
  [1, { regular: 1 }],
  [6, { ample: 1 }],
  [1, { ample: 2 }],
  [4, { spare: 1, ample: 1 }],
  [1, { ample: 1, scarce: 1, rare: 1 }],
  [1, { early: 2, scarce: 1 }],
  [1, { early: 1, ample: 1 }],
  [1, { ample: 1, regular: 2 }],
];
const DECK = WISHES.flatMap(([weight, units]) =>
  Array<Selection>(weight).fill(Object.entries(units).map(([sku, quantity]) => ({ sku, quantity }))),
);

export function selectionOf(_buyer: number, random: Random): Selection {
  return DECK[Math.floor(random() * DECK.length)] as Selection;
}
