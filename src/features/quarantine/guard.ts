// Decides at the start whether this is the ledger that buyers were answered from, and keeps that answer up to date.
import type { GateSync } from '../../gate/sync.ts';
import { CHECKED_ENTRIES, type Quarantine } from '../../ledger/quarantine/quarantine.ts';
import { headEntry, readLatestHeads } from '../../ledger/sales.ts';
import { BusyError } from '../../platform/errors.ts';
import { loop, type Running, waitAtMost } from '../../platform/loop.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { DatabaseConfig } from '../../platform/sql/open.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { openOrigin, readStoredOrigin, storeOrigin } from './origin.ts';

const CHECK_EVERY_MS = 2_000;
const STOP_WITHIN_MS = 1_000;

interface Needs {
  database: Database;
  quarantine: Quarantine;
  sync: GateSync | undefined;
  log: Log;
}

/** Must resolve before anything is committed, or a gate would vouch for this process's own commit. */
export async function guardLedger(config: DatabaseConfig, needs: Needs): Promise<Running> {
  const { database, quarantine, sync, log } = needs;
  const origin = await openOrigin(config, database);
  const { marker } = origin;
  let known = await database.write(origin.read);
  const stored = await database.write(readStoredOrigin);

  const atHead = (await sync?.checkGates().catch(unlessBusy)) ?? [];
  const latest = await readLatestHeads(database, CHECKED_ENTRIES);
  if (stored !== known) {
    // The gates vouch for a ledger only if they also know of its very last commit.
    const vouched = latest[0] !== undefined && atHead.includes(latest[0].saleId);
    if (stored !== undefined && !vouched) await quarantine.begin('database_moved');
    await database.write((db) => storeOrigin(db, known));
  }
  if (marker?.seen) await quarantine.judge([marker.seen], 'database_moved');
  for (const head of latest.toReversed()) quarantine.note(headEntry(head));

  const check = async (): Promise<void> => {
    await marker?.remember(quarantine.latest()[0]);
    if (marker || (await database.read(origin.read)) === known) return;
    // The database was replaced while this process ran, so this process can tell whether commits were lost.
    const current = await database.write(origin.read);
    await quarantine.judge(quarantine.latest());
    await database.write((db) => storeOrigin(db, current));
    known = current;
  };
  const checking = loop('origin', CHECK_EVERY_MS, log, check);
  // The last check leaves the next start what this process knew. A database that is away must not delay the stop.
  return { stop: () => waitAtMost(STOP_WITHIN_MS, checking.stop().then(check)) };
}

/** Redis may go away in the middle of the check. The scheduler repeats it when Redis is back. */
function unlessBusy(error: unknown): undefined {
  if (!(error instanceof BusyError)) throw error;
}
