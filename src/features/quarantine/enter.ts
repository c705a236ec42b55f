import { parseTime } from '../../api/strings.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import { salesOfOrders } from '../../ledger/orders.ts';
import type { Database } from '../../platform/sql/database.ts';
import { isRefusal, type Outcome, type Reenter } from '../../sale/commands.ts';
import { inEntryOrder } from './entry-order.ts';
import type { EntryReport, OrderEntry } from './schemas.ts';

/** Enters orders that the ledger has lost. Each stands alone: one that is refused does not stop the others. */
export async function enterOrders(
  { database, committer }: { database: Database; committer: Committer },
  entries: readonly OrderEntry[],
  actor: string,
): Promise<EntryReport> {
  const ids = entries.map(({ id }) => id);
  const sales = await salesOfOrders(database, ids);
  const enter = async (entry: OrderEntry): Promise<Outcome<Reenter>> => {
    const saleId = sales.get(entry.id) ?? entry.saleId;
    if (saleId !== entry.saleId) return { refused: 'invalid_state', detail: `This id belongs to sale ${saleId}.` };
    sales.set(entry.id, saleId);
    return committer.submit(saleId, toCommand(entry, actor));
  };
  const inTurn = inEntryOrder(entries);
  const outcomes = await Promise.all(inTurn.map(async (entry) => ({ entry, outcome: await enter(entry) })));

  const report: EntryReport = { entered: 0, refused: [], refundsToRepeat: [] };
  for (const { entry, outcome } of outcomes) {
    if (isRefusal(outcome)) {
      const detail = outcome.detail ?? `The ledger has no sale ${entry.saleId}. Create it again first.`;
      report.refused.push({ id: entry.id, code: outcome.refused, detail });
      continue;
    }
    report.entered++;
    const refunded = entry.status === 'REFUNDED' ? entry.quantity : (entry.refundedQuantity ?? 0);
    if (refunded > outcome.refundedQuantity) report.refundsToRepeat.push(entry.id);
  }
  return report;
}

function toCommand(entry: OrderEntry, actor: string): Reenter {
  const { id, buyerId, sku, quantity, status, version, unitPrice, currency } = entry;
  const timeOf = (text: string | undefined): number | undefined => (text === undefined ? undefined : parseTime(text));
  return {
    type: 'reenter',
    actor,
    request: { id, buyerId, sku, quantity, channel: entry.channel ?? '', trace: '' },
    // Only the shop knows a refund's id, and whether its units went back on sale. So the shop repeats the refund.
    status: status === 'REFUNDED' ? 'PAID' : status,
    payments: (entry.payments ?? []).map(({ applied = true, receivedAt, ...payment }) => ({
      ...payment,
      applied,
      ...(receivedAt !== undefined && { receivedAt: parseTime(receivedAt) }),
    })),
    version,
    unitPrice,
    currency,
    createdAt: timeOf(entry.createdAt),
    payBy: timeOf(entry.payBy),
  };
}
