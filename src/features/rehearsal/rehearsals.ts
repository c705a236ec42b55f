import { hkdfSync, randomBytes } from 'node:crypto';
import type { SaleInput } from '../../api/sales.ts';
import { formatTime } from '../../api/strings.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import { readSale } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Deployment } from '../../platform/sql/migrations/migrate.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import { newSeed } from '../draw/shuffle.ts';
import { toDefinition } from '../sales/definition.ts';
import { isRehearsalId, REHEARSAL_LIMITS, REHEARSAL_PREFIX, type Rehearsal, type RehearsalInput } from './schemas.ts';
import { deleteRehearsal, listRehearsals, retireRehearsal } from './store.ts';

const SKU = 'rehearsal';
const POOL = 'shared';
/** The gate goes by Redis's clock, which may be behind the database's. */
const OPENED_BEFORE_MS = 60_000;

export interface RehearsalNeeds {
  database: Database;
  deployment: Deployment;
  committer: Committer;
  catalog: Catalog;
  gate: Gate | undefined;
  clock: Clock;
}

/** The end is part of it, so whoever holds the secret cannot make a credential that lasts longer. */
export function rehearsalSecret(tokenKey: Buffer, saleId: string, endsAt: number): string {
  return Buffer.from(hkdfSync('sha256', tokenKey, '', `rehearsal\n${saleId}\n${endsAt}`, 32)).toString('base64url');
}

/** Clears away the rehearsals that have ended, and opens a new one. */
export async function openRehearsal(
  needs: RehearsalNeeds,
  { units, seconds, admitPerMinute, lines = 1 }: RehearsalInput,
): Promise<Rehearsal | Refusal> {
  const { database, deployment, committer, clock } = needs;
  let running = 0;
  for (const { id, endsAt } of await listRehearsals(database)) {
    if (endsAt <= clock.now()) await removeRehearsal(needs, id);
    else running++;
  }
  if (running >= REHEARSAL_LIMITS.atOnce) {
    const detail = `${running} rehearsals are running, which is the limit. End one, or wait until one ends.`;
    return { refused: 'invalid_state', detail };
  }

  const id = REHEARSAL_PREFIX + randomBytes(16).toString('hex');
  const now = clock.now();
  const startsAt = formatTime(now - OPENED_BEFORE_MS);
  const { terms, items, pools } = toDefinition({
    title: 'Rehearsal',
    startsAt,
    room: admitPerMinute === undefined ? undefined : { opensAt: startsAt, admitPerMinute },
    endsAt: formatTime(now + seconds * 1_000),
    currency: 'XTS',
    visibility: 'unlisted',
    // No order expires while it runs, so each unit is sold once.
    paymentWindowSeconds: seconds,
    ...goodsOf(units, lines),
  });
  const definition = { terms: { ...terms, rehearsal: true as const }, items, pools };
  const roomSeed = newSeed().seed;
  const outcome = await committer.submit(id, { type: 'define', saleId: id, definition, roomSeed, expect: 'none' });
  if (isRefusal(outcome)) return outcome;
  const secret = rehearsalSecret(deployment.tokenKey, id, terms.endsAt);
  const skus = items.map(({ sku }) => sku);
  return { id, sku: SKU, skus, startsAt: formatTime(now), endsAt: formatTime(terms.endsAt), secret };
}

function goodsOf(stock: number, lines: number): Pick<SaleInput, 'items' | 'pools' | 'linesPerOrder' | 'limitPerBuyer'> {
  const item = { title: 'Rehearsal', price: 0 };
  if (lines === 1) return { items: [{ ...item, sku: SKU, stock }] };
  const skus = Array.from({ length: lines }, (_, index) => (index === 0 ? SKU : `${SKU}-${index + 1}`));
  const items = skus.map((sku) => ({ ...item, sku, pools: [POOL] }));
  return { items, pools: [{ id: POOL, stock }], linesPerOrder: lines, limitPerBuyer: lines };
}

/** Removing one that is gone already is no error, so a caller whose answer was lost can ask again. */
export async function removeRehearsal(needs: RehearsalNeeds, saleId: string): Promise<Refusal | undefined> {
  const { database, committer, catalog, gate } = needs;
  const sale = await readSale(database, saleId);
  if (sale === undefined && !isRehearsalId(saleId)) return { refused: 'unknown_sale' };
  if (sale && !sale.terms.rehearsal) {
    return { refused: 'invalid_state', detail: 'This is a real sale. Only a rehearsal can be removed.' };
  }
  // If Redis is away, the scheduler drops the gate once it is back.
  const dropGate = (): Promise<unknown> | undefined => gate?.wipe(saleId, 'anywhere', 'forget').catch(() => {});

  await committer.submit(saleId, { type: 'end' });
  await retireRehearsal(database, saleId);
  await dropGate();
  await deleteRehearsal(database, saleId);
  // A sync that was under way may have brought it back.
  await dropGate();
  catalog.forget(saleId);
  return undefined;
}
