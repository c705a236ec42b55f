// The six steps of docs/line.md, word for word. It must import nothing from src/.
import { createHash } from 'node:crypto';

const H = (text) => createHash('sha256').update(text, 'utf8').digest('hex');
const lowestFirst = (keyOf) => (a, b) => (keyOf(a) < keyOf(b) ? -1 : 1);

export const ticketFor = (placeId) => H(`ticket:${placeId}`).slice(0, 32);

/** A whole proof, heading first, that agrees with itself. It is also all that a forger needs. */
export function proofFor({ saleId, seed, stock }, places) {
  const list = places.map(({ ticket, quantity, skus }) => ({ ticket, quantity, skus }));
  list.sort(lowestFirst((place) => place.ticket));
  const listHash = H(list.map((place) => `${place.ticket}\t${place.quantity}\t${place.skus.join('\t')}\n`).join(''));
  const lots = new Map(list.map((place) => [place, H(`${seed}:${listHash}:${place.ticket}`)]));
  const left = Object.fromEntries(stock.map(({ sku, units }) => [sku, units]));
  let rank = 0;
  for (const place of list.toSorted(lowestFirst((each) => lots.get(each)))) {
    place.rank = ++rank;
    place.won = place.skus.find((sku) => left[sku] >= place.quantity) ?? null;
    if (place.won !== null) left[place.won] -= place.quantity;
  }
  const heading = {
    algorithm: 'spillway-draw-1',
    saleId,
    seed,
    seedHash: H(seed),
    listHash,
    places: list.length,
    stock,
  };
  return [heading, ...list];
}

export const toText = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export const toRows = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
