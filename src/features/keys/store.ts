import type { Database } from '../../platform/sql/database.ts';
import { readClock } from '../../platform/sql/database.ts';
import type { Refusal } from '../../sale/commands.ts';
import type { KeyRow } from './tables.ts';

/** Every instance keeps them all in memory. */
export const MAX_KEYS = 1_000;

/** Each with the database's time, which decides whether a key has expired. */
export function readKeys(database: Database): Promise<(KeyRow & { now: number })[]> {
  return database.read((db) =>
    db.selectFrom('spillway_keys').selectAll().select(database.dialect.now.as('now')).orderBy('name').execute(),
  );
}

/** If two calls race for one name, one violates the primary key, is retried, and is then refused. */
export function insertKey(database: Database, key: Omit<KeyRow, 'created_at'>): Promise<KeyRow | Refusal | 'expired'> {
  return database.write<KeyRow | Refusal | 'expired'>(async (db) => {
    const taken = await db.selectFrom('spillway_keys').select('name').execute();
    if (taken.some(({ name }) => name === key.name)) {
      const detail = `A key named ${key.name} exists. Revoke it, or choose another name.`;
      return { refused: 'invalid_state', field: 'name', detail };
    }
    if (taken.length >= MAX_KEYS) {
      return { refused: 'invalid_state', detail: `There can be at most ${MAX_KEYS} keys. Revoke one first.` };
    }
    const row = { ...key, created_at: await readClock(db, database.dialect) };
    if (row.expires_at !== null && row.expires_at <= row.created_at) return 'expired';
    await db.insertInto('spillway_keys').values(row).execute();
    return row;
  });
}

/** Whether there was such a key. */
export async function deleteKey(database: Database, name: string): Promise<boolean> {
  const { numDeletedRows } = await database.write((db) =>
    db.deleteFrom('spillway_keys').where('name', '=', name).executeTakeFirst(),
  );
  return numDeletedRows > 0n;
}
