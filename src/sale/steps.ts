// What every change to an order shares: it raises the version, and adds one step to the order's timeline.
import type { Refusal } from './commands.ts';
import type { OrderEventType } from './entry.ts';
import { LIMITS } from './limits.ts';
import { BUYER, type OrderRecord, type RefundRecord, type Step } from './model.ts';
import type { WorkingState } from './working-state.ts';

export function advance(
  working: WorkingState,
  order: OrderRecord,
  change: Partial<OrderRecord>,
  step: Omit<Step, 'at'> & { type: OrderEventType },
  lapses = 0,
  refund?: RefundRecord,
): OrderRecord {
  const steps = [...order.steps, { ...step, at: working.now }];
  return working.record(step.type, { ...order, ...change, version: order.version + 1, steps }, lapses, refund);
}

export function invalidState({ status }: Pick<OrderRecord, 'status'>, action: string): Refusal {
  return { refused: 'invalid_state', detail: `An order that is ${status} cannot be ${action}.` };
}

/** Limits the steps that could be repeated for ever. A step that changes the order's status is never refused. */
export function historyFull(order: OrderRecord): Refusal | undefined {
  if (order.steps.length < LIMITS.stepsPerOrder) return undefined;
  const detail = `This order has had ${LIMITS.stepsPerOrder} changes. This one was not recorded.`;
  return { refused: 'too_many_changes', detail };
}

/** An order that has been `PAID` has given its lapse back, even if it is due a refund now. */
export function countsAsLapse({ steps }: OrderRecord): boolean {
  if (steps.some(({ type }) => type === 'order.paid')) return false;
  return steps.some(({ type, actor }) => type === 'order.expired' || (type === 'order.cancelled' && actor === BUYER));
}
