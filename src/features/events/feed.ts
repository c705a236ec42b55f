import { feedCursor, parseFeedCursor } from '../../formats/cursors.ts';
import { readEntries, readPage } from '../../journal/read.ts';
import type { EventCursor } from '../../journal/subscriptions/cursors.ts';
import { saleRow } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { START } from '../../sale/entry.ts';
import type { SaleWithItems } from '../../sale/model.ts';
import { readEvents } from './events.ts';
import type { AnyEvent, FeedEvent, FeedPage } from './schemas.ts';

/** Bounds the work of a call whose types are rare in a long journal. */
const MAX_PAGES = 20;

/** Why no events can be read from a cursor. */
export interface CursorProblem {
  code: 'cursor_diverged' | 'archived';
  detail?: string;
  next?: string;
}

const DIVERGED: CursorProblem = { code: 'cursor_diverged' };
const ARCHIVED = 'This sale is archived, and these events are gone. Read its orders, and go on from `next`.';

export async function findCursor(db: Db, saleId: string, cursor: string): Promise<EventCursor | CursorProblem> {
  const position = parseFeedCursor(cursor);
  if (position === undefined) return DIVERGED;
  const { number, id } = position.entry;
  // This goes by the sale and not by the entries that are left, so the answer does not change during their removal.
  const kept = (await saleRow(db, saleId))?.archive_entry ?? 0;
  const [first] = number < kept ? await readEntries(db, saleId, kept, kept) : [];
  if (first) {
    const after = { number: kept - 1, id: first.parent };
    if (number === after.number && id !== after.id) return DIVERGED;
    if (number === after.number && position.eventsRead === undefined) return { after, skipped: 0 };
    return { code: 'archived', detail: ARCHIVED, next: feedCursor({ entry: after }) };
  }
  if (number === START.number) return { after: START, skipped: 0 };
  const [entry] = await readEntries(db, saleId, number, number);
  if (entry?.id !== id) return DIVERGED;
  if (position.eventsRead === undefined) return { after: { number, id }, skipped: 0 };
  return { after: { number: number - 1, id: entry.parent }, skipped: position.eventsRead };
}

export interface FeedRequest {
  cursor: string;
  limit: number;
  types: readonly string[];
}

export function readFeed(
  database: Database,
  sale: SaleWithItems,
  request: FeedRequest,
): Promise<FeedPage<AnyEvent> | CursorProblem> {
  return database.snapshot(async (db) => {
    const found = await findCursor(db, sale.id, request.cursor);
    if ('code' in found) return found;
    let from = found;
    const events: FeedEvent<AnyEvent>[] = [];
    for (let pages = 1; ; pages++) {
      const page = await readPage(db, sale.id, from.after);
      const read = await readEvents(db, { sale, entries: page.entries, skipped: from.skipped, types: request.types });
      for (const { id, entry, index, body } of read.events) {
        if (events.length === request.limit) {
          return { events, next: feedCursor({ entry, eventsRead: index }), more: true };
        }
        events.push({ id, ...body });
      }
      if (read.stop) return { events, next: feedCursor(read.stop), more: true };
      if (page.atHead || pages === MAX_PAGES) {
        return { events, next: feedCursor({ entry: page.cursor }), more: !page.atHead };
      }
      from = { after: page.cursor, skipped: 0 };
    }
  });
}
