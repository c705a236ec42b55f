import { sql } from 'kysely';
import type { Database } from '../../platform/sql/database.ts';

/** The sales that have an unpaid order whose grace has ended. */
export async function salesWithDueOrders(database: Database, now: number): Promise<string[]> {
  const { rows } = await database.read((db) =>
    sql<{ id: string }>`select s.id from spillway_sales as s where s.unpaid > 0 and ${now} >= (
      select o.expires_at from spillway_orders as o
      where o.sale_id = s.id and o.expires_at is not null order by o.expires_at limit 1)`.execute(db),
  );
  return rows.map((row) => row.id);
}

export async function dueOrders(database: Database, saleId: string, now: number, limit: number): Promise<string[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_orders')
      .select('id')
      .where('sale_id', '=', saleId)
      .where('expires_at', '<=', now)
      .orderBy('expires_at')
      .limit(limit)
      .execute(),
  );
  return rows.map((row) => row.id);
}
