// The steps of docs/draw-proofs.md, word for word. It must import nothing from src/.
import { createHash } from 'node:crypto';

export const H = (text) => createHash('sha256').update(text, 'utf8').digest('hex');
const lowestFirst = (keyOf) => (a, b) => (keyOf(a) < keyOf(b) ? -1 : 1);
const row = (...values) => `${values.join('\t')}\n`;

export const ticketFor = (placeId) => H(`ticket:${placeId}`).slice(0, 32);

/** A whole proof, heading first, that agrees with itself. But for a head's signature, it is all that a forger needs. */
export function proofFor(given, places) {
  const { seed, stock, pools = [], roundSignature } = given;
  const list = places.map(({ ticket, quantity, skus, removed }) =>
    removed ? { ticket, removed } : { ticket, quantity, skus },
  );
  list.sort(lowestFirst((place) => place.ticket));
  const listHash = H(
    list.map((p) => (p.removed ? row(p.ticket, 'removed') : row(p.ticket, p.quantity, ...p.skus))).join(''),
  );
  const entrants = list.filter((place) => !place.removed);
  const mixed = roundSignature ? H(`${seed}:${H(Buffer.from(roundSignature, 'hex'))}`) : seed;
  const lots = new Map(entrants.map((place) => [place, H(`${mixed}:${listHash}:${place.ticket}`)]));
  const inPool = Object.fromEntries(pools.map(({ id, units }) => [id, { units }]));
  const left = Object.fromEntries(
    stock.map(({ sku, units, pools = [] }) => [sku, [{ units }, ...pools.map((id) => inPool[id])]]),
  );
  let rank = 0;
  for (const place of entrants.toSorted(lowestFirst((each) => lots.get(each)))) {
    place.rank = ++rank;
    place.won = place.skus.find((sku) => left[sku].every(({ units }) => units >= place.quantity)) ?? null;
    for (const counter of place.won === null ? [] : left[place.won]) counter.units -= place.quantity;
  }
  const removed = given.algorithm === 'spillway-draw-1' ? undefined : list.length - entrants.length;
  return [{ ...given, seedHash: H(seed), listHash, places: entrants.length, removed }, ...list];
}

const firstRow = (kind, of) =>
  row('spillway-draw-2', kind, of.saleId, of.seedHash, of.drawAt, of.chainHash, of.round, of.key);

export const textOfHead = (head) =>
  firstRow('head', head) +
  row(head.listHash, head.places, head.removed, head.signedAt) +
  head.stock.map(({ sku, units, pools = [] }) => row('item', sku, units, ...pools)).join('') +
  (head.pools ?? []).map(({ id, units }) => row('pool', id, units)).join('');

export const textOfReceipt = (receipt) =>
  firstRow(receipt.removed ? 'removal' : 'receipt', receipt) +
  row(receipt.ticket, receipt.quantity, ...receipt.skus) +
  row(receipt.headHash ?? '');

export const toText = (rows) => rows.map((each) => `${JSON.stringify(each)}\n`).join('');

export const toRows = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
