import { sql } from 'kysely';
import { toSale } from '../../formats/rows.ts';
import { saleRow } from '../../ledger/sales.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Sale } from '../../sale/model.ts';
import { hashOfSeed } from '../draw/shuffle.ts';
import { addReport, type Counts, NO_COUNTS, type Report } from './counts.ts';
import { type Board, type Figures, figuresOf, NO_PROGRESS, type Progress, step } from './progress.ts';
import { type Room, roomOf } from './room.ts';
import type { RoomRow } from './tables.ts';

export interface Stored {
  counts: Counts;
  progress: Progress;
}

const NOTHING_STORED: Stored = { counts: NO_COUNTS, progress: NO_PROGRESS };

function toStored(row: RoomRow): Stored {
  const counts = { early: JSON.parse(row.early), late: JSON.parse(row.late), admitted: JSON.parse(row.admitted) };
  return { counts, progress: JSON.parse(row.progress) };
}

function toRow({ saleId, seedHash }: Room, { counts, progress }: Stored): RoomRow {
  return {
    sale_id: saleId,
    seed_hash: seedHash,
    early: JSON.stringify(counts.early),
    late: JSON.stringify(counts.late),
    admitted: JSON.stringify(counts.admitted),
    progress: JSON.stringify(progress),
  };
}

/** This is not the sale's lock, so a room never delays a purchase. */
async function lockRoom({ dialect }: Database, db: Db, saleId: string): Promise<RoomRow | undefined> {
  const query = sql<RoomRow>`select * from spillway_rooms where sale_id = ${saleId} ${dialect.forUpdate}`;
  return (await query.execute(db)).rows[0];
}

/** Writes only the columns that differ. If two gateways insert at once, the loser's transaction runs again. */
async function save(db: Db, before: RoomRow | undefined, after: RoomRow): Promise<void> {
  if (before === undefined) return void (await db.insertInto('spillway_rooms').values(after).execute());
  const changed = Object.entries(after).filter(([column, value]) => before[column as keyof RoomRow] !== value);
  if (changed.length === 0) return;
  await db
    .updateTable('spillway_rooms')
    .set(Object.fromEntries(changed))
    .where('sale_id', '=', after.sale_id)
    .execute();
}

async function selectSale(db: Db, saleId: string): Promise<Sale | undefined> {
  const row = await saleRow(db, saleId);
  return row && toSale(row);
}

export function storeReport(database: Database, room: Room, report: Report): Promise<void> {
  return database.write(async (db) => {
    const row = await lockRoom(database, db, room.saleId);
    const known = row?.seed_hash === room.seedHash;
    // The sale may have been deleted, or have got a new seed, since these buyers were counted.
    if (!known && (await selectSale(db, room.saleId))?.roomSeed !== room.seed) return;
    const { counts, progress } = known ? toStored(row) : NOTHING_STORED;
    const added = addReport(counts, report, progress.board.frontier, room.admitPerMinute);
    await save(db, row, toRow(room, { counts: added, progress }));
  });
}

/** Takes one step, by the sale as the ledger has it now. Undefined if the sale no longer has this room. */
export function stepRoom(
  database: Database,
  saleId: string,
  allPaused: boolean,
): Promise<(Figures & { admitPerMinute: number }) | undefined> {
  return database.write(async (db) => {
    const row = await lockRoom(database, db, saleId);
    const sale = await selectSale(db, saleId);
    const room = sale && roomOf(sale);
    if (room === undefined || row?.seed_hash !== room.seedHash) return undefined;
    const now = await readClock(db, database.dialect);
    const { startsAt, admitPerMinute } = room;
    const { counts, progress: before } = toStored(row);
    const progress = step(before, counts, {
      now,
      startsAt,
      admitPerMinute,
      paused: allPaused || sale?.paused === true,
    });
    await save(db, row, { ...row, progress: JSON.stringify(progress) });
    return { ...figuresOf(progress, counts, now), admitPerMinute };
  });
}

/** The sales that have not ended, and whose room somebody has entered. */
export async function activeRooms(database: Database, now: number): Promise<string[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_rooms as r')
      .innerJoin('spillway_sales as s', 's.id', 'r.sale_id')
      .select('r.sale_id')
      .where('s.ends_at', '>', now)
      .execute(),
  );
  return rows.map((row) => row.sale_id);
}

/** Undefined until a gateway has stored the first entry. */
export async function readBoard(
  database: Database,
  { saleId, seedHash }: Pick<Room, 'saleId' | 'seedHash'>,
): Promise<Board | undefined> {
  const row = await database.read((db) =>
    db.selectFrom('spillway_rooms').select(['seed_hash', 'progress']).where('sale_id', '=', saleId).executeTakeFirst(),
  );
  return row?.seed_hash === seedHash ? (JSON.parse(row.progress) as Progress).board : undefined;
}

/** Also true of a room that was removed, as it goes on where it stopped if it is added again. */
export async function hasBegunAdmitting(database: Database, { id: saleId, roomSeed }: Sale): Promise<boolean> {
  if (roomSeed === undefined) return false;
  const board = await readBoard(database, { saleId, seedHash: hashOfSeed(roomSeed) });
  return board !== undefined && board.next.frontier > 0;
}

export async function readStored(database: Database, { saleId, seedHash }: Room): Promise<Stored> {
  const row = await database.read((db) =>
    db.selectFrom('spillway_rooms').selectAll().where('sale_id', '=', saleId).executeTakeFirst(),
  );
  return row?.seed_hash === seedHash ? toStored(row) : NOTHING_STORED;
}
