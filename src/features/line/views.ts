import { formatTime } from '../../api/strings.ts';
import type { Placed } from '../../sale/commands.ts';
import { awaitsDraw, drawCalledOff, endOf, itemTermsIn, type SaleWithItems } from '../../sale/model.ts';
import { lastSlotEndOf } from '../../sale/slots.ts';
import { receiptOf } from '../draw/receipt.ts';
import type { DrawSigner } from '../draw/signer.ts';
import type { Place } from './schemas.ts';

export function placeView(sale: SaleWithItems, { place, position }: Placed, now: number, signer: DrawSigner): Place {
  const { id, quantity } = place;
  const skus = [...place.skus];
  const status = statusOf(sale, place, now);
  const receipt = receiptOf(sale, place, signer);
  return {
    id,
    saleId: sale.id,
    skus,
    quantity,
    status,
    position: status === 'WAITING' || status === 'WON' ? (position ?? null) : null,
    won: status === 'WON' ? (place.won ?? undefined) : undefined,
    joinedAt: formatTime(place.joinedAt),
    receipt: receipt && { ...receipt, skus },
  };
}

function statusOf(sale: SaleWithItems, place: Placed['place'], now: number): Place['status'] {
  if (place.status !== 'WAITING') return place.status;
  const endsAt = endOf(sale);
  // Ranks are written a step at a time, and shown only once all are.
  if (place.turn === null || (place.drawn !== null && awaitsDraw(sale))) {
    return drawCalledOff(sale) && now >= endsAt ? 'CLOSED' : 'ENTERED';
  }
  if (place.won !== null && !itemTermsIn(sale, place.won)?.cancelled) return 'WON';
  const items = place.skus.map((sku) => itemTermsIn(sale, sku));
  return now >= Math.min(endsAt, lastSlotEndOf(sale.terms, items)) ? 'CLOSED' : 'WAITING';
}
