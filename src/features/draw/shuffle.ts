// The algorithm of a draw, as the engine runs it. docs/draw-proofs.md states it exactly.
import { createHash, hash, randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { Prizes } from '../../sale/line/beacon.ts';
import { type Entrant, listText, lotText, type Removed, ticketText } from './proof.ts';

const BUCKETS = 256;
/** Entrants handled between two turns of the event loop, so that a million do not stop the server answering. */
const SLICE = 5_000;

export const hashOfSeed = (seed: string): string => hash('sha256', seed);

export function newSeed(): { seed: string; seedHash: string } {
  const seed = randomBytes(32).toString('hex');
  return { seed, seedHash: hashOfSeed(seed) };
}

/** A place's public name. It shows neither the buyer, nor the order's id, nor when the place was taken. */
export function ticketOf(placeId: string): string {
  // Copied out of the longer hash, which a slice would keep alive.
  return hash('sha256', ticketText(placeId), 'buffer').toString('hex', 0, 16);
}

export interface FinalList {
  /** In the order of their tickets. */
  list: (Entrant | Removed)[];
  listHash: string;
}

/** The order in which the places are passed makes no difference. */
export async function finalList(places: readonly (Entrant | Removed)[]): Promise<FinalList> {
  const list = await sortByHex(places, (place) => place.ticket);
  const digest = createHash('sha256');
  await inSlices(list, (place) => digest.update(listText(place)));
  return { list, listHash: digest.digest('hex') };
}

/** Gives each entrant a rank and perhaps an item. Returns the units that were won, by SKU. */
export async function drawLots(
  seed: string,
  { stock, pools = [] }: Prizes,
  { list, listHash }: FinalList,
): Promise<Map<string, number>> {
  const entrants = list.filter((place): place is Entrant => !('removed' in place));
  const ranked = await sortByHex(entrants, ({ ticket }) => hash('sha256', lotText(seed, listHash, ticket)));
  const allotted = new Map<string, number>();
  const leftInPool = new Map(pools.map(({ id, units }) => [id, { units }]));
  const leftOf = new Map(
    stock.map(({ sku, units, pools: ids = [] }) => [
      sku,
      [{ units }, ...ids.map((id) => leftInPool.get(id) ?? { units: 0 })],
    ]),
  );
  await inSlices(ranked, (entrant, index) => {
    const fits = (sku: string): boolean => leftOf.get(sku)?.every(({ units }) => units >= entrant.quantity) ?? false;
    entrant.rank = index + 1;
    entrant.won = entrant.skus.find(fits) ?? null;
    if (entrant.won === null) return;
    for (const left of leftOf.get(entrant.won) ?? []) left.units -= entrant.quantity;
    allotted.set(entrant.won, (allotted.get(entrant.won) ?? 0) + entrant.quantity);
  });
  return allotted;
}

async function inSlices<T>(values: readonly T[], visit: (value: T, index: number) => unknown): Promise<void> {
  for (const [index, value] of values.entries()) {
    if (index > 0 && index % SLICE === 0) await setImmediate();
    visit(value, index);
  }
}

/** The keys are hashes, so their first byte splits the work evenly into sorts that are each short. */
async function sortByHex<T>(values: readonly T[], keyOf: (value: T) => string): Promise<T[]> {
  const buckets = Array.from({ length: BUCKETS }, (): { key: string; value: T }[] => []);
  await inSlices(values, (value) => {
    const key = keyOf(value);
    buckets[Number.parseInt(key.slice(0, 2), 16)]?.push({ key, value });
  });
  const sorted: T[] = [];
  for (const bucket of buckets) {
    if (values.length > SLICE) await setImmediate();
    for (const { value } of bucket.splice(0).sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))))
      sorted.push(value);
  }
  return sorted;
}
