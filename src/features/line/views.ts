import { formatTime } from '../../api/strings.ts';
import type { Placed } from '../../sale/commands.ts';
import { awaitsDraw, drawCalledOff, endOf, itemTermsIn, type SaleWithItems } from '../../sale/model.ts';
import { lastSlotEndOf } from '../../sale/slots.ts';
import { ticketOf } from '../draw/shuffle.ts';
import type { Place } from './schemas.ts';

export function placeView(sale: SaleWithItems, { place, position }: Placed, now: number): Place {
  const { id, quantity } = place;
  const skus = [...place.skus];
  const status = statusOf(sale, place, now);
  const undrawn = place.status === 'CLOSED' ? drawCalledOff(sale) : place.status === 'WAITING' && place.turn === null;
  const entered = sale.draw && (place.drawn !== null || undrawn);
  return {
    id,
    saleId: sale.id,
    skus,
    quantity,
    status,
    position: status === 'WAITING' || status === 'WON' ? (position ?? null) : null,
    won: status === 'WON' ? (place.won ?? undefined) : undefined,
    joinedAt: formatTime(place.joinedAt),
    receipt:
      entered && sale.draw
        ? { saleId: sale.id, seedHash: sale.draw.seedHash, ticket: ticketOf(id), skus, quantity }
        : undefined,
  };
}

function statusOf(sale: SaleWithItems, place: Placed['place'], now: number): Place['status'] {
  if (place.status !== 'WAITING') return place.status;
  const endsAt = endOf(sale);
  // Ranks are written a step at a time, and shown only once all are.
  if (place.turn === null || (place.drawn !== null && awaitsDraw(sale))) {
    return drawCalledOff(sale) && now >= endsAt ? 'CLOSED' : 'ENTERED';
  }
  if (place.won !== null) return 'WON';
  const items = place.skus.map((sku) => sale.terms.slots && itemTermsIn(sale, sku));
  return now >= Math.min(endsAt, lastSlotEndOf(sale.terms, items)) ? 'CLOSED' : 'WAITING';
}
