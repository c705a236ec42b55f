import { sql } from 'kysely';
import { expect } from 'vitest';
import { eventually } from '../../support/api.ts';

export const rowsOf = async ({ database }, query: string) =>
  (await database.read((db) => sql.raw(query).execute(db))).rows;

/** What is left of the rows that only a running sale needs. */
export async function runningRows(parts, saleId: string) {
  const count = async (from: string) => (await rowsOf(parts, `select count(*) as n from ${from}`))[0].n;
  return {
    entries: await count(`spillway_journal where sale_id = '${saleId}'`),
    holdings: await count(`spillway_holdings where id >= '${saleId}:' and id < '${saleId};'`),
    removals: await count(`spillway_removals where sale_id = '${saleId}'`),
  };
}

export const untilRemoved = (parts, saleId: string, entries = 1) =>
  eventually(async () => expect(await runningRows(parts, saleId)).toEqual({ entries, holdings: 0, removals: 0 }));

/** Has the scheduler try its removals now, so that a test need not wait out their pauses. */
export const hurry = ({ database }) =>
  database.write((db) => db.updateTable('spillway_removals').set({ due_at: 0 }).execute());

/** An instance without a scheduler. It cannot make a SQLite ledger, so a whole instance does that first. */
export async function startAdmin({ start, manyInstances }) {
  if (!manyInstances) await (await start()).stop();
  return start({ SPILLWAY_ROLES: 'admin' });
}
