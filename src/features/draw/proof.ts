// The formats of a proof, a head and a receipt, as docs/draw-proofs.md states them. This file also runs in browsers.
//
// A proof is JSON lines: a heading, then one line for each place in the order of their tickets.
import type { DrawHead, DrawTerms, Prizes } from '../../sale/line/beacon.ts';

export const FIRST_ALGORITHM = 'spillway-draw-1';
/** The same shuffle, with a beacon, pools or removed places. A draw that has none of them uses the first. */
export const SECOND_ALGORITHM = 'spillway-draw-2';

export interface PlainHeading extends Prizes {
  algorithm: string;
  saleId: string;
  seed: string;
  seedHash: string;
  listHash: string;
  places: number;
  /** Absent in the first algorithm. */
  removed?: number;
}

export interface BeaconHeading extends DrawHead {
  algorithm: string;
  seed: string;
  roundSignature: string;
}

export type Heading = PlainHeading | BeaconHeading;

export interface Choice {
  ticket: string;
  quantity: number;
  skus: readonly string[];
}

export interface Entrant extends Choice {
  /** From 1. */
  rank: number;
  won: string | null;
}

/** A place that the shop took out before the draw. It is listed, so that its holder can see that it was counted. */
export interface Removed {
  ticket: string;
  removed: true;
}

export interface PlainReceipt extends Choice {
  saleId: string;
  seedHash: string;
  removed?: true | undefined;
}

export interface SignedReceipt extends PlainReceipt, DrawTerms {
  /** Present if the receipt was given after the head. It then binds the shop to that head. */
  headHash?: string | undefined;
  signature: string;
}

export function headingLine(heading: Heading): string {
  return `${JSON.stringify(heading)}\n`;
}

export function placeLine(place: Entrant | Removed): string {
  if ('removed' in place) return `${JSON.stringify({ ticket: place.ticket, removed: true })}\n`;
  const { ticket, quantity, skus, rank, won } = place;
  return `${JSON.stringify({ ticket, quantity, skus, rank, won })}\n`;
}

// The texts that are hashed or signed. No value can hold a tab or a line feed, so each text has one reading.

const row = (...values: (string | number)[]): string => `${values.join('\t')}\n`;

export const ticketText = (placeId: string): string => `ticket:${placeId}`;
export const mixedSeedText = (seed: string, randomness: string): string => `${seed}:${randomness}`;
export const lotText = (seed: string, listHash: string, ticket: string): string => `${seed}:${listHash}:${ticket}`;

export function listText(place: Choice | Removed): string {
  return 'removed' in place ? row(place.ticket, 'removed') : row(place.ticket, place.quantity, ...place.skus);
}

function termsText(kind: string, { saleId, seedHash, drawAt, chainHash, round, key }: DrawTerms): string {
  return row(SECOND_ALGORITHM, kind, saleId, seedHash, drawAt, chainHash, round, key);
}

export function headText(head: Omit<DrawHead, 'signature'>): string {
  return [
    termsText('head', head),
    row(head.listHash, head.places, head.removed, head.signedAt),
    ...head.stock.map(({ sku, units, pools = [] }) => row('item', sku, units, ...pools)),
    ...(head.pools ?? []).map(({ id, units }) => row('pool', id, units)),
  ].join('');
}

export function receiptText(receipt: Omit<SignedReceipt, 'signature'>): string {
  const { ticket, quantity, skus, removed, headHash = '' } = receipt;
  return termsText(removed ? 'removal' : 'receipt', receipt) + row(ticket, quantity, ...skus) + row(headHash);
}
