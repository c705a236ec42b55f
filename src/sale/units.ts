// A sale's units in all. Items that share a pool show the same units, so their figures cannot be added up.

interface ItemFigures {
  pools?: readonly string[] | undefined;
  available: number;
  unpaid: number;
  paid: number;
  writtenOff: number;
}

interface Figures {
  items: readonly ItemFigures[];
  pools?: readonly { id: string; available: number }[] | undefined;
}

export interface Units {
  /** Those that are available or taken. */
  stock: number;
  /** Those that can all be sold. */
  available: number;
  unpaid: number;
  paid: number;
}

/**
 * Counts as if each item in turn were sold out. Items in fewer pools go first, as they leave the most for the others.
 * Where pools overlap in part, another mix of items may sell more.
 */
export function unitsIn({ items, pools = [] }: Figures): Units {
  const left = new Map(pools.map(({ id, available }) => [id, available]));
  const units = { stock: 0, available: 0, unpaid: 0, paid: 0 };
  for (const item of items.toSorted((a, b) => (a.pools?.length ?? 0) - (b.pools?.length ?? 0))) {
    const { pools: ids = [], unpaid, paid, writtenOff } = item;
    const available = Math.min(item.available, ...ids.map((id) => left.get(id) ?? 0));
    for (const id of ids) left.set(id, (left.get(id) ?? 0) - available);
    units.stock += available + unpaid + paid + writtenOff;
    units.available += available;
    units.unpaid += unpaid;
    units.paid += paid;
  }
  return units;
}
