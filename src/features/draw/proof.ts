// A proof is JSON lines: a heading, then one line for each entrant in the order of their tickets.
import type { Entrant, Prizes } from './shuffle.ts';

export interface Heading extends Prizes {
  algorithm: string;
  saleId: string;
  seed: string;
  seedHash: string;
  listHash: string;
  places: number;
}

export function headingLine(heading: Heading): string {
  return `${JSON.stringify(heading)}\n`;
}

export function entrantLine({ ticket, quantity, skus, rank, won }: Entrant): string {
  return `${JSON.stringify({ ticket, quantity, skus, rank, won })}\n`;
}
