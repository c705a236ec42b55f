// Finds the rows that name a buyer, for the export and for the erasure.
import { type RawBuilder, sql } from 'kysely';
import { toDeadLetter } from '../../formats/dead-letter.ts';
import { parseResult } from '../../formats/gate.ts';
import { keyIn } from '../../formats/rows.ts';
import { blockId } from '../../ledger/blocks.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Tables } from '../../platform/sql/table.ts';
import type { AnyEvent } from '../events/schemas.ts';

const LINES_PER_STATEMENT = 2_000;

/**
 * Matches the JSON that has any of these texts as a string. It can match more, so the caller parses what it finds.
 * The databases escape differently in a pattern, so each special character stands for any one character.
 */
export function mentions(column: string, ...texts: string[]): RawBuilder<boolean> {
  const patterns = texts.map((text) => `%${JSON.stringify(text).replace(/[%\\]/g, '_')}%`);
  const matches = patterns.map((pattern) => sql`${sql.ref(column)} like ${pattern}`);
  return sql<boolean>`(${sql.join(matches, sql` or `)})`;
}

/** The sales in which the buyer has a result, a place or a redeemed code. No other sale's rows can have the id. */
export function salesNaming(database: Database, buyerId: string): Promise<string[]> {
  return database.snapshot(async (db) => {
    const rows = [];
    for (const table of ['spillway_orders', 'spillway_redemptions'] as const) {
      rows.push(...(await db.selectFrom(table).select('sale_id').distinct().where('buyer_id', '=', buyerId).execute()));
    }
    const lines = await db.selectFrom('spillway_sales').select('id').where('line', 'is not', null).execute();
    for (let from = 0; from < lines.length; from += LINES_PER_STATEMENT) {
      const keys = lines.slice(from, from + LINES_PER_STATEMENT).map(({ id }) => keyIn(id, buyerId));
      const places = db.selectFrom('spillway_places').select('sale_id');
      rows.push(...(await places.where(database.dialect.isIn('id', keys)).execute()));
    }
    return [...new Set(rows.map((row) => row.sale_id))].sort();
  });
}

export async function isBlocked(db: Db, buyerId: string): Promise<boolean> {
  const blocks = db.selectFrom('spillway_blocks').select('lifted_at').where('id', '=', blockId('buyer', buyerId));
  return (await blocks.executeTakeFirst())?.lifted_at === null;
}

// These tables have no index by buyer, which every row would pay for. Read them in a snapshot, which may take long.

export async function deadLettersOf(db: Db, buyerId: string): Promise<Tables['spillway_dead_letters'][]> {
  const rows = await db.selectFrom('spillway_dead_letters').selectAll().where(mentions('body', buyerId)).execute();
  return rows.filter((row) => toDeadLetter(row).request.buyerId === buyerId);
}

export async function lostOrdersOf(db: Db, buyerId: string): Promise<Tables['spillway_lost_orders'][]> {
  const rows = await db.selectFrom('spillway_lost_orders').selectAll().where(mentions('body', buyerId)).execute();
  return rows.filter(({ id, body }) => parseResult(id, body).buyerId === buyerId);
}

export interface Delivery {
  row: Tables['spillway_deliveries'];
  event: AnyEvent;
}

export async function deliveriesOf(db: Db, buyerId: string): Promise<Delivery[]> {
  const rows = await db.selectFrom('spillway_deliveries').selectAll().where(mentions('body', buyerId)).execute();
  const deliveries = rows.map((row): Delivery => ({ row, event: JSON.parse(row.body) }));
  return deliveries.filter(({ event: { data } }) => 'buyerId' in data && data.buyerId === buyerId);
}
