// The bodies of the events of places, draws and sales.
import { formatTime } from '../../api/strings.ts';
import type { Lot } from '../../sale/line/place.ts';
import { endOf, type Sale } from '../../sale/model.ts';
import type { News, PlaceNews } from '../../sale/news.ts';
import type { PlaceEvent, SaleEvent } from './schemas.ts';

type Data = PlaceEvent['data'];

function placeData(sale: Sale, place: Omit<PlaceNews['place'], 'turn'>, status: Data['status']): Data {
  const { id, buyerId, skus, quantity, channel, joinedAt, drawn: rank, reason } = place;
  const asked = { skus: [...skus], quantity, channel: channel || null };
  return { id, saleId: sale.id, buyerId, ...asked, status, joinedAt: formatTime(joinedAt), rank, reason };
}

export function lotView(sale: Sale, lot: Lot & { buyerId: string }, timestamp: string): PlaceEvent {
  if (lot.won === null) return { type: 'place.lost', timestamp, data: placeData(sale, lot, 'WAITING') };
  return { type: 'place.won', timestamp, data: { ...placeData(sale, lot, 'WON'), won: lot.won } };
}

export function newsView(sale: Sale, news: News, timestamp: string): PlaceEvent | SaleEvent {
  if ('place' in news) {
    const { type, place } = news;
    const joined = place.turn === null ? 'ENTERED' : 'WAITING';
    const statuses = { 'place.joined': joined, 'place.removed': 'REMOVED', 'place.closed': 'CLOSED' } as const;
    return { type, timestamp, data: placeData(sale, place, statuses[type]) };
  }
  const { type, places } = news;
  const { title, startsAt, metadata } = sale.terms;
  const data = { saleId: sale.id, title, startsAt: formatTime(startsAt), endsAt: formatTime(endOf(sale)), metadata };
  if (places === undefined) return { type, timestamp, data };
  // Field by field, because the seed beside them is secret.
  return { type, timestamp, data: { ...data, places, seedHash: sale.draw?.seedHash, head: sale.draw?.head } };
}
