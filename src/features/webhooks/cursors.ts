import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { type Cursor, START } from '../../sale/entry.ts';
import { revise, withWebhook } from './store.ts';

/** A point between two events: after the entry `after`, and after the first `skipped` events of the next. */
export interface Position {
  after: Cursor;
  skipped: number;
}

export async function readPosition(db: Db, webhookId: string, saleId: string): Promise<Position> {
  const row = await db
    .selectFrom('spillway_webhook_cursors')
    .selectAll()
    .where('webhook_id', '=', webhookId)
    .where('sale_id', '=', saleId)
    .executeTakeFirst();
  return { after: row ? { number: row.entry_number, id: row.entry_id } : START, skipped: row?.skipped ?? 0 };
}

export async function writePosition(db: Db, webhookId: string, saleId: string, to: Position): Promise<void> {
  const values = { entry_number: to.after.number, entry_id: to.after.id, skipped: to.skipped };
  await db
    .deleteFrom('spillway_webhook_cursors')
    .where('webhook_id', '=', webhookId)
    .where('sale_id', '=', saleId)
    .execute();
  await db
    .insertInto('spillway_webhook_cursors')
    .values({ webhook_id: webhookId, sale_id: saleId, ...values })
    .execute();
}

/** Moves a webhook back in a sale's journal. It never moves forward, which would lose events. */
export function rewind(database: Database, webhookId: string, saleId: string, to: Position): Promise<true | undefined> {
  return withWebhook(database, webhookId, async (db, webhook) => {
    const from = await readPosition(db, webhookId, saleId);
    const distance = from.after.number - to.after.number || from.skipped - to.skipped;
    if (distance > 0) await writePosition(db, webhookId, saleId, to);
    await revise(db, webhook);
    return true as const;
  });
}

/** The sales whose journals hold something that the webhook's outbox has not had. */
export async function salesAhead(database: Database, webhookId: string): Promise<string[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_sales as s')
      .leftJoin('spillway_webhook_cursors as c', (join) =>
        join.onRef('c.sale_id', '=', 's.id').on('c.webhook_id', '=', webhookId),
      )
      .select('s.id')
      .where((eb) => eb.or([eb('c.entry_id', 'is', null), eb('c.entry_id', '<>', eb.ref('s.head_id'))]))
      .execute(),
  );
  return rows.map((row) => row.id);
}
