import { crc32 } from 'node:zlib';
import { sql } from 'kysely';
import { toPlace } from '../formats/rows.ts';
import { insertRows, updateRows } from '../platform/sql/bulk.ts';
import type { Db, Value } from '../platform/sql/dialect.ts';
import type { Line, Place, Stretch } from '../sale/line/place.ts';
import type { PlaceRow } from './line-tables.ts';
import type { Scope } from './scope.ts';
import { type ItemRow, keyIn, keyRange } from './tables.ts';

/** One step of serving looks at this many turns, and loads at most this many places. */
const STRETCH_TURNS = 20_000;
const STRETCH_PLACES = 1_000;
/** Loaded beyond one for each unit, for those that will be passed over. */
const SPARE_PLACES = 100;
const PAGE = 5_000;

function maskOf(skus: readonly string[]): number {
  return skus.reduce((mask, sku) => mask | (1 << (crc32(sku) % 31)), 0);
}

export async function loadPlaces({ db, dialect, saleId }: Scope, buyerIds: string[]): Promise<Map<string, Place>> {
  if (buyerIds.length === 0) return new Map();
  const keys = buyerIds.map((buyerId) => keyIn(saleId, buyerId));
  const rows = await db.selectFrom('spillway_places').selectAll().where(dialect.isIn('id', keys)).execute();
  return new Map(rows.map(toPlace).map((place) => [place.buyerId, place]));
}

export async function loadStretch({ db, saleId }: Scope, line: Line, items: readonly ItemRow[]): Promise<Stretch> {
  const claimed = items.filter((item) => item.kept + item.recalled > 0);
  const units = claimed.map((item) => item.kept + item.recalled);
  const limit = Math.min(
    STRETCH_PLACES,
    units.reduce((sum, each) => sum + each, SPARE_PLACES),
  );
  const upTo = Math.min(line.lastTurn, line.cursor + STRETCH_TURNS);
  const rows = await db
    .selectFrom('spillway_places')
    .selectAll()
    .where('sale_id', '=', saleId)
    .where('turn', '>', line.cursor)
    .where('turn', '<=', upTo)
    .where('quantity', '<=', Math.max(0, ...units))
    .where(sql<boolean>`(mask & ${maskOf(claimed.map((item) => item.sku))}) <> 0`)
    .orderBy('turn')
    .limit(limit)
    .execute();
  return { places: rows.map(toPlace), upTo: rows[limit - 1]?.turn ?? upTo };
}

const PLACE = {
  id: 'key',
  sale_id: 'key',
  place_id: 'key',
  skus: 'text',
  mask: 'integer',
  quantity: 'integer',
  status: 'key',
  channel: 'key',
  trace: 'key',
  joined_at: 'integer',
  turn: 'integer',
  drawn: 'integer',
  won: 'key',
} as const;

export async function writePlaces(
  scope: Scope,
  before: ReadonlyMap<string, Place> | undefined,
  places: Iterable<Place>,
): Promise<void> {
  const added: Value[][] = [];
  const changed: Value[][] = [];
  for (const { id, buyerId, skus, quantity, status, channel, trace, joinedAt, turn, drawn, won } of places) {
    // biome-ignore format: one line, to be read against PLACE
    const row = [keyIn(scope.saleId, buyerId), scope.saleId, id, JSON.stringify(skus), maskOf(skus), quantity, status, channel, trace, joinedAt, turn, drawn, won];
    const old = before?.get(buyerId);
    if (old) changed.push([...row, old.id, old.status]);
    else added.push(row);
  }
  await insertRows(scope, 'spillway_places', { columns: PLACE, values: added });
  await updateRows(
    scope,
    'spillway_places',
    { columns: { ...PLACE, old_id: 'key', old_status: 'key' }, values: changed },
    { copy: Object.keys(PLACE).slice(2), where: 't.place_id = v.old_id and t.status = v.old_status' },
  );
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
