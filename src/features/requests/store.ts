// Orders and failures, for an operator who asks what became of a purchase.

import { toResult } from '../../formats/rows.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { ResultRecord } from '../../sale/model.ts';

export interface SaleResult {
  saleId: string;
  result: ResultRecord;
}

export async function readResult(database: Database, id: string): Promise<SaleResult | undefined> {
  const row = await database.read((db) =>
    db.selectFrom('spillway_orders').selectAll().where('id', '=', id).executeTakeFirst(),
  );
  return row && { saleId: row.sale_id, result: toResult(row) };
}

/** Newest first. */
export async function failuresOfBuyer(database: Database, buyerId: string, limit: number): Promise<SaleResult[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_orders')
      .selectAll()
      .where('buyer_id', '=', buyerId)
      .where('status', '=', 'FAILED')
      .orderBy('created_at', 'desc')
      .limit(limit)
      .execute(),
  );
  return rows.map((row) => ({ saleId: row.sale_id, result: toResult(row) }));
}
