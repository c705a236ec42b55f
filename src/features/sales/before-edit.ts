// What an edit needs from outside its own transaction.
import type { Gate } from '../../gate/gate.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import type { StockedSale } from '../../ledger/sales.ts';
import { waitAtMost } from '../../platform/loop.ts';
import { isRefusal } from '../../sale/commands.ts';
import { lineEndsAt } from '../../sale/line/place.ts';

const WAIT_FOR_GATE_MS = 1_000;
const CLOSE_FOR_MS = 5_000;

/** The SKUs of purchases that are `PROCESSING`. None if the gate cannot be read, so that a sale can be edited without it. */
export async function pendingSkus(gate: Gate | undefined, { id, items }: StockedSale): Promise<string[]> {
  if (gate === undefined) return [];
  const skus = items.map((item) => item.terms.sku);
  let reserved = new Map<string, number>();
  const read = async (): Promise<void> => {
    reserved = await gate.reserved(id, skus);
  };
  await waitAtMost(WAIT_FOR_GATE_MS, read());
  return skus.filter((sku) => (reserved.get(sku) ?? 0) > 0);
}

/** An ended sale is edited only once its line is closed. The scheduler does that too, but the edit need not wait for it. */
export async function closeEndedLine(committer: Committer, sale: StockedSale): Promise<void> {
  if (lineEndsAt(sale, sale.line) === null) return;
  const until = performance.now() + CLOSE_FOR_MS;
  while (performance.now() < until) {
    const outcome = await committer.submit(sale.id, { type: 'closeLine' });
    if (isRefusal(outcome) || !outcome.more) return;
  }
}
