// Erases a buyer from the tables that no sale's lock covers. Each step is safe to repeat.
import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { fromDeadLetter, toDeadLetter } from '../../formats/dead-letter.ts';
import { parseResult, resultValue } from '../../formats/gate.ts';
import { blockId, ERASED_BLOCK } from '../../ledger/blocks.ts';
import type { Database } from '../../platform/sql/database.ts';
import { replaceBuyerInActivity } from '../activity/store.ts';
import type { BlockSummary } from '../blocks/schemas.ts';
import { lockSettings } from '../settings/store.ts';
import { deadLettersOf, deliveriesOf, lostOrdersOf, mentions } from './find.ts';
import type { Erasure } from './rules.ts';

/** `sales` are those that the buyer has been erased from. */
export async function eraseInLogs(database: Database, erasure: Erasure, sales: readonly string[]): Promise<void> {
  await eraseInDeliveries(database, erasure, sales);
  await eraseInRequests(database, erasure);
  await eraseInBlocks(database, erasure);
  await database.write(async (db) => {
    // An entry can name two buyers who are being erased at once.
    await lockSettings(db, database.dialect);
    await replaceBuyerInActivity(db, erasure.buyerId, erasure.pseudonym);
  });
}

async function eraseInDeliveries(database: Database, erasure: Erasure, sales: readonly string[]): Promise<void> {
  // An outbox is filled under its webhook's lock. This waits for those who read the journal before it was rewritten.
  await database.write((db) =>
    sql`select id from spillway_webhooks order by id ${database.dialect.forUpdate}`.execute(db),
  );
  for (const { row, event } of await database.snapshot((db) => deliveriesOf(db, erasure.buyerId))) {
    if (!sales.includes(event.data.saleId)) continue;
    const body = JSON.stringify({ ...event, data: { ...event.data, buyerId: erasure.pseudonym, reason: undefined } });
    await database.write((db) =>
      db.updateTable('spillway_deliveries').set({ body }).where('id', '=', row.id).execute(),
    );
  }
}

async function eraseInRequests(database: Database, { buyerId, pseudonym }: Erasure): Promise<void> {
  const nameless = { buyerId: pseudonym, persons: undefined };
  for (const row of await database.snapshot((db) => deadLettersOf(db, buyerId))) {
    const letter = toDeadLetter(row);
    // A database's error can quote the row that it rejected.
    const error = letter.error.includes(buyerId) ? '(erased)' : letter.error;
    const { body } = fromDeadLetter({ ...letter, request: { ...letter.request, ...nameless }, error });
    await database.write((db) =>
      db.updateTable('spillway_dead_letters').set({ body }).where('id', '=', row.id).execute(),
    );
  }
  for (const { since, id, body: old } of await database.snapshot((db) => lostOrdersOf(db, buyerId))) {
    const body = resultValue({ ...parseResult(id, old), ...nameless });
    await database.write((db) =>
      db.updateTable('spillway_lost_orders').set({ body }).where('since', '=', since).where('id', '=', id).execute(),
    );
  }
}

interface Patch {
  blockedBuyers?: string[];
  blocks?: BlockSummary[];
}

async function eraseInBlocks(database: Database, { buyerId, pseudonym }: Erasure): Promise<void> {
  const rename = (ids: string[]): string[] => ids.map((id) => (id === buyerId ? pseudonym : id));
  const found = await database.snapshot((db) =>
    db.selectFrom('spillway_settings').select('version').where(mentions('patch', buyerId)).execute(),
  );
  // Other buyers are in the same rows, so each is read again under the lock.
  for (const { version } of found) {
    await database.write(async (db) => {
      await lockSettings(db, database.dialect);
      const rows = db.selectFrom('spillway_settings').select('patch').where('version', '=', version);
      const old: Patch = JSON.parse((await rows.executeTakeFirst())?.patch ?? '{}');
      const patch = JSON.stringify({
        ...old,
        blockedBuyers: old.blockedBuyers && rename(old.blockedBuyers),
        blocks: old.blocks?.map((each) => (each.kind === 'buyer' ? { ...each, values: rename(each.values) } : each)),
      });
      await db.updateTable('spillway_settings').set({ patch }).where('version', '=', version).execute();
    });
  }
  await database.write((db) =>
    db
      .updateTable('spillway_blocks')
      .set({ id: `${ERASED_BLOCK}:${randomUUID()}`, kind: ERASED_BLOCK })
      .where('id', '=', blockId('buyer', buyerId))
      .where('lifted_at', 'is not', null)
      .execute(),
  );
}
