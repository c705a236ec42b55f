import { hash } from 'node:crypto';
import { keyIn } from '../../formats/rows.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import { lockSale } from '../retention/removal.ts';
import type { CancellationRow } from './tables.ts';

/** Longer than a call takes, so that a caller who goes on gets the count of every order. */
const LEFT_TO_CALLER_MS = 30_000;

export interface Cancellation {
  saleId: string;
  skus?: readonly string[] | undefined;
  actor: string;
  reason: string;
}

const idOf = ({ saleId, skus }: Cancellation): string =>
  keyIn(saleId, hash('sha256', JSON.stringify(skus?.toSorted() ?? null)));

export function rememberCancellation(database: Database, cancellation: Cancellation): Promise<void> {
  const { dialect } = database;
  const { saleId, skus, actor, reason } = cancellation;
  const row = { id: idOf(cancellation), sale_id: saleId, skus: skus ? JSON.stringify(skus) : null, actor, reason };
  return database.write(async (db) => {
    // Two calls at once would both insert.
    await lockSale(db, dialect, saleId);
    const due_at = (await readClock(db, dialect)) + LEFT_TO_CALLER_MS;
    await db.deleteFrom('spillway_cancellations').where('id', '=', row.id).execute();
    await db
      .insertInto('spillway_cancellations')
      .values({ ...row, due_at })
      .execute();
  });
}

/** With `dueBy`, the record stays if a caller has taken up the work again. */
export async function forgetCancellation(
  database: Database,
  cancellation: Cancellation,
  dueBy = Number.MAX_SAFE_INTEGER,
): Promise<void> {
  await database.write((db) =>
    db.deleteFrom('spillway_cancellations').where('id', '=', idOf(cancellation)).where('due_at', '<=', dueBy).execute(),
  );
}

export async function abandonedCancellations(database: Database, now: number): Promise<Cancellation[]> {
  const rows = await database.read((db) =>
    db.selectFrom('spillway_cancellations').selectAll().where('due_at', '<=', now).orderBy('due_at').execute(),
  );
  return rows.map(toCancellation);
}

function toCancellation({ sale_id, skus, actor, reason }: CancellationRow): Cancellation {
  return { saleId: sale_id, skus: skus === null ? undefined : JSON.parse(skus), actor, reason };
}
