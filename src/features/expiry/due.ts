import { sql } from 'kysely';
import type { Database } from '../../platform/sql/database.ts';
import type { Downtime } from './downtime.ts';

/** The sales that have an unpaid order whose grace has ended by the clock. */
export async function salesWithDueOrders(database: Database, now: number): Promise<string[]> {
  const { rows } = await database.read((db) =>
    sql<{ id: string }>`select s.id from spillway_sales as s where s.has_unpaid = 1 and ${now} >= (
      select o.expires_at from spillway_orders as o
      where o.sale_id = s.id and o.expires_at is not null order by o.expires_at limit 1)`.execute(db),
  );
  return rows.map((row) => row.id);
}

/** The orders whose grace has ended, even if the outages since they were made are not counted. */
export async function dueOrders(
  database: Database,
  saleId: string,
  { upAt, outages }: Downtime,
  limit: number,
): Promise<string[]> {
  const lostMs = outages.map(([start, end]) => {
    const [from, to] = [sql.lit(start), sql.lit(end)];
    return sql`case when created_at >= ${to} then 0 when created_at > ${from} then ${to} - created_at
      else ${sql.lit(end - start)} end`;
  });
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_orders')
      .select('id')
      .where('sale_id', '=', saleId)
      .where('expires_at', '<=', upAt)
      .where(sql.join([sql`expires_at`, ...lostMs], sql` + `), '<=', sql.lit(upAt))
      .orderBy('expires_at')
      .limit(limit)
      .execute(),
  );
  return rows.map((row) => row.id);
}
