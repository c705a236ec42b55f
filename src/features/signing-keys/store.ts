import { randomBytes } from 'node:crypto';
import { type Database, readClock } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Refusal } from '../../sale/commands.ts';
import { PURPOSES, type Purpose } from './schemas.ts';
import type { SigningKeyRow } from './tables.ts';

/** A new key signs nothing for this long, so that every instance knows it before it meets a signature. */
export const SPREAD_MS = 5_000;
const MAX_KEYS_PER_PURPOSE = 100;

const numberOf = (key: SigningKeyRow): number => Number(key.id.slice(key.purpose.length + 1));

/** Newest first. */
export async function selectKeys(db: Db): Promise<SigningKeyRow[]> {
  const rows = await db.selectFrom('spillway_signing_keys').selectAll().execute();
  return rows.sort((a, b) => numberOf(b) - numberOf(a));
}

/** If two calls race, one violates the primary key, and its transaction runs again. */
async function insertKey(db: Db, purpose: Purpose, number: number, signsFrom: number): Promise<SigningKeyRow> {
  const row = { id: `${purpose}-${number}`, purpose, secret: randomBytes(32).toString('hex'), signs_from: signsFrom };
  await db.insertInto('spillway_signing_keys').values(row).execute();
  return row;
}

export function createFirstKeys(database: Database): Promise<void> {
  return database.write(async (db) => {
    const keys = await selectKeys(db);
    for (const purpose of PURPOSES)
      if (!keys.some((key) => key.purpose === purpose)) await insertKey(db, purpose, 1, 0);
  });
}

export function rotateKey(database: Database, purpose: Purpose): Promise<SigningKeyRow | Refusal> {
  return database.write<SigningKeyRow | Refusal>(async (db) => {
    const keys = (await selectKeys(db)).filter((key) => key.purpose === purpose);
    if (keys.length >= MAX_KEYS_PER_PURPOSE) {
      const detail = `A purpose can have at most ${MAX_KEYS_PER_PURPOSE} keys. Revoke an old one first.`;
      return { refused: 'invalid_state', detail };
    }
    const number = Math.max(0, ...keys.map(numberOf)) + 1;
    return insertKey(db, purpose, number, (await readClock(db, database.dialect)) + SPREAD_MS);
  });
}

/** Resolves to whether there was such a key. */
export function revokeKey(database: Database, id: string): Promise<{ found: boolean } | Refusal> {
  return database.write<{ found: boolean } | Refusal>(async (db) => {
    const keys = await selectKeys(db);
    const key = keys.find((each) => each.id === id);
    if (key === undefined) return { found: false };
    const now = await readClock(db, database.dialect);
    const newer = keys.filter((each) => each.purpose === key.purpose && numberOf(each) > numberOf(key));
    if (!newer.some((each) => each.signs_from <= now)) {
      const detail = `No newer key signs yet. Rotate first, and wait ${SPREAD_MS / 1_000} seconds.`;
      return { refused: 'invalid_state', detail };
    }
    await db.deleteFrom('spillway_signing_keys').where('id', '=', id).execute();
    return { found: true };
  });
}
