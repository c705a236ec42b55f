import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { TIMEOUTS } from '../../platform/sql/timeouts.ts';
import { STORED_ORIGIN } from './origin.ts';

export const sqliteFile = (dataDir: string): string => join(dataDir, 'spillway.db');

/** Copies a SQLite ledger as it is at one moment, while the engine goes on writing. `target` appears only when whole. */
export function backUpSqlite(dataDir: string, target: string): void {
  const partial = `${target}.${process.pid}.partial`;
  // The ledger holds secrets. SQLite writes into an empty file, and keeps its mode.
  const fd = openSync(partial, 'wx', 0o600);
  try {
    withSqlite(sqliteFile(dataDir), (live) => live.prepare('vacuum into ?').run(partial));
    // No folder has this origin, so the copy starts in quarantine even in the folder that it came from.
    withSqlite(partial, (copy) =>
      copy.prepare("insert or replace into spillway_meta (name, value) values (?, 'backup')").run(STORED_ORIGIN),
    );
    fsyncSync(fd);
    if (existsSync(target)) throw new Error('a file with that name has appeared meanwhile');
    renameSync(partial, target);
  } finally {
    closeSync(fd);
    rmSync(partial, { force: true });
  }
}

function withSqlite(file: string, work: (db: Sqlite.Database) => unknown): void {
  const db = new Sqlite(file);
  try {
    db.exec(`pragma busy_timeout = ${TIMEOUTS.lockWaitMs}`);
    work(db);
  } finally {
    db.close();
  }
}
