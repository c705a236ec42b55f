import { sql } from 'kysely';
import type { Database } from '../../platform/sql/database.ts';
import { readClock } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import { type BlockChange, MAX_LOGGED, planBlocks, summaryOf, writeBlocks } from '../blocks/change.ts';
import type { BlockSummary } from '../blocks/schemas.ts';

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

/** Changes take turns, so each sees the one before it. This row is the lock because it always exists. */
export async function lockSettings(db: Db, dialect: Dialect): Promise<void> {
  await sql`select name from spillway_meta where name = 'deployment' ${dialect.forUpdate}`.execute(db);
}

/** Changes the settings and the block lists together, as one version. */
export function changeSettings(
  database: Database,
  patch: object,
  actor: string,
  lists: BlockChange = { mode: 'add' },
): Promise<(StoredSettings & { before: StoredSettings['values']; blocks: BlockSummary[] }) | Refusal> {
  const { dialect } = database;
  return database.write(async (db) => {
    await lockSettings(db, dialect);
    const current = await latest(db);
    const differences = await planBlocks({ db, dialect }, lists);
    if (isRefusal(differences)) return differences;
    const blocks = differences.map(summaryOf);
    const next = { version: current.version + 1, values: { ...current.values, ...patch } };
    const body = JSON.stringify(next.values);
    if (body === JSON.stringify(current.values) && blocks.length === 0)
      return { ...current, before: current.values, blocks };

    const stamp = { version: next.version, changed_at: await readClock(db, dialect), actor };
    const logged = JSON.stringify({ ...patch, ...shortLists(lists), ...(blocks.length > 0 && { blocks }) });
    await writeBlocks({ db, dialect }, differences, stamp);
    await db
      .insertInto('spillway_settings')
      .values({ ...stamp, patch: logged, body })
      .execute();
    return { ...next, before: current.values, blocks };
  });
}

/** The log shows a list that was replaced like any other setting, unless it is long. */
function shortLists({ mode, buyers, ranges }: BlockChange): object {
  const ifShort = (list?: string[]): string[] | undefined => (list && list.length <= MAX_LOGGED ? list : undefined);
  return mode === 'replace' ? { blockedBuyers: ifShort(buyers), blockedRanges: ifShort(ranges) } : {};
}

export interface SettingsChange {
  version: number;
  at: number;
  actor: string;
  changed: object;
  blocks?: BlockSummary[];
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
  return rows.map(({ version, changed_at, actor, patch }) => {
    const { blocks, ...changed } = JSON.parse(patch);
    return { version, at: changed_at, actor, changed, blocks };
  });
}
