// The algorithm of a draw, for the engine and for `spillway draw verify` alike. docs/line.md states it exactly.
import { createHash, hash, randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';

export const ALGORITHM = 'spillway-draw-1';
/** The same shuffle, but a winner must fit the item's pools too. A sale without pools is never drawn by this one. */
export const POOLED_ALGORITHM = 'spillway-draw-2';
const BUCKETS = 256;
/** Entrants handled between two turns of the event loop, so that a million do not stop the server answering. */
const SLICE = 5_000;

const sha256 = (text: string): string => hash('sha256', text);

export const hashOfSeed = (seed: string): string => sha256(seed);

export function newSeed(): { seed: string; seedHash: string } {
  const seed = randomBytes(32).toString('hex');
  return { seed, seedHash: hashOfSeed(seed) };
}

/** A place's public name. It shows neither the buyer, nor the order's id, nor when the place was taken. */
export function ticketOf(placeId: string): string {
  // Copied out of the longer hash, which a slice would keep alive.
  return hash('sha256', `ticket:${placeId}`, 'buffer').toString('hex', 0, 16);
}

export interface Entrant {
  ticket: string;
  quantity: number;
  skus: readonly string[];
  /** Filled in by `drawLots`: from 1, and the SKU won. */
  rank: number;
  won: string | null;
}

/** The units of each item and pool when the draw closed. */
export interface Prizes {
  stock: { sku: string; units: number; pools?: readonly string[] | undefined }[];
  pools?: { id: string; units: number }[] | undefined;
}

export interface Drawn<E> {
  /** The entrants in the order of their tickets. */
  list: E[];
  listHash: string;
  allotted: Map<string, number>;
}

/** Gives each entrant a rank and perhaps an item. The order in which they are passed makes no difference. */
export async function drawLots<E extends Entrant>(
  seed: string,
  { stock, pools = [] }: Prizes,
  entrants: readonly E[],
): Promise<Drawn<E>> {
  const list = await sortByHex(entrants, (entrant) => entrant.ticket);
  const digest = createHash('sha256');
  await inSlices(list, ({ ticket, quantity, skus }) => digest.update(`${[ticket, quantity, ...skus].join('\t')}\n`));
  const listHash = digest.digest('hex');

  const ranked = await sortByHex(list, ({ ticket }) => sha256(`${seed}:${listHash}:${ticket}`));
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
  return { list, listHash, allotted };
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
