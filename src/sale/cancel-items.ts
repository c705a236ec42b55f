// Cancelling a sale, or some of its items. One commit marks the items, and from then on no order can take or pay for
// their units. The orders that hold some are then withdrawn, in any number of commits.
import { linesLeft } from './basket.ts';
import type { CancelItems, Outcome, Refusal, Withdraw } from './commands.ts';
import { endNow } from './edit.ts';
import { earliestEnd } from './line/place.ts';
import { awaitsDraw, type Order, type OrderRecord, type Sale, tookMoney } from './model.ts';
import { advance } from './steps.ts';
import type { WorkingState } from './working-state.ts';

export function checkCancel(
  sale: Sale,
  skus: CancelItems['skus'],
  exists: (sku: string) => boolean,
): Refusal | undefined {
  if (skus === undefined) return undefined;
  const unknown = skus.findIndex((sku) => !exists(sku));
  if (unknown >= 0) {
    const sku = skus[unknown];
    const detail = `This sale has no item with the sku ${JSON.stringify(sku)}.`;
    return { refused: 'unknown_item', field: `skus[${unknown}]`, sku, detail };
  }
  if (!awaitsDraw(sale)) return undefined;
  // The item's winners would get nothing, and would have lost the chance of their other choices.
  const detail =
    "The draw has not been held, so no order exists. Lower the item's stock to 0, or cancel the whole sale.";
  return { refused: 'invalid_state', field: 'skus', detail };
}

export function cancelItems(working: WorkingState, sale: Sale, { skus }: CancelItems): Outcome<CancelItems> {
  const refusal = checkCancel(sale, skus, (sku) => working.item(sku) !== undefined);
  if (refusal) return refusal;
  const named = skus && new Set(skus);
  const items = working.items().filter(({ terms }) => !terms.cancelled && (named?.has(terms.sku) ?? true));
  for (const item of items) working.putCounter({ ...item, terms: { ...item.terms, cancelled: true } });
  if (items.length > 0) working.changes.sale = { ...sale, revision: sale.revision + 1 };
  if (skus === undefined) endNow(working, working.sale ?? sale);
  else if (items.some((item) => item.wanted > 0)) {
    // The places that have no other item left are closed, as at the end of a slot.
    working.putLine({ slotEndsAt: earliestEnd([working.line.slotEndsAt, working.now]), closed: undefined });
  }
  return { changed: working.sale !== sale };
}

/** The first cancelled item of which the order has units that are not refunded. */
export function cancelledSku(working: WorkingState, order: Pick<Order, 'lines'>): string | undefined {
  return linesLeft(order).find(({ sku }) => working.item(sku)?.terms.cancelled)?.sku;
}

/** An order of a sale that requires no payment is owed nothing. */
export const withdrawnStatus = (order: Order): 'REFUND_DUE' | 'CANCELLED' =>
  tookMoney(order) ? 'REFUND_DUE' : 'CANCELLED';

/** A basket is withdrawn whole, as it was sold whole. */
export function withdraw(working: WorkingState, order: OrderRecord, { actor, reason }: Withdraw): OrderRecord {
  if ((order.status !== 'UNPAID' && order.status !== 'PAID') || cancelledSku(working, order) === undefined)
    return order;
  const status = withdrawnStatus(order);
  const type = status === 'CANCELLED' ? 'order.cancelled' : 'order.refund_due';
  return advance(working, order, { status }, { type, actor, reason });
}
