// Erases a buyer from one sale, in one transaction under the sale's lock. So an audit sees all of it or none.
import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { fromEntry } from '../../formats/journal.ts';
import { keyIn, keyRange, nameIn, toLine, toResult, toSale } from '../../formats/rows.ts';
import { readEntries } from '../../journal/read.ts';
import { loadPlaces } from '../../ledger/places.ts';
import { saleRow } from '../../ledger/sales.ts';
import type { SaleRow, Scope } from '../../ledger/tables.ts';
import { type Database, readClock } from '../../platform/sql/database.ts';
import { personNamed } from '../../sale/holders.ts';
import type { Place } from '../../sale/line/place.ts';
import type { ResultRecord } from '../../sale/model.ts';
import { lockSale } from '../retention/removal.ts';
import { withLotErased } from './erase-lot.ts';
import { mentions } from './find.ts';
import { type Erasure, reasonToWait, renameInEntry } from './rules.ts';

interface Own {
  results: ResultRecord[];
  place: Place | undefined;
  /** Keyed hashes of the buyer's claims, such as a phone number. */
  persons: string[];
}

export async function readOwn(scope: Scope, buyerId: string): Promise<Own> {
  const { db, saleId } = scope;
  const orders = db.selectFrom('spillway_orders').selectAll().where('buyer_id', '=', buyerId);
  // The sale is wrapped in a function so that no planner prefers the sale's index to the buyer's.
  const results = (await orders.where((eb) => eb(eb.fn('trim', ['sale_id']), '=', saleId)).execute()).map(toResult);
  const place = (await loadPlaces(scope, [buyerId])).get(buyerId);
  // A buyer who joined again with another claim has left a person behind.
  const [from, below] = keyRange(saleId);
  const holders = db.selectFrom('spillway_place_holders').select('id').where('id', '>=', from).where('id', '<', below);
  const earlier = place ? await holders.where('buyer_id', '=', buyerId).execute() : [];
  const persons = [...results, place].flatMap((each) => each?.persons ?? []);
  return { results, place, persons: [...new Set([...persons, ...earlier.map(({ id }) => nameIn(saleId, id))])].sort() };
}

/** A deleted sale, whose last rows are still being removed, objects to nothing. */
async function objection({ db, dialect }: Scope, row: SaleRow | undefined, own: Own): Promise<string | undefined> {
  if (row === undefined) return undefined;
  const stake = { sale: toSale(row), line: toLine(row), results: own.results, hasPlace: own.place !== undefined };
  return reasonToWait(stake, await readClock(db, dialect));
}

export function objectionOfSale(database: Database, saleId: string, buyerId: string): Promise<string | undefined> {
  return database.snapshot(async (db) => {
    const scope = { db, dialect: database.dialect, saleId };
    return objection(scope, await saleRow(db, saleId), await readOwn(scope, buyerId));
  });
}

async function entriesNaming({ db, saleId }: Scope, buyerId: string, own: Own, after: number): Promise<number[]> {
  const rows = await db
    .selectFrom('spillway_journal')
    .select('number')
    .where('sale_id', '=', saleId)
    .where('number', '>', after)
    .where(mentions('body', buyerId, ...own.persons, ...(own.place ? ['draw.drawn'] : [])))
    .execute();
  return rows.map((row) => row.number);
}

/** Resolves to the reason, if the sale still needs the id. It is safe to repeat, and to run twice at once. */
export async function eraseInSale(database: Database, saleId: string, erasure: Erasure): Promise<string | undefined> {
  const { dialect } = database;
  const { buyerId, pseudonym } = erasure;
  // The journal is searched before the lock is taken. Only the entries that come meanwhile are searched under it.
  const seen = await database.snapshot(async (db) => {
    const scope = { db, dialect, saleId };
    const own = await readOwn(scope, buyerId);
    const head = (await saleRow(db, saleId))?.head_number ?? 0;
    return { persons: own.persons, head, numbers: await entriesNaming(scope, buyerId, own, 0) };
  });
  return database.write(async (db) => {
    const scope = { db, dialect, saleId };
    const row = await lockSale(db, dialect, saleId);
    // A removal that had already listed the keys of its next step would miss a row that got a new key.
    await sql`select kind from spillway_removals where sale_id = ${saleId} ${dialect.forUpdate}`.execute(db);
    const own = await readOwn(scope, buyerId);
    const reason = await objection(scope, row, own);
    if (reason !== undefined) return reason;

    const persons = new Map(own.persons.map((person) => [person, personNamed(randomBytes(16).toString('hex'))]));
    const searchedTo = own.persons.every((person) => seen.persons.includes(person)) ? seen.head : 0;
    const numbers = new Set([...seen.numbers, ...(await entriesNaming(scope, buyerId, own, searchedTo))]);
    for (const number of numbers) await rewriteEntry(scope, number, buyerId, new Map(persons).set(buyerId, pseudonym));
    await renameBuyer(scope, erasure, own);
    for (const [person, name] of persons) await renamePerson(scope, person, name);
    // A line that emptied while it was being closed has kept the last buyer that it looked at.
    if (row && toLine(row).closed === buyerId) {
      const line = JSON.stringify({ ...toLine(row), closed: undefined });
      await db.updateTable('spillway_sales').set({ line }).where('id', '=', saleId).execute();
    }
    return undefined;
  });
}

async function rewriteEntry(scope: Scope, number: number, buyerId: string, names: Map<string, string>): Promise<void> {
  const { db, saleId } = scope;
  const [entry] = await readEntries(db, saleId, number, number);
  if (entry === undefined) return;
  for (const [at, news] of entry.news?.entries() ?? []) {
    if (news.type === 'draw.drawn') entry.news?.splice(at, 1, await withLotErased(scope, news, buyerId));
  }
  const { body, size } = fromEntry(renameInEntry(entry, names));
  const journal = db.updateTable('spillway_journal').set({ body, size });
  await journal.where('sale_id', '=', saleId).where('number', '=', number).execute();
}

async function renameBuyer({ db, dialect, saleId }: Scope, { buyerId, pseudonym }: Erasure, own: Own): Promise<void> {
  const [key, id] = [keyIn(saleId, buyerId), keyIn(saleId, pseudonym)];
  const ids = own.results.map((result) => result.id);
  if (ids.length > 0) {
    await db.updateTable('spillway_orders').set({ buyer_id: pseudonym }).where(dialect.isIn('id', ids)).execute();
  }
  await db.updateTable('spillway_holdings').set({ id }).where('id', '=', key).execute();
  await db.updateTable('spillway_places').set({ id, network: null, reason: null }).where('id', '=', key).execute();
  for (const person of own.persons) {
    const holder = db.updateTable('spillway_place_holders').set({ buyer_id: pseudonym });
    await holder.where('id', '=', keyIn(saleId, person)).where('buyer_id', '=', buyerId).execute();
  }
  const uses = db.selectFrom('spillway_redemptions').select(['id', 'sale_id']).where('buyer_id', '=', buyerId);
  for (const use of (await uses.execute()).filter((each) => each.sale_id === saleId)) {
    const renamed = { id: use.id.slice(0, -buyerId.length) + pseudonym, buyer_id: pseudonym };
    await db.updateTable('spillway_redemptions').set(renamed).where('id', '=', use.id).execute();
  }
}

/** Other accounts can be the same person. They get the new name too, so the person's holding still adds up. */
async function renamePerson({ db, saleId }: Scope, person: string, name: string): Promise<void> {
  for (const table of ['spillway_holdings', 'spillway_place_holders'] as const) {
    const renamed = db.updateTable(table).set({ id: keyIn(saleId, name) });
    await renamed.where('id', '=', keyIn(saleId, person)).execute();
  }
  for (const table of ['spillway_orders', 'spillway_places'] as const) {
    const renamed = db.updateTable(table).set({ persons: sql`replace(persons, ${person}, ${name})` });
    await renamed.where('sale_id', '=', saleId).where('persons', 'like', `%${person}%`).execute();
  }
}
