// A proof is JSON lines: a heading, then one line for each entrant in the order of their tickets.
import type { Entrant } from './shuffle.ts';

export interface Heading {
  algorithm: string;
  saleId: string;
  seed: string;
  seedHash: string;
  listHash: string;
  places: number;
  /** The units of each item when the draw closed. */
  stock: { sku: string; units: number }[];
}

export function headingLine(heading: Heading): string {
  return `${JSON.stringify(heading)}\n`;
}

export function entrantLine({ ticket, quantity, skus, rank, won }: Entrant): string {
  return `${JSON.stringify({ ticket, quantity, skus, rank, won })}\n`;
}
