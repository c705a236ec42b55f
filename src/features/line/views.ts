import { formatTime } from '../../api/strings.ts';
import type { Placed } from '../../sale/commands.ts';
import { awaitsDraw, drawCalledOff, endOf, itemTermsIn, lineEndOf, type SaleWithItems } from '../../sale/model.ts';
import { lastSlotEndOf } from '../../sale/slots.ts';
import { receiptOf } from '../draw/receipt.ts';
import type { DrawSigner } from '../draw/signer.ts';
import type { Place } from './schemas.ts';

export function placeView(sale: SaleWithItems, placed: Placed, now: number, signer: DrawSigner): Place {
  const view = standingView(sale, placed, now);
  const receipt = receiptOf(sale, placed.place, signer);
  return { ...view, receipt: receipt && { ...receipt, skus: view.skus } };
}

/** What the buyer and the shop both see of a place. */
export function standingView(sale: SaleWithItems, { place, position }: Placed, now: number): Omit<Place, 'receipt'> {
  const { id, quantity } = place;
  const skus = [...place.skus];
  const status = statusOf(sale, place, now);
  return {
    id,
    saleId: sale.id,
    skus,
    quantity,
    status,
    position: status === 'WAITING' || status === 'WON' ? (position ?? null) : null,
    won: status === 'WON' ? (place.won ?? undefined) : undefined,
    joinedAt: formatTime(place.joinedAt),
  };
}

export function statusOf(sale: SaleWithItems, place: Placed['place'], now: number): Place['status'] {
  if (place.status !== 'WAITING') return place.status;
  // Ranks are written a step at a time, and shown only once all are.
  if (place.turn === null || (place.drawn !== null && awaitsDraw(sale))) {
    return drawCalledOff(sale) && now >= endOf(sale) ? 'CLOSED' : 'ENTERED';
  }
  if (place.won !== null && !itemTermsIn(sale, place.won)?.cancelled) return 'WON';
  const items = place.skus.map((sku) => itemTermsIn(sale, sku));
  return now >= Math.min(lineEndOf(sale), lastSlotEndOf(sale.terms, items)) ? 'CLOSED' : 'WAITING';
}
