import { randomBytes } from 'node:crypto';
import { appendEntry } from '../../journal/read.ts';
import { expectRows } from '../../platform/sql/bulk.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Command, Outcome } from '../../sale/commands.ts';
import type { Decide } from '../../sale/decide.ts';
import { type Changes, changesNothing } from '../../sale/draft.ts';
import type { Entry, ItemValue } from '../../sale/entry.ts';
import { EMPTY_LINE, type Line, lineDueAt } from '../../sale/line/place.ts';
import { onSale, type Sale } from '../../sale/model.ts';
import { writePlaces } from '../places.ts';
import type { Scope } from '../scope.ts';
import { type Loaded, load } from './load.ts';
import { movesOf, writeHoldings, writeItems } from './write-counts.ts';
import { writeOrders, writePayments } from './write-orders.ts';

export interface Commit {
  outcomes: Outcome[];
  /** Absent when the batch changed nothing, and so wrote nothing. */
  entry?: Entry;
}

/** Runs a batch of commands for one sale in one transaction: lock, load, decide, write, commit. */
export function transact(
  database: Database,
  decide: Decide,
  saleId: string,
  commands: readonly Command[],
): Promise<Commit> {
  const work = async (db: Db): Promise<Commit> => {
    const scope = { db, dialect: database.dialect, saleId };
    const loaded = await load(scope, commands);
    const { outcomes, changes } = decide(loaded.state, commands, loaded.now);
    const sale = changes.sale ?? loaded.state.sale;
    if (sale === undefined || changesNothing(changes)) return { outcomes };

    const limits = commands.flatMap((command) =>
      command.type === 'define' ? command.definition.terms.limitPerBuyer : [],
    );
    const limit = Math.max(loaded.state.sale?.terms.limitPerBuyer ?? 0, ...limits);
    const moves = movesOf(loaded, changes);
    const entry = entryOf(saleId, loaded, changes);
    const unpaid = [...moves.bySku.values()].reduce((sum, moved) => sum + moved.unpaid, loaded.saleRow?.unpaid ?? 0);
    const writeRest = (): Promise<unknown> =>
      Promise.all([
        writePayments(scope, loaded, changes),
        writeHoldings(scope, loaded, changes, moves, limit),
        writeItems(scope, loaded, changes, moves),
        writePlaces(scope, loaded.state.places, changes.places.values()),
        writeSale(scope, sale, entry, unpaid, changes.line ?? loaded.state.line ?? EMPTY_LINE),
        appendEntry(db, entry),
      ]);
    // By the next tick the orders have been sent, and the database stores them while the rest is being put together.
    await Promise.all([
      writeOrders(scope, loaded, changes),
      new Promise((next) => process.nextTick(next)).then(writeRest),
    ]);
    return { outcomes, entry };
  };
  return database.write(work, { readsFirst: true });
}

function entryOf(saleId: string, { saleRow, state, now }: Loaded, changes: Changes): Entry {
  const items: ItemValue[] = [];
  const removedSkus: string[] = [];
  for (const [sku, item] of changes.items) {
    const before = state.items.get(sku);
    const was = before ? onSale(before) : 0;
    if (item === null) removedSkus.push(sku);
    else items.push({ sku, available: onSale(item), was, limit: item.terms.limitPerBuyer ?? 0 });
  }
  return {
    saleId,
    number: (saleRow?.head_number ?? 0) + 1,
    id: randomBytes(8).toString('hex'),
    parent: saleRow?.head_id ?? '',
    at: now,
    totals: {
      results: (saleRow?.results ?? 0) + countNew(changes.results, state.results),
      buyers: (saleRow?.buyers ?? 0) + countNew(changes.holdings, state.holdings),
    },
    sale: changes.sale,
    items,
    removedSkus,
    holdings: [...changes.holdings],
    events: changes.events,
  };
}

function countNew(changed: ReadonlyMap<string, unknown>, before: ReadonlyMap<string, unknown>): number {
  let count = 0;
  for (const key of changed.keys()) if (!before.has(key)) count++;
  return count;
}

async function writeSale({ db }: Scope, sale: Sale, entry: Entry, unpaid: number, line: Line): Promise<void> {
  const dueAt = lineDueAt(sale, line);
  const head = {
    head_number: entry.number,
    head_id: entry.id,
    changed_at: entry.at,
    unpaid,
    line: line === EMPTY_LINE ? null : JSON.stringify(line),
    line_due: dueAt === null ? null : Math.ceil(dueAt),
    ...entry.totals,
  };
  const edited = {
    revision: sale.revision,
    paused: Number(sale.paused),
    terms: JSON.stringify(sale.terms),
    draw: sale.draw ? JSON.stringify(sale.draw) : null,
    visibility: sale.terms.visibility,
    ends_at: sale.terms.endsAt,
  };
  if (entry.number === 1) {
    // There was no row to lock. Of two that create a sale at once, one breaks the primary key and starts again.
    await db
      .insertInto('spillway_sales')
      .values({ id: sale.id, ...head, ...edited })
      .execute();
    return;
  }
  const { numUpdatedRows } = await db
    .updateTable('spillway_sales')
    .set(entry.sale ? { ...head, ...edited } : head)
    .where('id', '=', sale.id)
    .where('head_id', '=', entry.parent)
    .executeTakeFirst();
  expectRows('spillway_sales', 1, numUpdatedRows);
}
