import type { Clock } from '../../platform/clock.ts';
import { loop, type Running } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { deleteEntries, idAt, KINDS } from './store.ts';

/** The count is for each kind, so that a flood of cancelled orders cannot push out who made a key or edited a sale. */
const KEPT = { days: 400, entries: 200_000 };
const TRIM_EVERY_MS = 600_000;
const STEP_ROWS = 1_000;

export function startTrimmingActivity(database: Database, clock: Clock, log: Log): Running {
  return loop('activity', TRIM_EVERY_MS, log, (signal) => trimActivity(database, clock.now(), KEPT, signal));
}

/** Deletes the entries that are too old or too many, in short transactions. */
export async function trimActivity(
  database: Database,
  now: number,
  kept: typeof KEPT,
  signal?: AbortSignal,
): Promise<void> {
  const tooOld = idAt(now - kept.days * 86_400_000);
  for (const kind of KINDS) {
    const tooMany = await database.read((db) => {
      const ids = db.selectFrom('spillway_activity').select('id').where('kind', '=', kind);
      return ids.orderBy('id', 'desc').limit(1).offset(kept.entries).executeTakeFirst();
    });
    const last = tooMany && tooMany.id > tooOld ? tooMany.id : tooOld;
    while (!signal?.aborted) {
      const rows = await database.read((db) => {
        const ids = db.selectFrom('spillway_activity').select('id').where('kind', '=', kind);
        return ids.where('id', '<=', last).orderBy('id').limit(STEP_ROWS).execute();
      });
      if (rows.length === 0) break;
      const ids = rows.map(({ id }) => id);
      await database.write((db) => deleteEntries(db, database.dialect, ids));
    }
  }
}
