// The steps of an erasure, in order. Each is safe to repeat, so whoever finds the erasure's row starts from the first.
import { randomBytes } from 'node:crypto';
import type { Gate } from '../../gate/gate.ts';
import type { GateSync } from '../../gate/sync.ts';
import { readQuarantines } from '../../ledger/quarantine/store.ts';
import { BusyError } from '../../platform/errors.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import type { Refusal } from '../../sale/commands.ts';
import { reservationsOf } from '../requests/inquiries.ts';
import { lockSettings } from '../settings/store.ts';
import { eraseAtGates } from './erase-at-gate.ts';
import { eraseInLogs } from './erase-in-logs.ts';
import { eraseInSale, objectionOfSale } from './erase-in-sale.ts';
import { clearFiles } from './files.ts';
import { isBlocked, salesNaming } from './find.ts';
import type { Erasure } from './rules.ts';
import type { ErasureReport } from './schemas.ts';

/** The instance that begins an erasure finishes it too. A scheduler steps in only if that takes longer than this. */
const LEFT_TO_CALLER_MS = 30_000;

export interface ErasureNeeds {
  database: Database;
  gate: Gate | undefined;
  sync: GateSync | undefined;
}

export async function eraseBuyer(needs: ErasureNeeds, buyerId: string): Promise<ErasureReport | Refusal> {
  const { database } = needs;
  const before = await findObjection(needs, buyerId);
  if (before !== undefined) return { refused: 'invalid_state', detail: before };
  const erasure = await begin(database, buyerId);
  const { sales, objections } = await finishErasure(needs, erasure);
  const filesCleared = await clearFiles(database);
  if (objections.length > 0) {
    return { refused: 'invalid_state', detail: `${objections[0]} The buyer was erased from the other sales.` };
  }
  return { pseudonym: erasure.pseudonym, sales, filesCleared, copies: (await database.dialect.file?.copies()) ?? [] };
}

async function findObjection({ database, gate, sync }: ErasureNeeds, buyerId: string): Promise<string | undefined> {
  // A request moves from the gate to the ledger, so the gate is read first.
  const reserved = gate && (await reservationsOf(gate, buyerId));
  if (reserved && !reserved.complete) throw new BusyError('Redis is away, or has too many pending purchases to search');
  const [pending] = reserved?.requests ?? [];
  if (pending) return `A purchase in sale ${pending.saleId} is still being processed. Try again in a moment.`;
  // A gate that knows of lost orders starts a quarantine here.
  await sync?.checkGates();
  if ((await database.read(readQuarantines)).active) {
    return 'The ledger is in quarantine, and may lack orders of this buyer. Lift it first.';
  }
  if (await database.read((db) => isBlocked(db, buyerId))) {
    return 'The buyer is blocked, and a block needs the id. Unblock the buyer first.';
  }
  for (const saleId of await salesNaming(database, buyerId)) {
    const reason = await objectionOfSale(database, saleId, buyerId);
    if (reason !== undefined) return reason;
  }
  return undefined;
}

/** A call that is repeated before its erasure is finished goes on with the same pseudonym. */
function begin(database: Database, buyerId: string): Promise<Erasure> {
  const { dialect } = database;
  return database.write(async (db) => {
    await lockSettings(db, dialect);
    const erasures = db.selectFrom('spillway_erasures').select('pseudonym').where('buyer_id', '=', buyerId);
    const begun = await erasures.executeTakeFirst();
    if (begun) return { buyerId, pseudonym: begun.pseudonym };
    const pseudonym = `erased-${randomBytes(16).toString('hex')}`;
    const due_at = (await readClock(db, dialect)) + LEFT_TO_CALLER_MS;
    await db.insertInto('spillway_erasures').values({ pseudonym, buyer_id: buyerId, due_at }).execute();
    return { buyerId, pseudonym };
  });
}

/** A sale in which the buyer has become active since the erasure began is left as it is, and gives an objection. */
export async function finishErasure(
  { database, gate, sync }: ErasureNeeds,
  erasure: Erasure,
): Promise<{ sales: string[]; objections: string[] }> {
  const { buyerId, pseudonym } = erasure;
  const erasedBefore = await salesNaming(database, pseudonym);
  const objections: string[] = [];
  for (const saleId of await salesNaming(database, buyerId)) {
    const reason = erasedBefore.includes(saleId)
      ? `The buyer has come back to sale ${saleId} during the erasure. Erase the buyer again.`
      : await eraseInSale(database, saleId, erasure);
    if (reason !== undefined) objections.push(reason);
  }
  const sales = await salesNaming(database, pseudonym);
  await eraseInLogs(database, erasure, sales);
  if (gate && sync) await eraseAtGates({ database, gate, sync }, erasure, sales);
  await database.write((db) =>
    db.updateTable('spillway_erasures').set({ buyer_id: '' }).where('pseudonym', '=', pseudonym).execute(),
  );
  return { sales, objections };
}
