// The last step of an erasure. SQLite keeps old bytes in its free pages and its WAL until the file is rewritten.
import { toSale } from '../../formats/rows.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import { opensAt } from '../../sale/model.ts';

/** Nothing can be written during a rewrite. So a file above this size waits until no sale needs the database. */
const SMALL_BYTES = 32 * 1_024 * 1_024;
const QUIET_AHEAD_MS = 900_000;

/** Ends the erasures that have only this step left. Resolves to false if they must wait. */
export async function clearFiles(database: Database, smallBytes = SMALL_BYTES): Promise<boolean> {
  const { file } = database.dialect;
  const waiting = await database.read((db) =>
    db.selectFrom('spillway_erasures').select('pseudonym').where('buyer_id', '=', '').execute(),
  );
  if (waiting.length === 0) return true;
  if (file) {
    if ((await file.bytes()) > smallBytes && !(await isQuiet(database))) return false;
    if (!(await file.rewrite())) return false;
  }
  const pseudonyms = waiting.map((row) => row.pseudonym);
  await database.write((db) =>
    db.deleteFrom('spillway_erasures').where(database.dialect.isIn('pseudonym', pseudonyms)).execute(),
  );
  return true;
}

/** No order waits for its payment, and no sale or waiting room is open or about to open. */
function isQuiet(database: Database): Promise<boolean> {
  return database.read(async (db) => {
    const now = await readClock(db, database.dialect);
    const sales = db.selectFrom('spillway_sales').selectAll();
    if (await sales.where('has_unpaid', '=', 1).limit(1).executeTakeFirst()) return false;
    const ahead = await sales.where('ends_at', '>', now).where('visibility', '<>', 'draft').execute();
    return ahead.map(toSale).every(({ terms }) => {
      return Math.min(opensAt(terms, true), terms.room?.opensAt ?? terms.startsAt) > now + QUIET_AHEAD_MS;
    });
  });
}
