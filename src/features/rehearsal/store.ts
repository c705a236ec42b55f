// Finding rehearsals, and the first steps of removing one.
import type { Database } from '../../platform/sql/database.ts';
import { deleteSaleRow, lockSale, removeRows } from '../retention/removal.ts';
import { bySaleId } from '../retention/sale-rows.ts';
import { isRehearsalId, REHEARSAL_PREFIX } from './schemas.ts';

/** The bounds of the ids with the prefix: `.` follows `-`. */
const [FIRST_ID, BELOW_ID] = [REHEARSAL_PREFIX, REHEARSAL_PREFIX.replace('-', '.')];

/** The end time of a rehearsal whose removal has started. It is older than any retention. */
const BEING_REMOVED = 0;

/** Every rehearsal that has its first journal entry. Once that is gone, a scheduler finishes the removal. */
export async function listRehearsals(database: Database): Promise<{ id: string; endsAt: number }[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_journal as j')
      .leftJoin('spillway_sales as s', 's.id', 'j.sale_id')
      .select(['j.sale_id', 's.ends_at'])
      .where('j.sale_id', '>', FIRST_ID)
      .where('j.sale_id', '<', BELOW_ID)
      .where('j.number', '=', 1)
      .execute(),
  );
  return rows
    .map((row) => ({ id: row.sale_id, endsAt: row.ends_at ?? BEING_REMOVED }))
    .filter(({ id }) => isRehearsalId(id));
}

/** Moves its end into the past, so that no scheduler keeps its gate, or audits it while its rows are being deleted. */
export async function retireRehearsal(database: Database, saleId: string): Promise<void> {
  await database.write((db) =>
    db.updateTable('spillway_sales').set({ ends_at: BEING_REMOVED }).where('id', '=', saleId).execute(),
  );
}

/** The caller has made sure that this is no real sale. */
export async function deleteRehearsal(database: Database, saleId: string): Promise<void> {
  const { dialect } = database;
  // Orders go before the sale, as none can be shown without it. The rest go after, when no command can add to them.
  for (let more = true; more; ) {
    more = await database.write(async (db) => {
      const sale = await lockSale(db, dialect, saleId);
      if (await bySaleId({ db, dialect, saleId, keptFrom: 0 }, 'spillway_orders')) return true;
      await deleteSaleRow(db, dialect, saleId, sale?.revision ?? 0);
      return false;
    });
  }
  await removeRows(database, { sale_id: saleId, kind: 'delete' });
}
