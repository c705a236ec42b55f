import { formatTime } from '../../api/strings.ts';
import type { Placed } from '../../sale/commands.ts';
import { awaitsDraw, drawCalledOff, endOf, type Sale } from '../../sale/model.ts';
import { ticketOf } from '../draw/shuffle.ts';
import type { Place } from './schemas.ts';

export function placeView(sale: Sale, { place, position }: Placed, now: number): Place {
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

function statusOf(sale: Sale, place: Placed['place'], now: number): Place['status'] {
  if (place.status !== 'WAITING') return place.status;
  const endsAt = endOf(sale);
  // Ranks are written a step at a time, and shown only once all are.
  if (place.turn === null || (place.drawn !== null && awaitsDraw(sale))) {
    return drawCalledOff(sale) && now >= endsAt ? 'CLOSED' : 'ENTERED';
  }
  if (place.won !== null) return 'WON';
  return now >= endsAt ? 'CLOSED' : 'WAITING';
}
