import type { Database } from '../../platform/sql/database.ts';
import { readClock } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';

/** The settings that an operator has set. Each change adds a version, so the table is also their log. */
export interface StoredSettings {
  version: number;
  values: Record<string, unknown>;
}

async function latest(db: Db): Promise<StoredSettings> {
  const query = db.selectFrom('spillway_settings').select(['version', 'body']).orderBy('version', 'desc').limit(1);
  const row = await query.executeTakeFirst();
  return { version: row?.version ?? 0, values: JSON.parse(row?.body ?? '{}') };
}

export function readSettings(database: Database): Promise<StoredSettings> {
  return database.read(latest);
}

/** If two changes race, one violates the primary key, and is retried on top of the other. */
export function changeSettings(database: Database, patch: object, actor: string): Promise<StoredSettings> {
  return database.write(async (db) => {
    const current = await latest(db);
    const next = { version: current.version + 1, values: { ...current.values, ...patch } };
    const body = JSON.stringify(next.values);
    if (body === JSON.stringify(current.values)) return current;
    const changed_at = await readClock(db, database.dialect);
    await db
      .insertInto('spillway_settings')
      .values({ version: next.version, changed_at, actor, patch: JSON.stringify(patch), body })
      .execute();
    return next;
  });
}

export interface SettingsChange {
  version: number;
  at: number;
  actor: string;
  changed: object;
}

/** The changes before version `before`, newest first. */
export async function readSettingsLog(database: Database, before: number, limit: number): Promise<SettingsChange[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_settings')
      .select(['version', 'changed_at', 'actor', 'patch'])
      .where('version', '<', before)
      .orderBy('version', 'desc')
      .limit(limit)
      .execute(),
  );
  return rows.map(({ version, changed_at, actor, patch }) => ({
    version,
    at: changed_at,
    actor,
    changed: JSON.parse(patch),
  }));
}
