import { sql } from 'kysely';
import type { Role } from '../../platform/roles.ts';
import type { Database } from '../../platform/sql/database.ts';
import { readClock } from '../../platform/sql/database.ts';
import { TIMEOUTS } from '../../platform/sql/timeouts.ts';

export const SILENCE_MS = TIMEOUTS.silentInstanceMs;

/** One process, for as long as it runs. */
export interface Self {
  id: string;
  host: string;
  pid: number;
  roles: readonly Role[];
  version: string;
}

export interface LiveInstance extends Self {
  startedAt: number;
  seenAt: number;
  /** Whatever it gave with its last heartbeat. */
  stats: string;
}

/** Says that the instance is alive. Both times are the database's, so hosts whose clocks differ still agree. */
export function recordHeartbeat(database: Database, self: Self, uptimeMs: number, stats: string): Promise<void> {
  const { dialect } = database;
  return database.write(async (db) => {
    const { numUpdatedRows } = await db
      .updateTable('spillway_instances')
      .set({ seen_at: dialect.now, stats })
      .where('id', '=', self.id)
      .executeTakeFirst();
    if (numUpdatedRows > 0n) return;
    // Each newcomer clears away the dead, so their rows cannot pile up. One that was only stalled comes back here.
    const now = await readClock(db, dialect);
    await db
      .deleteFrom('spillway_instances')
      .where('seen_at', '<', now - SILENCE_MS)
      .execute();
    const row = { ...self, roles: self.roles.join(), started_at: now - Math.round(uptimeMs), seen_at: now, stats };
    await db.insertInto('spillway_instances').values(row).execute();
  });
}

export async function removeInstance(database: Database, id: string): Promise<void> {
  await database.write((db) => db.deleteFrom('spillway_instances').where('id', '=', id).execute());
}

/** Oldest first. */
export function listInstances(database: Database): Promise<LiveInstance[]> {
  return database.read(async (db) => {
    const since = (await readClock(db, database.dialect)) - SILENCE_MS;
    const rows = await db
      .selectFrom('spillway_instances')
      .selectAll()
      .where('seen_at', '>=', since)
      .orderBy('started_at')
      .orderBy('id')
      .execute();
    return rows.map(({ roles, started_at, seen_at, ...rest }) => {
      return { ...rest, roles: roles.split(',') as Role[], startedAt: started_at, seenAt: seen_at };
    });
  });
}

export async function runningRoles(database: Database): Promise<Set<string>> {
  const since = sql<number>`${database.dialect.now} - ${sql.lit(SILENCE_MS)}`;
  const rows = await database.read((db) =>
    db.selectFrom('spillway_instances').select('roles').distinct().where('seen_at', '>=', since).execute(),
  );
  return new Set(rows.flatMap(({ roles }) => roles.split(',')));
}
