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
  if (after.number > 0 && index.shift()?.id !== after.id) {
    return { ...(await readPage(db, saleId, START)), diverged: true };
  }
  let count = 0;
  for (let size = 0; count < Math.min(index.length, PAGE_ENTRIES) && size < PAGE_CHARACTERS; count++) {
    size += index[count]?.size ?? 0;
  }
  const entries = count === 0 ? [] : await readEntries(db, saleId, after.number + 1, after.number + count);
  const { number, id } = entries.at(-1) ?? after;
  return { entries, diverged: false, cursor: { number, id }, atHead: count === index.length };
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
