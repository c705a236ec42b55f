// An operator's side of the codes.
import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { InvalidInput } from '../../api/common.ts';
import { bulkTurn } from '../../http/download.ts';
import { insertRows } from '../../platform/sql/bulk.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import type { Refusal } from '../../sale/commands.ts';
import { CODE_LIMITS, type CodeQuery } from './schemas.ts';
import { CODES, type CodeRow } from './tables.ts';
import { codeId, faultOfCode } from './text.ts';

const ROWS_PER_STEP = 2_000;

function* inParts<T>(all: readonly T[]): Generator<T[]> {
  for (let from = 0; from < all.length; from += ROWS_PER_STEP) yield all.slice(from, from + ROWS_PER_STEP);
}

/** A long list is worked through in turns, so that it does not hold up the buyers of this process. */
export async function mapInTurns<T>(length: number, make: (index: number) => T): Promise<T[]> {
  const made: T[] = [];
  for (let index = 0; index < length; index++) {
    if (index % ROWS_PER_STEP === ROWS_PER_STEP - 1) await bulkTurn();
    made.push(make(index));
  }
  return made;
}

async function selectCodes(db: Db, dialect: Dialect, ids: readonly string[]): Promise<Map<string, CodeRow>> {
  const found = new Map<string, CodeRow>();
  for (const part of inParts(ids)) {
    const rows = await db.selectFrom('spillway_codes').selectAll().where(dialect.isIn('id', part)).execute();
    for (const row of rows) found.set(row.id, row);
  }
  return found;
}

/** Throws if a text cannot be a code. A repeat is refused too, because two people may be about to get one code. */
export function newRows(saleId: string, codes: readonly string[], uses: number, now: number): Promise<CodeRow[]> {
  const batch = now.toString(16).padStart(12, '0') + randomBytes(4).toString('hex');
  const seen = new Map<string, string>();
  return mapInTurns(codes.length, (index) => {
    const code = codes[index] as string;
    const id = codeId(saleId, code);
    const fault = faultOfCode(code) ?? (seen.has(id) && `repeats the code ${JSON.stringify(seen.get(id))}`);
    if (fault) throw new InvalidInput(`codes[${index}]`, fault);
    seen.set(id, code);
    const sortKey = batch + index.toString(16).padStart(5, '0');
    return { id, sale_id: saleId, sort_key: sortKey, code, uses, used: 0, created_at: now, revoked_at: null };
  });
}

/** Adds all or none. A code that the sale has already stays as it is, so an import can be repeated. */
export function addCodes(database: Database, saleId: string, rows: readonly CodeRow[]): Promise<number | Refusal> {
  const { dialect } = database;
  const ids = rows.map(({ id }) => id);
  return database.write(async (db): Promise<number | Refusal> => {
    const known = await selectCodes(db, dialect, ids);
    for (const [index, { id, uses }] of rows.entries()) {
      const stored = known.get(id);
      if (stored === undefined || (stored.revoked_at === null && stored.uses === uses)) continue;
      const why = stored.revoked_at === null ? `exists, and its uses are ${stored.uses}` : 'was revoked for good';
      const detail = `The code ${JSON.stringify(stored.code)} ${why}. Leave it out.`;
      return { refused: 'invalid_state', field: `codes[${index}]`, detail };
    }
    const fresh = rows.filter(({ id }) => !known.has(id));
    if ((await countCodes(db, saleId)) + fresh.length > CODE_LIMITS.perSale) {
      return { refused: 'invalid_state', detail: `A sale cannot have more than ${CODE_LIMITS.perSale} codes.` };
    }
    for (const part of inParts(fresh)) await insertRows({ db, dialect }, CODES, part);

    // A deleted sale must not keep codes. Its lock is taken last, so that purchases wait only for the commit.
    const sale = await sql`select id from spillway_sales where id = ${saleId} ${dialect.forUpdate}`.execute(db);
    if (sale.rows.length > 0) return fresh.length;
    while (await deleteCodes(database, db, saleId));
    return { refused: 'unknown_sale' };
  });
}

async function countCodes(db: Db, saleId: string): Promise<number> {
  const counted = db.selectFrom('spillway_codes').select((eb) => eb.fn.countAll().as('total'));
  return Number((await counted.where('sale_id', '=', saleId).executeTakeFirstOrThrow()).total);
}

/** Revokes all or none. An unknown code is an error, because a typing mistake must not look like success. */
export async function revokeCodes(
  database: Database,
  saleId: string,
  codes: readonly string[],
  now: number,
): Promise<number> {
  const { dialect } = database;
  const ids = await mapInTurns(codes.length, (index) => codeId(saleId, codes[index] as string));
  const known = await database.snapshot((db) => selectCodes(db, dialect, ids));
  const unknown = ids.findIndex((id) => !known.has(id));
  if (unknown >= 0) {
    throw new InvalidInput(`codes[${unknown}]`, `is ${JSON.stringify(codes[unknown])}, which is no code of this sale`);
  }
  return database.write(async (db) => {
    let revoked = 0;
    for (const part of inParts(ids)) {
      const update = db.updateTable('spillway_codes').set({ revoked_at: now }).where('revoked_at', 'is', null);
      revoked += Number((await update.where(dialect.isIn('id', part)).executeTakeFirstOrThrow()).numUpdatedRows);
    }
    return revoked;
  });
}

/** Oldest first. */
export function findCodes(
  database: Database,
  saleId: string,
  { code, cursor, limit }: CodeQuery & { limit: number },
): Promise<CodeRow[]> {
  return database.read((db) => {
    let query = db.selectFrom('spillway_codes').selectAll().where('sale_id', '=', saleId);
    if (code !== undefined) query = query.where('id', '=', codeId(saleId, code));
    if (cursor !== undefined) query = query.where('sort_key', '>', cursor);
    return query.orderBy('sort_key').limit(limit).execute();
  });
}

/** One short step of deleting a sale's codes and their redemptions. Resolves to whether it must run again. */
export async function deleteCodes({ dialect }: Database, db: Db, saleId: string): Promise<boolean> {
  for (const table of ['spillway_codes', 'spillway_redemptions'] as const) {
    const rows = await db.selectFrom(table).select('id').where('sale_id', '=', saleId).limit(ROWS_PER_STEP).execute();
    const ids = rows.map(({ id }) => id);
    if (ids.length === 0) continue;
    await db.deleteFrom(table).where(dialect.isIn('id', ids)).execute();
    return true;
  }
  return false;
}
