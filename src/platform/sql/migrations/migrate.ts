import { randomBytes } from 'node:crypto';
import type { Database } from '../database.ts';
import type { Db } from '../dialect.ts';
import { DDL } from '../dialects/ddl.ts';
import { TIMEOUTS } from '../timeouts.ts';
import { MIGRATIONS } from './all.ts';
import { migrationScript } from './script.ts';
import { isUpToDate, readState } from './state.ts';
import { Upgrade, type UpgradeOptions } from './upgrade.ts';

/** Long enough for an instance that was killed to count as dead, and for one that was told to stop to drain. */
const PATIENCE_MS = 2 * TIMEOUTS.silentInstanceMs;

/** What every instance of one deployment shares. Made at the first start, and kept in the ledger. */
export interface Deployment {
  /** Prefixes the Redis keys, so that two ledgers can never read each other's gate or queue. */
  id: string;
  tokenKey: Buffer;
}

/** What `migrate` would do, as SQL. It is empty if the schema is up to date. */
export async function pendingScript(database: Database, migrations = MIGRATIONS): Promise<string> {
  const { dialect } = database;
  const state = await database.read((db) => readState(db, dialect, migrations.length));
  return migrationScript(DDL[dialect.name], migrations, state);
}

/** Brings the schema up to date. Safe when several processes start at once, and after a crash at any moment. */
export async function migrate(
  database: Database,
  { migrations = MIGRATIONS, report = () => {}, patienceMs = PATIENCE_MS }: Partial<UpgradeOptions> = {},
): Promise<Deployment> {
  const { dialect } = database;
  const state = await database.write((db) => readState(db, dialect, migrations.length));
  if (!isUpToDate(state, migrations.length)) await new Upgrade(dialect, { migrations, report, patienceMs }).run(state);
  return database.write(async (db) => ({
    id: await ensureRandom(db, 'deployment', 6),
    tokenKey: Buffer.from(await ensureRandom(db, 'token_key', 32), 'hex'),
  }));
}

async function ensureRandom(db: Db, name: string, bytes: number): Promise<string> {
  const known = await db.selectFrom('spillway_meta').select('value').where('name', '=', name).executeTakeFirst();
  if (known) return known.value;
  const value = randomBytes(bytes).toString('hex');
  await db.insertInto('spillway_meta').values({ name, value }).execute();
  return value;
}
