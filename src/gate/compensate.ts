import { forEachSale } from '../platform/each-sale.ts';
import type { Running } from '../platform/loop.ts';
import { shardOf } from '../platform/redis/keys.ts';
import type { OrderQueue } from '../queue/queue.ts';
import { type SettleNeeds, settle } from '../queue/settle.ts';
import type { Gate } from './gate.ts';

/** A reservation must be this much older than the oldest message of its shard, and than now. */
const MARGIN_MS = 4_000;
const LONG_PENDING_MS = 10_000;

/**
 * Sends a reservation to the ledger again if its queue message is lost. The message counts as lost if the reservation
 * is older than the whole backlog. A wrong guess is harmless, because a request can have only one result.
 */
export function startCompensation(gate: Gate, queue: OrderQueue, needs: SettleNeeds): Running {
  let agesMs: readonly number[] = [];
  let measuredAt = 0;
  // While nothing is lost, each round reads one page of reservations, and the next round continues from there.
  const cursors = new Map<string, string>();
  const find = async (): Promise<string[]> => {
    const askedAt = performance.now();
    ({ agesMs } = await queue.backlog());
    measuredAt = askedAt;
    const sales = await gate.sales();
    for (const saleId of needs.metrics.longPending.keys())
      if (!sales.includes(saleId)) needs.metrics.longPending.delete(saleId);
    return sales;
  };
  const work = async (saleId: string, signal: AbortSignal): Promise<void> => {
    while (!signal.aborted) {
      const { next, found } = await gate.reservations(saleId, cursors.get(saleId) ?? '0');
      if (next === '0') cursors.delete(saleId);
      else cursors.set(saleId, next);
      const oldestMs = (agesMs[shardOf(saleId)] ?? 0) + performance.now() - measuredAt + MARGIN_MS;
      const lost = found.filter(({ ageMs }) => ageMs > oldestMs).map(({ request }) => request);
      const slow = found.filter(({ ageMs }) => ageMs > LONG_PENDING_MS).length - lost.length;
      if (slow > 0) needs.metrics.longPending.set(saleId, slow);
      else needs.metrics.longPending.delete(saleId);
      if (lost.length === 0) return;
      needs.metrics.repairs.add('compensation', lost.length);
      needs.log.warn(
        { saleId, requests: lost.length },
        'reservations have lost their message, and go to the ledger again',
      );
      await settle(needs, saleId, lost, signal);
      if (next === '0') return;
    }
  };
  return forEachSale({ name: 'compensation', everyMs: 2_000, find, work }, needs.log);
}
