// The times in which no instance could take a payment. They are kept in the ledger, because the scheduler that expires
// an order may be another process than those that take payments, or may have started after the outage.
import { sql } from 'kysely';
import { loop, type Running, waitAtMost } from '../../platform/loop.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';

const ROW = 'payment_downtime';
const BEAT_EVERY_MS = 1_000;
/** A longer time between two beats is an outage. */
const MAX_BEAT_GAP_MS = 2_500;
const MAX_OUTAGES = 32;
const STOP_PATIENCE_MS = 2_000;

export interface Downtime {
  /** When an instance was last known to be able to take payments. Nothing is known about the time since. */
  upAt: number;
  /** The latest outages, oldest first. */
  outages: [from: number, to: number][];
}

/** Undefined if no instance has ever recorded a beat. */
export async function readDowntime(database: Database): Promise<Downtime | undefined> {
  const row = await database.read((db) =>
    db.selectFrom('spillway_meta').select('value').where('name', '=', ROW).executeTakeFirst(),
  );
  return row && JSON.parse(row.value);
}

/** Records that this instance can take payments now. `afterFailure` says that it could not a moment ago. */
export async function recordUptime(database: Database, afterFailure = false): Promise<Downtime> {
  if (database.rejection) throw database.rejection;
  const { dialect } = database;
  return database.write(async (db) => {
    const locking = sql<{ value: string }>`select value from spillway_meta where name = ${ROW} ${dialect.forUpdate}`;
    const [{ rows }, now] = await Promise.all([locking.execute(db), readClock(db, dialect)]);
    const { upAt, outages }: Downtime = rows[0] ? JSON.parse(rows[0].value) : { upAt: now, outages: [] };
    if (now - upAt > (afterFailure ? BEAT_EVERY_MS : MAX_BEAT_GAP_MS)) outages.push([upAt, now]);
    const downtime = { upAt: now, outages: outages.slice(-MAX_OUTAGES) };
    const value = JSON.stringify(downtime);
    await (rows[0]
      ? db.updateTable('spillway_meta').set({ value }).where('name', '=', ROW).execute()
      : db.insertInto('spillway_meta').values({ name: ROW, value }).execute());
    return downtime;
  });
}

/** For each instance that takes payments. */
export function startRecordingUptime(database: Database, log: Log): Running {
  let failed = false;
  const beating = loop('uptime', BEAT_EVERY_MS, log, async () => {
    const afterFailure = failed;
    failed = true;
    await recordUptime(database, afterFailure);
    failed = false;
  });
  return { stop: () => waitAtMost(STOP_PATIENCE_MS, beating.stop()) };
}
