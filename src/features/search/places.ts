import { keyIn, nameIn } from '../../formats/rows.ts';
import type { Database } from '../../platform/sql/database.ts';

/** Places are kept by sale and buyer, so a buyer is looked up in each of this many lines, the newest first. */
const MAX_LINES = 5_000;
/** A place's own id has no index. It is looked for in the lines of the sales that ended at most this long ago. */
const RECENT_MS = 30 * 86_400_000;

export interface PlaceKey {
  saleId: string;
  buyerId: string;
}

const toKey = (row: { id: string; sale_id: string }): PlaceKey => ({
  saleId: row.sale_id,
  buyerId: nameIn(row.sale_id, row.id),
});

export function placesOfBuyer(database: Database, buyerId: string): Promise<{ keys: PlaceKey[]; complete: boolean }> {
  return database.read(async (db) => {
    const lines = db.selectFrom('spillway_sales').select('id').where('line', 'is not', null);
    const sales = await lines.orderBy('ends_at', 'desc').limit(MAX_LINES).execute();
    if (sales.length === 0) return { keys: [], complete: true };
    const ids = sales.map((sale) => keyIn(sale.id, buyerId));
    const places = db.selectFrom('spillway_places').select(['id', 'sale_id']);
    const rows = await places.where(database.dialect.isIn('id', ids)).execute();
    return { keys: rows.map(toKey), complete: sales.length < MAX_LINES };
  });
}

export function placesWithId(database: Database, placeId: string, now: number): Promise<PlaceKey[]> {
  return database.read(async (db) => {
    const recent = db
      .selectFrom('spillway_sales')
      .select('id')
      .where('ends_at', '>', now - RECENT_MS);
    const places = db.selectFrom('spillway_places').select(['id', 'sale_id']).where('sale_id', 'in', recent);
    return (await places.where('place_id', '=', placeId).limit(1).execute()).map(toKey);
  });
}
