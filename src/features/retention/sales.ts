// Archiving and deleting a sale.
import type { Catalog } from '../../catalog/catalog.ts';
import { keyRange } from '../../formats/rows.ts';
import type { Gate } from '../../gate/gate.ts';
import type { GateSync } from '../../gate/sync.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import { readQuarantines } from '../../ledger/quarantine/store.ts';
import { readSale } from '../../ledger/sales.ts';
import { BusyError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { type Archive, isRefusal, type Outcome, type Refusal } from '../../sale/commands.ts';
import { closeEndedLine } from '../sales/before-edit.ts';
import { deleteSaleRow, lockSale, removeRows } from './removal.ts';

export interface RetentionNeeds {
  database: Database;
  committer: Committer;
  catalog: Catalog;
  gate: Gate | undefined;
  sync: GateSync | undefined;
}

const refusal = (detail: string): Refusal => ({ refused: 'invalid_state', detail });
const IN_QUARANTINE = refusal('The ledger is in quarantine, and may lack orders of this sale. Lift it first.');
const PENDING = refusal('Purchases in this sale are still being processed. Try again in a moment.');
const USED = refusal('The sale has had an order or a place in line, so it cannot be deleted. End it and archive it.');

/** The gate may know of orders that the ledger has lost, or has yet to make. A sync turns a loss into a quarantine. */
async function hasPending({ gate, sync }: RetentionNeeds, saleId: string): Promise<boolean> {
  await sync?.sync(saleId);
  return gate !== undefined && (await gate.inspect(saleId, 1)).reservations.size > 0;
}

/** This only closes the sale. A scheduler removes its rows afterwards. */
export async function archiveSale(needs: RetentionNeeds, saleId: string): Promise<Outcome<Archive>> {
  const { database, committer } = needs;
  const sale = await readSale(database, saleId);
  if (sale === undefined) return { refused: 'unknown_sale' };
  if (sale.archivedAt !== undefined) return { changed: false };
  if (await hasPending(needs, saleId)) return PENDING;
  await closeEndedLine(committer, sale);
  const outcome = await committer.submit(saleId, { type: 'archive' });
  return isRefusal(outcome) && outcome.refused === 'paused' ? IN_QUARANTINE : outcome;
}

export async function deleteSale(needs: RetentionNeeds, saleId: string): Promise<Refusal | undefined> {
  const { database, catalog } = needs;
  const { dialect } = database;
  const pending = await hasPending(needs, saleId);
  const refused = await database.write(async (db): Promise<Refusal | undefined> => {
    const sale = await lockSale(db, dialect, saleId);
    if (sale === undefined) return (await isBeingDeleted(db, saleId)) ? undefined : { refused: 'unknown_sale' };
    if (await wasUsed(db, saleId)) return USED;
    if (pending) return PENDING;
    if ((await readQuarantines(db)).active) return IN_QUARANTINE;
    await deleteSaleRow(db, dialect, saleId, sale.revision);
    return undefined;
  });
  if (refused) return refused;
  catalog.forget(saleId);
  await finishDeletion(needs, saleId);
  return undefined;
}

/** A request that failed is no order, and a place counts even if its buyer has left. */
async function wasUsed(db: Db, saleId: string): Promise<boolean> {
  const [from, below] = keyRange(saleId);
  const items = db.selectFrom('spillway_items').select('id').where('id', '>=', from).where('id', '<', below);
  const places = db.selectFrom('spillway_places').select('id').where('id', '>=', from).where('id', '<', below);
  const ordered = await items.where('orders', '>', 0).limit(1).executeTakeFirst();
  return (ordered ?? (await places.orderBy('id').limit(1).executeTakeFirst())) !== undefined;
}

async function isBeingDeleted(db: Db, saleId: string): Promise<boolean> {
  const removal = db.selectFrom('spillway_removals').select('kind').where('sale_id', '=', saleId);
  return (await removal.executeTakeFirst())?.kind === 'delete';
}

/** Removes what is left of a deleted sale, if anything is. Its id can then be used again. */
export async function finishDeletion(
  { database, sync }: Pick<RetentionNeeds, 'database' | 'sync'>,
  saleId: string,
  signal?: AbortSignal,
): Promise<void> {
  if (!(await database.read((db) => isBeingDeleted(db, saleId)))) return;
  // The id stays taken until the gate is gone, or the next sale's buyers would be admitted by this one's rules.
  if (sync && !(await sync.drop(saleId))) throw new BusyError("a deleted sale's gate is still being changed");
  await removeRows(database, { sale_id: saleId, kind: 'delete' }, { signal });
  // A sync that had already read the journal may have brought it back.
  await sync?.drop(saleId);
}
