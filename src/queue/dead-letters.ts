import { type DeadLetter, fromDeadLetter, toDeadLetter } from '../formats/dead-letter.ts';
import type { Database } from '../platform/sql/database.ts';

/** If the request has a dead letter already, that one is kept. */
export function keepDeadLetter(database: Database, letter: DeadLetter): Promise<void> {
  const { id } = letter.request;
  return database.write(async (db) => {
    if (await db.selectFrom('spillway_dead_letters').select('id').where('id', '=', id).executeTakeFirst()) return;
    await db.insertInto('spillway_dead_letters').values(fromDeadLetter(letter)).execute();
  });
}

/** Newest request first. */
export async function listDeadLetters(
  database: Database,
  before: string | undefined,
  limit: number,
  sales?: readonly string[],
): Promise<DeadLetter[]> {
  const rows = await database.read((db) => {
    let query = db.selectFrom('spillway_dead_letters').selectAll().orderBy('id', 'desc').limit(limit);
    if (sales !== undefined) query = query.where('sale_id', 'in', sales);
    return (before === undefined ? query : query.where('id', '<', before)).execute();
  });
  return rows.map(toDeadLetter);
}

export async function readDeadLetter(database: Database, id: string): Promise<DeadLetter | undefined> {
  const row = await database.read((db) =>
    db.selectFrom('spillway_dead_letters').selectAll().where('id', '=', id).executeTakeFirst(),
  );
  return row && toDeadLetter(row);
}
