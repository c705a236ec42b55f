import { toEntry } from '../formats/journal.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Db } from '../platform/sql/dialect.ts';
import { type Cursor, type Entry, START } from '../sale/entry.ts';

/** A page ends at whichever comes first, but always holds one entry. */
const PAGE_ENTRIES = 500;
const PAGE_CHARACTERS = 512 * 1_024;

/** Entries `from` to `to`, both included. */
export async function readEntries(db: Db, saleId: string, from: number, to: number): Promise<Entry[]> {
  const rows = await db
    .selectFrom('spillway_journal')
    .selectAll()
    .where('sale_id', '=', saleId)
    .where('number', '>=', from)
    .where('number', '<=', to)
    .orderBy('number')
    .execute();
  return rows.map(toEntry);
}

export interface JournalPage {
  entries: Entry[];
  /** The cursor is not in this history, as after a restored backup. The entries then start from the first. */
  diverged: boolean;
  /** The entries that followed the cursor were removed from an archived sale. The page starts at the first that is left. */
  archived: boolean;
  /** Where the page ends. */
  cursor: Cursor;
  atHead: boolean;
}

export async function readPage(db: Db, saleId: string, after: Cursor): Promise<JournalPage> {
  const index = await db
    .selectFrom('spillway_journal')
    .select(['number', 'id', 'size'])
    .where('sale_id', '=', saleId)
    .where('number', '>=', after.number)
    .where('number', '<=', after.number + PAGE_ENTRIES + 1)
    .orderBy('number')
    .execute();
  const found = after.number === 0 ? index[0]?.number === 1 : index[0]?.id === after.id;
  if (!found) {
    const start = await readStart(db, saleId);
    if (start.id !== after.id) {
      const archived = after.number < start.number;
      return { ...(await readPage(db, saleId, start)), diverged: !archived, archived };
    }
  } else if (after.number > 0) index.shift();
  let count = 0;
  for (let size = 0; count < Math.min(index.length, PAGE_ENTRIES) && size < PAGE_CHARACTERS; count++) {
    size += index[count]?.size ?? 0;
  }
  const entries = count === 0 ? [] : await readEntries(db, saleId, after.number + 1, after.number + count);
  // Entries were removed between the two statements.
  if (entries.length < count) return readPage(db, saleId, after);
  const { number, id } = entries.at(-1) ?? after;
  return { entries, diverged: false, archived: false, cursor: { number, id }, atHead: count === index.length };
}

/** The point just before the first entry that the journal still has. Entries are removed from the front only. */
async function readStart(db: Db, saleId: string): Promise<Cursor> {
  const entries = db.selectFrom('spillway_journal').select(['number', 'parent']).where('sale_id', '=', saleId);
  const first = await entries.orderBy('number').limit(1).executeTakeFirst();
  return first ? { number: first.number - 1, id: first.parent } : START;
}

/**
 * Hands a sale's entries after `cursor` to `handler`, a page at a time, until the head. The handler may return a
 * cursor to go on from, if it finds that it has got further or less far than the page. Returns the last cursor.
 */
export async function follow(
  database: Database,
  saleId: string,
  cursor: Cursor,
  handler: (page: JournalPage) => Promise<Cursor | undefined>,
): Promise<Cursor> {
  for (let at = cursor; ; ) {
    const page = await database.read((db) => readPage(db, saleId, at));
    at = (await handler(page)) ?? page.cursor;
    if (page.atHead && at.id === page.cursor.id) return at;
  }
}
