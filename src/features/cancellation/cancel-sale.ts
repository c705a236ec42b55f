// Marks the items as cancelled, and then withdraws their orders a page at a time. What is left to do follows from the
// orders themselves, so after a call that was cut off, the next call or a scheduler goes on with those that remain.
import { toOrder } from '../../formats/rows.ts';
import { LEDGER_BATCH, type Submitter } from '../../ledger/commit/committer.ts';
import { readSale, saleRow } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import { amountOf, linesLeft, refundedPriceOf } from '../../sale/basket.ts';
import { checkCancel, withdrawnStatus } from '../../sale/cancel-items.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import { itemTermsIn, type OrderRecord } from '../../sale/model.ts';
import type { CancelInput, CancelReport } from './schemas.ts';
import { type Cancellation, forgetCancellation, rememberCancellation } from './store.ts';

/** Well below the time after which clients and proxies give up. */
const WORK_MS = 10_000;

export interface CancelNeeds {
  database: Database;
  committer: Submitter;
  /** A call that has changed orders answers after this long, even if more are left. */
  workMs?: number;
}

export async function cancelSale(
  needs: CancelNeeds,
  saleId: string,
  { reason, skus, dryRun = false }: CancelInput,
  actor: string,
): Promise<{ report: CancelReport; changed: boolean } | Refusal> {
  const { database, committer, workMs = WORK_MS } = needs;
  const until = performance.now() + workMs;
  const sale = await readSale(database, saleId);
  if (sale === undefined) return { refused: 'unknown_sale' };
  const refusal = checkCancel(sale, skus, (sku) => itemTermsIn(sale, sku) !== undefined);
  if (refusal) return refusal;
  const cancellation = { saleId, skus, actor, reason };
  // First, so that no item is marked without a scheduler knowing of it.
  if (!dryRun) await rememberCancellation(database, cancellation);
  const marked = dryRun ? { changed: false } : await committer.submit(saleId, { type: 'cancelItems', skus });
  if (isRefusal(marked)) return marked;

  const counts = await withdrawOrders(needs, cancellation, { dryRun, goesOn: () => performance.now() < until });
  if (!dryRun && counts.done) await forgetCancellation(database, cancellation);
  const changed = !dryRun && (marked.changed || counts.cancelled + counts.refundDue > 0);
  return { report: { dryRun, ...counts, currency: sale.terms.currency }, changed };
}

export async function withdrawOrders(
  { database, committer }: CancelNeeds,
  { saleId, skus, actor, reason }: Cancellation,
  { dryRun, goesOn }: { dryRun: boolean; goesOn(): boolean },
): Promise<Omit<CancelReport, 'dryRun' | 'currency'>> {
  const named = skus && new Set(skus);
  const isNamed = ({ sku }: { sku: string }): boolean => named?.has(sku) ?? true;
  const withdraw = async ({ id: orderId }: OrderRecord): Promise<OrderRecord[]> => {
    const outcome = await committer.submit(saleId, { type: 'withdraw', orderId, actor, reason });
    // It may have expired, or been refunded or reduced, since it was read.
    return isRefusal(outcome) || outcome.steps.at(-1)?.reason === undefined ? [] : [outcome];
  };
  const report = { done: true, cancelled: 0, refundDue: 0, withOtherItems: 0, amountDue: 0 };
  const results = (await database.read((db) => saleRow(db, saleId)))?.results ?? 0;
  for (let after = 0; after < results && report.done; after += LEDGER_BATCH) {
    const found = (await ordersWithUnits(database, saleId, after)).filter((order) => linesLeft(order).some(isNamed));
    for (const order of dryRun ? found : (await Promise.all(found.map(withdraw))).flat()) {
      if (!linesLeft(order).every(isNamed)) report.withOtherItems++;
      if (withdrawnStatus(order) === 'CANCELLED') report.cancelled++;
      else {
        report.refundDue++;
        report.amountDue += amountOf(order) - refundedPriceOf(order);
      }
    }
    // Only a page with work ends the call, so each call gets further than the last.
    report.done = dryRun || found.length === 0 || after + LEDGER_BATCH >= results || goesOn();
  }
  return report;
}

async function ordersWithUnits(database: Database, saleId: string, after: number): Promise<OrderRecord[]> {
  const rows = await database.read((db) =>
    db
      .selectFrom('spillway_orders')
      .selectAll()
      .where('sale_id', '=', saleId)
      .where('number', '>', after)
      .where('number', '<=', after + LEDGER_BATCH)
      .where('status', 'in', ['UNPAID', 'PAID'])
      .execute(),
  );
  return rows.map(toOrder);
}
