import { guarded } from '../../formats/table/cells.ts';
import { type Columns, csvFile } from '../reports/csv.ts';
import type { Entrant } from './schemas.ts';

export async function* entrantsCsv(pages: AsyncIterable<Entrant[]>, verbatim: boolean): AsyncGenerator<Buffer> {
  const columns: Columns<Entrant> = {
    // Rows of this file come back as the list to remove, so an id must read back exactly, even with a space at its end.
    buyerId: ({ buyerId }) => (verbatim ? buyerId : guarded(buyerId, 'untyped')),
    id: (place, text) => text(place.id),
    saleId: (place, text) => text(place.saleId),
    status: (place) => place.status,
    firstChoice: (place, text) => text(place.skus[0] ?? ''),
    skus: (place) => JSON.stringify(place.skus),
    quantity: (place) => place.quantity,
    channel: (place, text) => text(place.channel ?? ''),
    network: (place, text) => text(place.network ?? ''),
    joinedAt: (place) => place.joinedAt,
    position: (place) => place.position ?? undefined,
    rank: (place) => place.rank ?? undefined,
    won: (place, text) => text(place.won ?? ''),
    reason: (place, text) => text(place.reason ?? ''),
  };
  for await (const part of csvFile(columns, pages, verbatim)) yield Buffer.from(part);
}
