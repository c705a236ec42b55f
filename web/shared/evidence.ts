// What a page keeps of a draw, to hold its proof against later. Nothing that the shop says afterwards replaces it.
import type { Place, PublicSale, Receipt } from '../../src/client/index.ts';
import type { DrawHead } from '../../src/sale/line/beacon.ts';

export interface KeptHead {
  head: DrawHead;
  seenAt: number;
}

/** The first head that was seen while the draw was closed. */
export function headToKeep(kept: KeptHead | undefined, { draw }: PublicSale, now: number): KeptHead | undefined {
  // A draw that nobody entered can be held again, with a new seed.
  const outdated = kept?.head.places === 0 && kept.head.seedHash !== draw?.seedHash;
  if (kept && !outdated) return kept;
  return draw?.stage === 'closed' && draw.head ? { head: draw.head, seenAt: now } : undefined;
}

export function receiptToKeep(
  kept: Receipt | undefined,
  place: Place | null,
  stage: string | undefined,
): Receipt | undefined {
  if (kept?.headHash !== undefined) return kept;
  if (place?.status === 'LEFT' && stage === 'open') return undefined;
  const given = place?.receipt;
  if (!kept || !given) return kept ?? given;
  // The buyer left and entered again, perhaps on another device.
  if (given.ticket !== kept.ticket) return given;
  // A later receipt may add the head or a removal. One that changes anything else would destroy the evidence of that.
  const addsNews = given.headHash !== undefined || (given.removed && !kept.removed);
  return stage !== 'drawn' && addsNews && promiseOf(given) === promiseOf(kept) ? given : kept;
}

function promiseOf({ seedHash, skus, quantity, drawAt, chainHash, round, key }: Receipt): string {
  return JSON.stringify([seedHash, skus, quantity, drawAt, chainHash, round, key]);
}
