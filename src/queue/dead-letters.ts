import type { Database } from '../platform/sql/database.ts';
import type { Request } from '../sale/model.ts';

export interface DeadLetter {
  saleId: string;
  failedAt: number;
  request: Request;
  attempts: number;
  error: string;
}

/** The first for a request is kept. */
export function keepDeadLetter(database: Database, { saleId, failedAt, ...body }: DeadLetter): Promise<void> {
  const { id } = body.request;
  return database.write(async (db) => {
    if (await db.selectFrom('spillway_dead_letters').select('id').where('id', '=', id).executeTakeFirst()) return;
    const row = { id, sale_id: saleId, failed_at: failedAt, body: JSON.stringify(body) };
    await db.insertInto('spillway_dead_letters').values(row).execute();
  });
}

/** Newest request first. */
export async function listDeadLetters(
  database: Database,
  before: string | undefined,
  limit: number,
): Promise<DeadLetter[]> {
  const rows = await database.read((db) => {
    const query = db.selectFrom('spillway_dead_letters').selectAll().orderBy('id', 'desc').limit(limit);
    return (before === undefined ? query : query.where('id', '<', before)).execute();
  });
  return rows.map((row) => ({ saleId: row.sale_id, failedAt: row.failed_at, ...JSON.parse(row.body) }));
}
