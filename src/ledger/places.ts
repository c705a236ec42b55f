import { sql } from 'kysely';
import { keyIn, keyRange, nameIn, skuMask, toPlace } from '../formats/rows.ts';
import type { Db } from '../platform/sql/dialect.ts';
import { isPoolName } from '../sale/counters.ts';
import {
  type Line,
  type Lot,
  lotOf,
  type PageToClose,
  type Place,
  type Stretch,
  unitsInPass,
} from '../sale/line/place.ts';
import { LOTS_PER_PAGE, type SaleNews } from '../sale/news.ts';
import type { CounterRow, PlaceRow, Scope } from './tables.ts';

/** One step of serving looks at this many turns, and loads at most this many places. */
const STRETCH_TURNS = 20_000;
const STRETCH_PLACES = 1_000;
/** Loaded beyond one for each unit, for those that will be passed over. */
const SPARE_PLACES = 100;
const PAGE = 5_000;
const CLOSING_PAGE = 2_000;

export async function loadPlaces({ db, dialect, saleId }: Scope, buyerIds: string[]): Promise<Map<string, Place>> {
  if (buyerIds.length === 0) return new Map();
  const keys = buyerIds.map((buyerId) => keyIn(saleId, buyerId));
  const rows = await db.selectFrom('spillway_places').selectAll().where(dialect.isIn('id', keys)).execute();
  return new Map(rows.map(toPlace).map((place) => [place.buyerId, place]));
}

/** For each of these persons who has had a place, the buyer who took it. */
export async function loadPlaceHolders(
  { db, dialect, saleId }: Scope,
  persons: string[],
): Promise<Map<string, string>> {
  if (persons.length === 0) return new Map();
  const keys = persons.map((person) => keyIn(saleId, person));
  const rows = await db.selectFrom('spillway_place_holders').selectAll().where(dialect.isIn('id', keys)).execute();
  return new Map(rows.map((row) => [nameIn(saleId, row.id), row.buyer_id]));
}

export async function loadStretch(
  { db, saleId }: Scope,
  line: Line,
  counters: readonly CounterRow[],
): Promise<Stretch> {
  const unitsOf = ({ sku, kept, recalled, allotted }: CounterRow): number =>
    allotted + unitsInPass(line, sku, kept + recalled - allotted);
  const claimed = counters.filter((counter) => !isPoolName(counter.sku) && unitsOf(counter) > 0);
  const units = claimed.map(unitsOf);
  // Most passes end at the front. One that did not may have far to go, so it takes full steps.
  const enough = line.cursor > 0 ? STRETCH_PLACES : units.reduce((sum, each) => sum + each, SPARE_PLACES);
  const limit = Math.min(STRETCH_PLACES, enough);
  const upTo = Math.min(line.lastTurn, line.cursor + STRETCH_TURNS);
  const rows = await db
    .selectFrom('spillway_places')
    .selectAll()
    .where('sale_id', '=', saleId)
    .where('turn', '>', line.cursor)
    .where('turn', '<=', upTo)
    .where('quantity', '<=', Math.max(0, ...units))
    .where(sql<boolean>`(mask & ${skuMask(claimed.map((item) => item.sku))}) <> 0`)
    .orderBy('turn')
    .limit(limit)
    .execute();
  return { places: rows.map(toPlace), upTo: rows[limit - 1]?.turn ?? upTo };
}

/** Goes by key rather than by turn, because the entrants of a draw that was called off have no turn. */
export async function loadPageToClose({ db, saleId }: Scope, { closed }: Line): Promise<PageToClose> {
  const rows = await db
    .selectFrom('spillway_places')
    .selectAll()
    .where('id', '>', keyIn(saleId, typeof closed === 'string' ? closed : ''))
    .orderBy('id')
    .limit(CLOSING_PAGE)
    .execute();
  const places = rows.filter((row) => row.sale_id === saleId).map(toPlace);
  return { places, last: places.length < CLOSING_PAGE };
}

/** What the draw gave each entrant of one page. An erased entrant stays where the buyer's id stood. */
export async function loadLots(
  db: Db,
  saleId: string,
  { pages = [], erased = [] }: Pick<SaleNews, 'pages' | 'erased'>,
  page: number,
): Promise<(Lot & { buyerId: string })[]> {
  const keyOf = (first: string | null | undefined): string => (first ? keyIn(saleId, first) : keyRange(saleId)[1]);
  const places = db.selectFrom('spillway_places').selectAll();
  const inRange = await places
    .where('id', '>=', keyOf(pages[page]))
    .where('id', '<', keyOf(pages[page + 1]))
    .where((eb) => eb.or([eb('drawn', 'is not', null), eb('lot', 'is not', null)]))
    .orderBy('id')
    .execute();
  const erasedKeys = new Set(erased.map(([, buyerId]) => keyOf(buyerId)));
  const rows = inRange.filter(({ id }) => !erasedKeys.has(id));
  const own = erased.filter(([index]) => Math.floor(index / LOTS_PER_PAGE) === page);
  const ownKeys = own.map(([, buyerId]) => keyOf(buyerId));
  const ownRows = own.length === 0 ? [] : await places.where('id', 'in', ownKeys).execute();
  for (const [index, buyerId] of own) {
    rows.splice(index % LOTS_PER_PAGE, 0, ...ownRows.filter(({ id }) => id === keyOf(buyerId)));
  }
  return rows.map(toPlace).flatMap((place) => {
    const lot = lotOf(place);
    return lot ? { ...lot, buyerId: place.buyerId } : [];
  });
}

export type PlaceFacts = Pick<PlaceRow, 'id' | 'place_id' | 'skus' | 'quantity' | 'status' | 'won'>;

/** The page of a sale's places after the row `after`, in the order of their keys. Empty after the last. */
export async function pageOfPlaces(db: Db, saleId: string, after?: PlaceFacts): Promise<PlaceFacts[]> {
  const [from] = keyRange(saleId);
  // With an upper bound too, a planner without statistics reads and sorts the whole sale for every page.
  const rows = await db
    .selectFrom('spillway_places')
    .select(['id', 'place_id', 'skus', 'quantity', 'status', 'won'])
    .where('id', '>', after?.id ?? from)
    .orderBy('id')
    .limit(PAGE)
    .execute();
  return rows.filter((row) => row.id.startsWith(from));
}

/** The first turns that are still waiting. */
export async function frontOfLine(db: Db, saleId: string, limit: number): Promise<number[]> {
  const rows = await db
    .selectFrom('spillway_places')
    .select('turn')
    .where('sale_id', '=', saleId)
    .where('turn', 'is not', null)
    .orderBy('turn')
    .limit(limit)
    .execute();
  return rows.map((row) => row.turn ?? 0);
}
