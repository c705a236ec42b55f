// Lists of sales. The selection means the same as in src/sale/listing.ts.
import { type RawBuilder, sql } from 'kysely';
import { keyRange, toLine, toSale } from '../formats/rows.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Db } from '../platform/sql/dialect.ts';
import type { Line } from '../sale/line/place.ts';
import { LIVE_STATES, type Selection } from '../sale/listing.ts';
import type { Sale, SaleState } from '../sale/model.ts';
import { type Units, unitsIn } from '../sale/units.ts';
import { type StockedSale, withItems } from './sales.ts';
import type { SaleRow } from './tables.ts';

/** A page ends early once this many items have been read for it. */
const PAGE_ITEMS = 50_000;

export interface PageRequest extends Selection {
  /** The only ids that the caller may see. */
  only?: readonly string[] | undefined;
  limit: number;
  now: number;
  /** The live setting that pauses every sale. */
  allPaused: boolean;
}

export interface SalesPage<T> {
  sales: T[];
  more: boolean;
}

export interface SummedSale extends Sale {
  line: Line;
  itemCount: number;
  units: Units;
}

export function listSales(database: Database, request: PageRequest): Promise<SalesPage<StockedSale>> {
  return database.snapshot(async (db) => {
    const rows = await selectRows(db, request);
    const sales: StockedSale[] = [];
    let items = 0;
    for (const row of rows.slice(0, request.limit)) {
      const sale = await withItems(database, db, row);
      sales.push(sale);
      items += sale.items.length;
      if (items >= PAGE_ITEMS) break;
    }
    return { sales, more: sales.length < rows.length };
  });
}

export function listSummaries(database: Database, request: PageRequest): Promise<SalesPage<SummedSale>> {
  return database.snapshot(async (db) => {
    const rows = await selectRows(db, request);
    const sales: SummedSale[] = [];
    let items = 0;
    for (const row of rows.slice(0, request.limit)) {
      const { itemCount, units } = await readSums(db, row.id);
      sales.push({
        ...toSale(row),
        line: toLine(row),
        itemCount,
        units: units ?? (await pooledUnits(database, db, row)),
      });
      if (units === undefined) items += itemCount;
      if (items >= PAGE_ITEMS) break;
    }
    return { sales, more: sales.length < rows.length };
  });
}

/** The public sales that end after this time, without their items. */
export async function readPublicSales(database: Database, endsAfter: number): Promise<Sale[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_sales')
      .selectAll()
      .where('visibility', '=', 'public')
      .where('ends_at', '>', endsAfter)
      .execute(),
  );
  return rows.map(toSale);
}

/** One row more than the page holds, which tells whether another page follows. */
function selectRows(db: Db, request: PageRequest): Promise<SaleRow[]> {
  const { only, states, from, to, sort, after, limit, now } = request;
  const onlyLive = states?.every((state) => LIVE_STATES.includes(state));
  const endsAfter = onlyLive ? Math.max(from ?? now, now) : from;
  // The index of ends passes over the old sales. A planner would rather walk through them all in the wanted order, and
  // these expressions keep it from the indexes that give that order.
  const [start, id] = endsAfter === undefined ? [sql`starts_at`, sql`id`] : [sql`(starts_at + 0)`, sql`concat(id, '')`];
  const direction = sort === '-startsAt' ? 'desc' : 'asc';
  const beyond = sql.raw(direction === 'asc' ? '>' : '<');

  const conditions = [sql`1 = 1`];
  if (only !== undefined) conditions.push(sql`id in (${sql.join(only)})`);
  if (endsAfter !== undefined) conditions.push(sql`ends_at > ${endsAfter}`);
  if (to !== undefined) conditions.push(sql`(${start} < ${to} or ends_at + 0 < ${to})`);
  if (states) {
    const inState = stateConditions(request);
    const wanted = states.map((state) => inState[state]);
    conditions.push(sql`(${sql.join(wanted, sql` or `)})`);
  }
  if (after && sort) {
    conditions.push(sql`${start} ${beyond}= ${after.startsAt}`);
    conditions.push(sql`(${start} <> ${after.startsAt} or ${id} ${beyond} ${after.id})`);
  } else if (after) conditions.push(sql`${id} > ${after.id}`);

  const query = db
    .selectFrom('spillway_sales')
    .selectAll()
    .where(sql<boolean>`${sql.join(conditions, sql` and `)}`);
  return (sort ? query.orderBy(start, direction) : query)
    .orderBy(id, direction)
    .limit(limit + 1)
    .execute();
}

/** `shownState` in SQL. Adding 0 leaves the choice of an index to the other conditions. */
function stateConditions({ now, allPaused }: PageRequest): Record<SaleState, RawBuilder<unknown>> {
  const ended = sql`(ends_at + 0 <= ${now})`;
  const paused = allPaused ? sql`(1 = 1)` : sql`(paused = 1)`;
  const archived = sql`(archive_entry + 0 > 0)`;
  const started = sql`(starts_at + 0 <= ${now})`;
  return {
    SCHEDULED: sql`(not ${ended} and not ${paused} and not ${started})`,
    OPEN: sql`(not ${ended} and not ${paused} and ${started})`,
    PAUSED: sql`(not ${ended} and ${paused})`,
    ENDED: sql`(${ended} and not ${archived})`,
    ARCHIVED: archived,
  };
}

/** Without `units` for a sale with pools, whose items cannot be added up. */
async function readSums(db: Db, saleId: string): Promise<{ itemCount: number; units: Units | undefined }> {
  type Sums = { is_pool: number; counters: number; stock: number; available: number; unpaid: number; paid: number };
  const [from, below] = keyRange(saleId);
  // A pool's row has a name that starts with a control character, which no SKU has.
  const { rows } = await sql<Sums>`select case when sku < ' ' then 1 else 0 end as is_pool, count(*) as counters,
      sum(stock) as stock, sum(available) as available, sum(unpaid) as unpaid, sum(paid) as paid
    from spillway_items where id >= ${from} and id < ${below} group by 1 order by 1`.execute(db);
  const [items, pools] = rows;
  const { counters = 0, stock = 0, available = 0, unpaid = 0, paid = 0 } = items ?? {};
  return { itemCount: counters, units: pools ? undefined : { stock, available, unpaid, paid } };
}

async function pooledUnits(database: Database, db: Db, row: SaleRow): Promise<Units> {
  const { items, pools } = await withItems(database, db, row);
  return unitsIn({
    items: items.map((item) => ({ ...item, pools: item.terms.pools })),
    pools: pools.map(({ terms, available }) => ({ id: terms.id, available })),
  });
}
