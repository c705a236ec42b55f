// Erases a buyer from Redis. A gate is a copy of the journal, so it is built again from the rewritten entries.
import { GATE_BATCH, type Gate } from '../../gate/gate.ts';
import type { GateSync } from '../../gate/sync.ts';
import { readEntries } from '../../journal/read.ts';
import { BusyError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import { readOwn } from './erase-in-sale.ts';
import type { Erasure } from './rules.ts';

const MAX_REBUILDS = 3;

interface Needs {
  database: Database;
  gate: Gate;
  sync: GateSync;
}

/** `sales` are those that the buyer has been erased from. */
export async function eraseAtGates(needs: Needs, erasure: Erasure, sales: readonly string[]): Promise<void> {
  const { gate } = needs;
  for (const saleId of sales) await rebuild(needs, saleId, erasure.pseudonym);
  // A buyer who was only ever refused is still in the rate counters.
  for (const saleId of new Set([...sales, ...(await gate.sales())])) await gate.forgetAttempts(saleId, erasure.buyerId);
}

/** Another instance may be replaying entries that it read before they were rewritten. So the result is checked. */
async function rebuild(needs: Needs, saleId: string, pseudonym: string): Promise<void> {
  const { database, sync } = needs;
  const { results } = await database.snapshot((db) => readOwn({ db, dialect: database.dialect, saleId }, pseudonym));
  const ids = results.map((result) => result.id);
  if (ids.length === 0) return;
  for (let attempt = 0; attempt < MAX_REBUILDS; attempt++) {
    await sync.rebuild(saleId);
    if (await isClean(needs, saleId, ids, pseudonym)) return;
  }
  throw new BusyError("a sale's gate is being rebuilt by another instance");
}

async function isClean({ database, gate }: Needs, saleId: string, ids: string[], pseudonym: string): Promise<boolean> {
  const { position, holdings } = await gate.inspect(saleId, 1);
  if (position.number === 0) return true;
  // An old entry followed by a rewritten one leaves a holding too many.
  const [entry] = await database.read((db) => readEntries(db, saleId, position.number, position.number));
  if (holdings.size !== entry?.totals.buyers) return false;
  for (let from = 0; from < ids.length; from += GATE_BATCH) {
    const found = await gate.lookup(saleId, ids.slice(from, from + GATE_BATCH));
    if (found.some((result) => typeof result === 'string' || result.buyerId !== pseudonym)) return false;
  }
  return true;
}
