import { toSale } from '../../formats/rows.ts';
import { saleRow } from '../../ledger/sales.ts';
import { PLACES } from '../../ledger/tables.ts';
import { updateRows } from '../../platform/sql/bulk.ts';
import type { Database } from '../../platform/sql/database.ts';

export async function readProofPart(database: Database, saleId: string, part: number): Promise<string | undefined> {
  const row = await database.read((db) =>
    db
      .selectFrom('spillway_proofs')
      .select('body')
      .where('sale_id', '=', saleId)
      .where('part', '=', part)
      .executeTakeFirst(),
  );
  return row?.body;
}

/** A draw that nobody entered can be held again later. Its old proof must then go. */
export function dropEarlierProof(database: Database, saleId: string, seed: string): Promise<void> {
  return database.write(async (db) => {
    const row = await saleRow(db, saleId);
    if (row === undefined || toSale(row).draw?.seed !== seed) return;
    const { numDeletedRows } = await db
      .deleteFrom('spillway_proofs')
      .where('sale_id', '=', saleId)
      .where('part', '=', 0)
      .where('body', 'not like', `%${seed}%`)
      .executeTakeFirstOrThrow();
    // Only the drawer that deleted the old heading knows that the other parts, of removed places, are old too.
    if (numDeletedRows > 0) await db.deleteFrom('spillway_proofs').where('sale_id', '=', saleId).execute();
  });
}

export type Ranking = [key: string, rank: number, won: string | null];

/**
 * One step of a draw: a part of its proof, and the ranks of some places. The part's primary key makes the step happen
 * once, so a drawer that was slow cannot touch places that are already being served. It needs no lock, because
 * nothing else changes a closed draw's places.
 */
export function writeDrawStep(
  database: Database,
  saleId: string,
  part: number,
  body: string,
  ranks: Ranking[],
): Promise<void> {
  return database.write(async (db) => {
    const query = db
      .selectFrom('spillway_proofs')
      .select('part')
      .where('sale_id', '=', saleId)
      .where('part', '=', part);
    if (await query.executeTakeFirst()) return;
    await db.insertInto('spillway_proofs').values({ sale_id: saleId, part, body }).execute();
    const rows = ranks.map(([id, rank, won]) => ({ id, drawn: rank, turn: rank, won }));
    await updateRows({ db, dialect: database.dialect }, PLACES, rows, { where: "t.status = 'WAITING'" });
  });
}
