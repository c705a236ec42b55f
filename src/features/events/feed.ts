import { feedCursor, parseFeedCursor } from '../../formats/cursors.ts';
import { readEntries, readPage } from '../../journal/read.ts';
import type { EventCursor } from '../../journal/subscriptions/cursors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { START } from '../../sale/entry.ts';
import type { SaleWithItems } from '../../sale/model.ts';
import { eventsOf } from './events.ts';
import type { FeedEvent, FeedPage } from './schemas.ts';

/** Bounds the work of a call whose types are rare in a long journal. */
const MAX_PAGES = 20;

/** Undefined if the cursor is not in this sale's history. */
export async function findCursor(db: Db, saleId: string, cursor: string): Promise<EventCursor | undefined> {
  const position = parseFeedCursor(cursor);
  if (position === undefined) return undefined;
  const { number, id } = position.entry;
  if (number === START.number) return { after: START, skipped: 0 };
  const [entry] = await readEntries(db, saleId, number, number);
  if (entry?.id !== id) return undefined;
  if (position.eventsRead === undefined) return { after: { number, id }, skipped: 0 };
  return { after: { number: number - 1, id: entry.parent }, skipped: position.eventsRead };
}

export interface FeedRequest {
  cursor: string;
  limit: number;
  types: readonly string[];
}

/** Undefined if the cursor is not in this sale's history. */
export function readFeed(database: Database, sale: SaleWithItems, request: FeedRequest): Promise<FeedPage | undefined> {
  return database.snapshot(async (db) => {
    let from = await findCursor(db, sale.id, request.cursor);
    if (from === undefined) return undefined;
    const events: FeedEvent[] = [];
    for (let pages = 1; ; pages++) {
      const page = await readPage(db, sale.id, from.after);
      for (const { id, entry, index, body } of eventsOf(sale, page.entries, from.skipped, request.types)) {
        if (events.length === request.limit) {
          return { events, next: feedCursor({ entry, eventsRead: index }), more: true };
        }
        events.push({ id, ...body });
      }
      if (page.atHead || pages === MAX_PAGES) {
        return { events, next: feedCursor({ entry: page.cursor }), more: !page.atHead };
      }
      from = { after: page.cursor, skipped: 0 };
    }
  });
}
