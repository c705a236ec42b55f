// An error alone does not tell a bad request from a database that rejects every request, as a trigger can do either.
// So a made-up sale is defined, bought from and paid for, in a transaction that is always rolled back.
import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { isOutage } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Command } from '../../sale/commands.ts';
import { decide } from '../../sale/decide.ts';
import type { Definition } from '../../sale/model.ts';
import { flush } from './flush.ts';
import { load } from './load.ts';
import { planWrites } from './plan.ts';

type Names = { buyerId: string; sku: string };

const MADE_UP: Names = { buyerId: 'spillway-trial', sku: 'spillway-trial' };
const ROLL_BACK = new Error('the trial has passed');
const randomId = (bytes: number): string => randomBytes(bytes).toString('hex');

/** The error with which the database rejects a good order or payment, if it does. Rejects if it cannot be asked. */
export async function runTrial(database: Database): Promise<Error | undefined> {
  const rejection = await tryWith(database, MADE_UP);
  if (rejection === undefined) return undefined;
  // A shop may have tied orders to its own tables of buyers or products. The names in a real order pass those checks.
  const real = await database
    .read((db) =>
      db
        .selectFrom('spillway_orders')
        .select(['buyer_id as buyerId', 'sku'])
        .where('status', '<>', 'FAILED')
        .where('basket', 'is', null)
        .orderBy('id', 'desc')
        .limit(1)
        .executeTakeFirst(),
    )
    .catch(() => undefined);
  return real ? tryWith(database, real) : rejection;
}

async function tryWith(database: Database, names: Names): Promise<Error | undefined> {
  const { dialect } = database;
  const saleId = `spillway-trial-${randomId(8)}`;
  const ending = await database
    .write(async (db) => {
      const scope = { db, dialect, saleId };
      for (const command of commandsOf(saleId, names)) {
        const loaded = await load(scope, [command]);
        // A quarantine would hold the purchases back, and the trial would pass without writing them.
        const state = { ...loaded.state, quarantined: false };
        const plan = planWrites(loaded, [command], decide(state, [command], loaded.now).changes, randomId(8));
        if (plan) await flush(scope, [plan]);
      }
      if (dialect.checkDeferred) await sql.raw(dialect.checkDeferred).execute(db);
      throw ROLL_BACK;
    })
    .catch((error: Error) => error);
  if (isOutage(ending)) throw ending;
  return ending === ROLL_BACK ? undefined : ending;
}

/** Between them, these insert into and update each table that selling needs. */
function commandsOf(saleId: string, names: Names): Command[] {
  const lines = [{ sku: names.sku, quantity: 1 }];
  const request = { id: randomId(16), buyerId: names.buyerId, lines, channel: '', trace: '' };
  const definition: Definition = {
    terms: {
      title: 'A trial',
      startsAt: 0,
      endsAt: Date.now() + 86_400_000,
      currency: 'USD',
      limitPerBuyer: 2,
      lapsesPerBuyer: 1,
      paymentWindowSeconds: 900,
      paymentGraceSeconds: 60,
      visibility: 'draft',
      showStock: false,
      waitlist: false,
      mode: 'first-come',
    },
    items: [{ sku: names.sku, title: 'A trial', price: 100, stock: 2 }],
  };
  return [
    { type: 'define', saleId, definition },
    { type: 'buy', request, admitted: true },
    { type: 'buy', request: { ...request, id: randomId(16) }, admitted: true },
    { type: 'pay', orderId: request.id, paymentId: saleId, actor: 'admin' },
  ];
}
