// Reading a line for the shop. No filter has an index, which every join would pay for, so the places are scanned.
import { sql } from 'kysely';
import { keyIn, keyRange, skuMask, toPlace } from '../../formats/rows.ts';
import { frontOfLine, loadPlaces } from '../../ledger/places.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Place } from '../../sale/line/place.ts';
import { awaitsDraw, type SaleWithItems } from '../../sale/model.ts';
import { EXACT_POSITIONS, positionOf } from '../line/lines.ts';
import { standingView, statusOf } from '../line/views.ts';
import { type Entrant, type EntrantFilter, LISTED_NETWORKS, type LineSummary } from './schemas.ts';

/** One statement looks at this many places, so it is short however rare a match is. */
const WINDOW = 2_000;

/** A line, and the time at which its statuses are judged. */
export interface Review {
  database: Database;
  sale: SaleWithItems;
  now: number;
}

/** The places that match, by buyer, after the buyer `after`. A page can be empty. */
export async function* matchingPlaces(review: Review, filter: EntrantFilter, after = ''): AsyncGenerator<Place[]> {
  const { database, sale, now } = review;
  const { status, buyerId, sku, network } = filter;
  const matches = (place: Place): boolean =>
    (status === undefined || statusOf(sale, place, now) === status) &&
    (sku === undefined || place.skus.includes(sku)) &&
    (network === undefined || place.network === network);
  if (buyerId !== undefined) {
    const found = await database.read((db) =>
      loadPlaces({ db, dialect: database.dialect, saleId: sale.id }, [buyerId]),
    );
    yield [...found.values()].filter((place) => matches(place) && place.buyerId !== after);
    return;
  }
  for (let from: string | undefined = keyIn(sale.id, after); from !== undefined; ) {
    const start: string = from;
    const { places, lastKey } = await database.read((db) => readWindow(db, sale.id, start, filter));
    yield places.filter(matches);
    from = lastKey;
  }
}

/** Leaves out the places that surely do not match. There is no `lastKey` after the sale's last place. */
async function readWindow(
  db: Db,
  saleId: string,
  after: string,
  { status, sku, network }: EntrantFilter,
): Promise<{ places: Place[]; lastKey: string | undefined }> {
  const later = db.selectFrom('spillway_places').where('id', '>', after).orderBy('id');
  const last = await later
    .select('id')
    .limit(1)
    .offset(WINDOW - 1)
    .executeTakeFirst();
  const [first, below] = keyRange(saleId);
  const lastKey = last?.id.startsWith(first) ? last.id : undefined;
  let query = later.selectAll().where('id', '<=', lastKey ?? below);
  if (status === 'WON') query = query.where('won', 'is not', null);
  else if (status === 'ENTERED') query = query.where('status', '=', 'WAITING');
  // A place is shown as closed a moment before it is stored so.
  else if (status !== undefined)
    query = query.where('status', 'in', status === 'CLOSED' ? [status, 'WAITING'] : [status]);
  if (sku !== undefined) query = query.where(sql<boolean>`(mask & ${skuMask([sku])}) <> 0`);
  if (network !== undefined) query = query.where('network', '=', network);
  return { places: (await query.execute()).map(toPlace), lastKey };
}

export async function* matchingEntrants(
  review: Review,
  filter: EntrantFilter,
  after?: string,
): AsyncGenerator<Entrant[]> {
  const { database, sale, now } = review;
  const front = await database.read((db) => frontOfLine(db, sale.id, EXACT_POSITIONS));
  for await (const places of matchingPlaces(review, filter, after)) {
    yield places.map((place) => ({
      ...standingView(sale, { place, position: positionOf(place, front) }, now),
      buyerId: place.buyerId,
      channel: place.channel || null,
      network: place.network ?? null,
      // Ranks are written a step at a time, and shown only once all are.
      rank: awaitsDraw(sale) ? null : place.drawn,
      reason: place.reason,
    }));
  }
}

export async function summarise(review: Review): Promise<LineSummary> {
  const { database, sale, now } = review;
  const byStatus = { ENTERED: 0, WAITING: 0, WON: 0, SERVED: 0, LEFT: 0, CLOSED: 0, REMOVED: 0 };
  const items = new Map(sale.items.map(({ terms: { sku } }) => [sku, { sku, places: 0, firstChoice: 0, units: 0 }]));
  for await (const places of matchingPlaces(review, {})) {
    for (const place of places) {
      const status = statusOf(sale, place, now);
      byStatus[status]++;
      if (place.status !== 'WAITING' || status === 'CLOSED') continue;
      for (const [index, sku] of place.skus.entries()) {
        const item = items.get(sku);
        if (item === undefined) continue;
        item.places++;
        item.units += place.quantity;
        if (index === 0) item.firstChoice++;
      }
    }
  }
  return { byStatus, items: [...items.values()], networks: await database.read((db) => largestNetworks(db, sale.id)) };
}

/** Counted by the database, because a line can have as many networks as places. */
async function largestNetworks(db: Db, saleId: string): Promise<LineSummary['networks']> {
  const { rows } = await sql<LineSummary['networks'][number]>`select network, count(*) as places from spillway_places
    where sale_id = ${saleId} and status = 'WAITING' and network is not null
    group by network having count(*) > 1 order by count(*) desc, network limit ${sql.lit(LISTED_NETWORKS)}`.execute(db);
  return rows.map(({ network, places }) => ({ network, places: Number(places) }));
}
