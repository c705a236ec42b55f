// The quarantine as the ledger keeps it, and the test that starts one: is an entry that was once seen still there?
import { hash } from 'node:crypto';
import { type RawBuilder, sql } from 'kysely';
import { readClock } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import type { Entry } from '../../sale/entry.ts';

export type QuarantineReason = 'history_lost' | 'database_moved';

export interface ActiveQuarantine {
  reason: QuarantineReason;
  since: number;
}

interface LiftedQuarantine extends ActiveQuarantine {
  liftedAt: number;
  liftedBy: string;
}

/** Rows of `spillway_meta`. The first exists only during a quarantine, and the second is the last one that ended. */
const ACTIVE = 'quarantine';
const LIFTED = 'quarantine_lifted';

/** A journal entry that a gate or a process has seen committed. */
export type SeenEntry = Pick<Entry, 'saleId' | 'number' | 'id' | 'at'>;

/**
 * What became of a seen entry. It is `deleted` if its sale was deleted or archived later, and `accepted` if it is missing but an
 * operator has lifted a quarantine since it was committed.
 */
export type Fate = 'kept' | 'deleted' | 'accepted' | 'lost';

export interface Judgement {
  fates: Map<SeenEntry, Fate>;
  active: ActiveQuarantine | undefined;
}

/** For a statement that is sent anyway. `parseActive` reads its value. */
export const ACTIVE_SQL = sql<string | null>`(select value from spillway_meta where name = ${ACTIVE})`;

export function parseActive(value: string | null | undefined): ActiveQuarantine | undefined {
  return value ? JSON.parse(value) : undefined;
}

/** How many of these entries the journal has, for a statement that is sent anyway. */
export function countKeptSql(entries: readonly SeenEntry[]): RawBuilder<number> {
  if (entries.length === 0) return sql<number>`0`;
  const matches = entries.map(
    ({ saleId, number, id }) => sql`(j.sale_id = ${saleId} and j.number = ${number} and j.id = ${id})`,
  );
  return sql<number>`(select count(*) from spillway_journal as j where ${sql.join(matches, sql` or `)})`;
}

/** One statement reads both rows, so a lift is seen whole or not at all. */
export async function readQuarantines(
  db: Db,
): Promise<{ active: ActiveQuarantine | undefined; lifted: LiftedQuarantine | undefined }> {
  const rows = await db.selectFrom('spillway_meta').selectAll().where('name', 'in', [ACTIVE, LIFTED]).execute();
  const values = new Map(rows.map(({ name, value }) => [name, JSON.parse(value)]));
  return { active: values.get(ACTIVE), lifted: values.get(LIFTED) };
}

/**
 * Starts a quarantine if any of these entries is lost. `db` must be a write transaction: only the primary can say that
 * an entry is missing, because a replica may simply be behind.
 */
export async function judge(
  db: Db,
  dialect: Dialect,
  entries: readonly SeenEntry[],
  reason: QuarantineReason = 'history_lost',
): Promise<Judgement> {
  const fates = new Map<SeenEntry, Fate>();
  const { active, lifted } = await readQuarantines(db);
  for (const entry of entries) {
    const { kept } = await db.selectNoFrom(countKeptSql([entry]).as('kept')).executeTakeFirstOrThrow();
    if (kept > 0) fates.set(entry, 'kept');
    else if (await wasDeletedSince(db, entry)) fates.set(entry, 'deleted');
    else fates.set(entry, lifted && entry.at <= lifted.liftedAt ? 'accepted' : 'lost');
  }
  const anyLost = [...fates.values()].includes('lost');
  return { fates, active: anyLost ? await begin(db, dialect, reason, active) : active };
}

/** `active` is what the same transaction has read. Of two that begin at once, one breaks the primary key and retries. */
export async function begin(
  db: Db,
  dialect: Dialect,
  reason: QuarantineReason,
  active: ActiveQuarantine | undefined,
): Promise<ActiveQuarantine> {
  // A loss that is known replaces the suspicion of one, and never the other way round.
  if (active && (active.reason === reason || active.reason === 'history_lost')) return active;
  const next = { reason, since: active?.since ?? (await readClock(db, dialect)) };
  const value = JSON.stringify(next);
  if (active) await db.updateTable('spillway_meta').set({ value }).where('name', '=', ACTIVE).execute();
  else await db.insertInto('spillway_meta').values({ name: ACTIVE, value }).execute();
  return next;
}

/** Returns false if there was no quarantine to lift. */
export async function lift(db: Db, dialect: Dialect, liftedBy: string): Promise<boolean> {
  const { active } = await readQuarantines(db);
  if (active === undefined) return false;
  const lifted: LiftedQuarantine = { ...active, liftedAt: await readClock(db, dialect), liftedBy };
  await db.deleteFrom('spillway_meta').where('name', 'in', [ACTIVE, LIFTED]).execute();
  await db
    .insertInto('spillway_meta')
    .values({ name: LIFTED, value: JSON.stringify(lifted) })
    .execute();
  return true;
}

/**
 * Whoever deletes journal entries must call this first, or in the same transaction, and only for entries that were
 * committed before the call. Otherwise they count as lost.
 */
export async function recordDeletion(db: Db, dialect: Dialect, saleId: string, revision: number): Promise<void> {
  const row = { id: hash('sha256', saleId), deleted_at: await readClock(db, dialect), revision };
  await db.deleteFrom('spillway_deleted_sales').where('id', '=', row.id).execute();
  await db.insertInto('spillway_deleted_sales').values(row).execute();
}

export function readDeletion(db: Db, saleId: string): Promise<{ deletedAt: number; revision: number } | undefined> {
  const deletions = db.selectFrom('spillway_deleted_sales').select(['deleted_at as deletedAt', 'revision']);
  return deletions.where('id', '=', hash('sha256', saleId)).executeTakeFirst();
}

async function wasDeletedSince(db: Db, { saleId, at }: SeenEntry): Promise<boolean> {
  const deletion = await readDeletion(db, saleId);
  return deletion !== undefined && at <= deletion.deletedAt;
}
