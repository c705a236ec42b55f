// Giving back a part of an unpaid order. Its deadline stays, and it is no lapse.
import { amountOf, plainLines, sameLines, unitsOf } from './basket.ts';
import { lacksRequired } from './buy.ts';
import type { Outcome, Reduce, Refusal } from './commands.ts';
import { BUYER, type OrderRecord, type RequestLine } from './model.ts';
import { advance, historyFull, invalidState } from './steps.ts';
import type { WorkingState } from './working-state.ts';

export function reduce(working: WorkingState, order: OrderRecord, command: Reduce): Outcome<Reduce> {
  const { actor, lines } = command;
  if (actor === BUYER && command.buyerId !== order.buyerId) return { refused: 'unknown_order' };
  // A repeat is harmless even if the order has been paid since.
  if (sameLines(order, command) && (order.status === 'UNPAID' || order.asked)) return order;
  if (order.status !== 'UNPAID') return invalidState(order, 'reduced');
  const refusal = checkKept(working, order, lines) ?? historyFull(order);
  if (refusal) return refusal;
  const reduced = keeping(order, lines);
  const step = { type: 'order.reduced', actor, lines: plainLines(reduced), amount: amountOf(reduced) } as const;
  return advance(working, order, reduced, step);
}

/** The order with only these units. Its lines stay in their order, and keep their prices. */
export function keeping(order: OrderRecord, lines: readonly RequestLine[]): OrderRecord {
  const kept = order.lines.map((line) => ({ ...line, quantity: unitsOf({ lines }, line.sku) }));
  return { ...order, asked: order.asked ?? plainLines(order), lines: kept.filter(({ quantity }) => quantity > 0) };
}

function checkKept(working: WorkingState, order: OrderRecord, lines: readonly RequestLine[]): Refusal | undefined {
  for (const { sku, quantity } of lines) {
    const held = unitsOf(order, sku);
    if (quantity <= held) continue;
    const detail = `lines keeps ${quantity} of ${JSON.stringify(sku)}, but the order has ${held}. An order cannot grow.`;
    return { refused: 'invalid_request', field: 'lines', sku, detail };
  }
  // An item that became an add-on after the order was made does not keep the order from being reduced.
  const alone = lines.find(
    ({ sku }) => lacksRequired(working, sku, lines) && !lacksRequired(working, sku, order.lines),
  );
  return alone && { refused: 'requires_item', sku: alone.sku };
}
