import { InvalidInput } from '../../api/common.ts';
import { readLines } from '../../api/lines.ts';
import { parseTime } from '../../api/strings.ts';
import { personsOf } from '../../checkout/buyer.ts';
import type { Tokens } from '../../checkout/tokens.ts';
import { inEntryOrder } from '../../client/entry-order.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import { salesOfOrders } from '../../ledger/orders.ts';
import { findLostOrders } from '../../ledger/quarantine/lost-orders.ts';
import { readSale } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import { quantityOf, refundedQuantityOf, sumOf } from '../../sale/basket.ts';
import { isRefusal, type Outcome, type Reenter } from '../../sale/commands.ts';
import type { Order, Sale } from '../../sale/model.ts';
import type { EntryReport, OrderEntry } from './schemas.ts';

/** Enters orders that the ledger has lost. Each stands alone: one that is refused does not stop the others. */
export async function enterOrders(
  { database, committer, tokens }: { database: Database; committer: Committer; tokens: Tokens },
  entries: readonly OrderEntry[],
  actor: string,
): Promise<EntryReport> {
  // Bad input is refused before any order is entered.
  for (const [index, entry] of entries.entries()) readLines({ lines: linesOf(entry, `orders[${index}]`) });
  const ids = entries.map(({ id }) => id);
  const lost = await findLostOrders(database, ids);
  const sales = await salesOfOrders(database, ids);
  const claimed = await personsFromClaims(database, tokens, entries);
  const enter = async (entry: OrderEntry): Promise<Outcome<Reenter>> => {
    const saleId = sales.get(entry.id) ?? entry.saleId;
    if (saleId !== entry.saleId) return { refused: 'invalid_state', detail: `This id belongs to sale ${saleId}.` };
    sales.set(entry.id, saleId);
    const { persons = claimed.get(entry), asked } = lost.get(entry.id) ?? {};
    return committer.submit(saleId, toCommand(entry, { persons, asked }, actor));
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
    const inLines = sumOf({ lines: linesOf(entry) }, (line) => line.refundedQuantity ?? 0);
    const refunded = entry.status === 'REFUNDED' ? quantityOf(outcome) : (entry.refundedQuantity ?? inLines);
    if (refunded > refundedQuantityOf(outcome)) report.refundsToRepeat.push(entry.id);
  }
  return report;
}

/** The persons of each entry whose `claims` answer for all of its sale's `limitBy`, with a value or with null. */
async function personsFromClaims(
  database: Database,
  tokens: Tokens,
  entries: readonly OrderEntry[],
): Promise<Map<OrderEntry, string[]>> {
  const sales = new Map<string, Sale | undefined>();
  const found = new Map<OrderEntry, string[]>();
  for (const entry of entries) {
    const { saleId, claims } = entry;
    if (claims === undefined) continue;
    if (!sales.has(saleId)) sales.set(saleId, await readSale(database, saleId));
    const sale = sales.get(saleId);
    const persons = sale && personsOf(sale, { claims }, tokens);
    const owed = sale?.terms.limitBy?.filter((claim) => claims[claim] !== null);
    if (persons && persons.length === owed?.length) found.set(entry, persons);
  }
  return found;
}

function linesOf({ sku, quantity, unitPrice, lines }: OrderEntry, field = 'orders'): NonNullable<OrderEntry['lines']> {
  if (sku && quantity) return [{ sku, quantity, unitPrice: unitPrice ?? undefined }];
  if (lines) return lines;
  throw new InvalidInput(`${field}.${sku ? 'quantity' : 'sku'}`, 'is required, unless the order has lines');
}

/** The API shows neither an order's persons nor what it first asked for. Those come from the list of lost orders. */
function toCommand(entry: OrderEntry, { persons, asked }: Pick<Order, 'persons' | 'asked'>, actor: string): Reenter {
  const { id, buyerId, status, version, currency } = entry;
  const lines = linesOf(entry);
  const timeOf = (text: string | undefined): number | undefined => (text === undefined ? undefined : parseTime(text));
  return {
    type: 'reenter',
    actor,
    request: { id, buyerId, persons, lines: readLines({ lines }), channel: entry.channel ?? '', trace: '' },
    asked,
    status,
    payments: (entry.payments ?? []).map(({ applied = true, receivedAt, ...payment }) => ({
      ...payment,
      applied,
      ...(receivedAt !== undefined && { receivedAt: parseTime(receivedAt) }),
    })),
    version,
    unitPrices: new Map(lines.map(({ sku, unitPrice }) => [sku, unitPrice])),
    currency,
    createdAt: timeOf(entry.createdAt),
    payBy: timeOf(entry.payBy),
  };
}
