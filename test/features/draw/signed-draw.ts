// A draw with a beacon, made with the engine's signer and without an engine. Whoever has this can play its operator.
import { DrawSigner } from '../../../src/features/draw/signer.ts';
import { roundFor } from '../../../src/sale/line/beacon.ts';
import { H, proofFor, ticketFor } from './second-opinion.ts';
import { CHAIN, signRound } from './test-chain.ts';

export const DRAW_AT = Date.parse('2027-02-06T13:00:00Z');
export const ROUND = roundFor(CHAIN, DRAW_AT);
export const placeOf = (n) => ({ ticket: ticketFor(`place ${n}`), quantity: 1, skus: ['red', '金'] });

const HONEST = {
  signer: new DrawSigner(Buffer.alloc(32, 1)),
  seed: H('a seed'),
  chain: CHAIN,
  drawAt: DRAW_AT,
  round: ROUND,
  signedAt: DRAW_AT + 1_000,
  stock: [
    { sku: 'red', units: 2, pools: ['hall'] },
    { sku: '金', units: 2, pools: ['hall'] },
  ],
  pools: [{ id: 'hall', units: 3 }],
  places: [...Array.from({ length: 9 }, (_, n) => placeOf(n)), { ...placeOf(9), removed: true }],
};
export const PLACES = HONEST.places;

/** With `changes`, everything is recomputed and signed again, so the result agrees with itself. */
export function signedDraw(changes = {}) {
  const { signer, seed, chain, drawAt, round, signedAt, stock, pools, places, ...rest } = { ...HONEST, ...changes };
  const fixed = { algorithm: 'spillway-draw-2', seed, roundSignature: rest.roundSignature ?? signRound(round) };
  const [{ listHash, removed, seedHash, places: count }, ...list] = proofFor({ ...fixed, stock, pools }, places);
  const sale = { id: 'lanterns', terms: { drawAt }, draw: { seedHash } };
  const beacon = { chain, round, key: signer.publicKey };
  const facts = { listHash, places: count, removed, stock, pools, signedAt: new Date(signedAt).toISOString() };
  const head = signer.head(sale, beacon, facts);
  const receipt = (place, draw) => signer.receipt({ ...sale, draw }, beacon, { saleId: sale.id, seedHash, ...place });
  return {
    head,
    rows: [{ ...fixed, ...head }, ...list],
    receiptAtEntry: (place) => receipt(place, { seedHash }),
    receiptAfterHead: (place) => receipt(place, { seedHash, head }),
  };
}
