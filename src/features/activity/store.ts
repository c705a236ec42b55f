import { randomBytes } from 'node:crypto';
import { formatTime } from '../../api/strings.ts';
import { Batcher } from '../../platform/batcher.ts';
import { insertRows } from '../../platform/sql/bulk.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import { buyersIn, withBuyerReplaced } from './redact.ts';
import type { Activity } from './schemas.ts';
import { ACTIVITY, ACTIVITY_BUYERS, type ActivityRow } from './tables.ts';

/** `secret` entries are about keys and webhooks. Only those who may manage these can read them. */
export const KINDS = ['general', 'order', 'secret'] as const;

type Body = Pick<Activity, 'action' | 'target' | 'confirmed' | 'changes' | 'omitted'>;

export interface Entry extends Body, Pick<Activity, 'id' | 'actor' | 'saleId'> {
  kind: (typeof KINDS)[number];
}

const TIME_DIGITS = 15;

/** Sorts below the id of every entry from this time on. */
export const idAt = (time: number): string => String(Math.floor(time)).padStart(TIME_DIGITS, '0');

/** Calls that arrive together share a transaction, so a run of cancels or refunds costs few commits. */
export class ActivityWriter {
  readonly #writes: Batcher<{ remove?: string; add?: Entry }, void>;
  #lastAt = 0;
  #count = 0;

  constructor(database: Database) {
    this.#writes = new Batcher({
      maxBatch: 100,
      maxRunning: 1,
      maxWaiting: 10_000,
      run: async (_key, writes) => {
        const [removed, added] = [writes.flatMap(({ remove }) => remove ?? []), writes.flatMap(({ add }) => add ?? [])];
        await database.write(async (db) => {
          await deleteEntries(db, database.dialect, removed);
          await insertEntries(db, database.dialect, added);
        });
        return writes.map(() => undefined);
      },
    });
  }

  /** The ids from one process always rise, even if its clock is set back. */
  newId(now: number): string {
    this.#count = Math.floor(now) > this.#lastAt ? 0 : this.#count + 1;
    this.#lastAt = Math.max(this.#lastAt, Math.floor(now));
    return `${idAt(this.#lastAt)}-${String(this.#count).padStart(6, '0')}${randomBytes(6).toString('hex')}`;
  }

  add(entry: Entry): Promise<void> {
    return this.#writes.submit('', { add: entry });
  }

  /** Without a new entry, the old one is only removed. */
  replace(id: string, entry: Entry | undefined): Promise<void> {
    // The call has already run, so this write is accepted even when the queue is full.
    return this.#writes.submit('', { remove: id, add: entry }, true);
  }
}

async function insertEntries(db: Db, dialect: Dialect, entries: readonly Entry[]): Promise<void> {
  const rows = entries.map(({ id, kind, actor, saleId, ...body }) => {
    return { id, kind, actor, sale_id: saleId ?? '', body: JSON.stringify(body) };
  });
  const buyers = entries.flatMap(({ id, changes }) =>
    [...buyersIn(changes)].map((buyerId) => ({ entry_id: id, buyer_id: buyerId })),
  );
  await insertRows({ db, dialect }, ACTIVITY, rows);
  await insertRows({ db, dialect }, ACTIVITY_BUYERS, buyers);
}

export async function deleteEntries(db: Db, dialect: Dialect, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await db.deleteFrom('spillway_activity').where(dialect.isIn('id', ids)).execute();
  await db.deleteFrom('spillway_activity_buyers').where(dialect.isIn('entry_id', ids)).execute();
}

export interface ActivityFilter {
  sales: readonly string[] | undefined;
  actor: string | undefined;
  withSecrets: boolean;
  before: string | undefined;
}

/** Newest first. */
export async function listActivity(database: Database, filter: ActivityFilter, limit: number): Promise<Activity[]> {
  const { sales, actor, withSecrets, before } = filter;
  const rows = await database.read((db) => {
    let query = db.selectFrom('spillway_activity').selectAll();
    if (sales !== undefined) query = query.where('sale_id', 'in', sales);
    if (actor !== undefined) query = query.where('actor', '=', actor);
    if (!withSecrets) query = query.where('kind', '<>', 'secret');
    if (before !== undefined) query = query.where('id', '<', before);
    return query.orderBy('id', 'desc').limit(limit).execute();
  });
  return rows.map(activityView);
}

function activityView({ id, actor, sale_id, body }: ActivityRow): Activity {
  const at = formatTime(Number(id.slice(0, TIME_DIGITS)));
  return { id, at, actor, saleId: sale_id || null, ...(JSON.parse(body) as Body) };
}

/** The entries that name this buyer, oldest first. */
export async function activityNaming(db: Db, buyerId: string): Promise<Activity[]> {
  const naming = db.selectFrom('spillway_activity_buyers').select('entry_id').where('buyer_id', '=', buyerId);
  const entries = db.selectFrom('spillway_activity').selectAll().where('id', 'in', naming);
  return (await entries.orderBy('id').execute()).map(activityView);
}

/** Puts a pseudonym wherever the log names this buyer, within the caller's transaction. Safe to repeat. */
export async function replaceBuyerInActivity(db: Db, buyerId: string, pseudonym: string): Promise<void> {
  const naming = db.selectFrom('spillway_activity_buyers').select('entry_id').where('buyer_id', '=', buyerId);
  const rows = await db.selectFrom('spillway_activity').select(['id', 'body']).where('id', 'in', naming).execute();
  for (const row of rows) {
    const old: Body = JSON.parse(row.body);
    const body = JSON.stringify({
      ...old,
      changes: old.changes.map((change) => withBuyerReplaced(change, buyerId, pseudonym)),
    });
    await db.updateTable('spillway_activity').set({ body }).where('id', '=', row.id).execute();
  }
  await db.deleteFrom('spillway_activity_buyers').where('buyer_id', '=', buyerId).execute();
}
