import { LIMITS } from './limits.ts';

interface AddOn {
  sku: string;
  requires?: readonly string[] | undefined;
}

/** Of the items that have units, those that can be bought. An add-on needs one of its required items among them. */
export function buyable<T extends AddOn>(stocked: readonly T[]): readonly T[] {
  let left = stocked;
  // Each round follows one more step of a chain of add-ons, and no order has a longer chain than this.
  for (let round = 0; round < LIMITS.linesPerOrder && left.some((item) => item.requires); round++) {
    const skus = new Set(left.map(({ sku }) => sku));
    const met = left.filter(({ requires }) => requires?.some((sku) => skus.has(sku)) ?? true);
    if (met.length === left.length) break;
    left = met;
  }
  return left;
}
