import { LEDGER_BATCH, type Submitter } from '../../ledger/commit/committer.ts';
import { salesOfOrders } from '../../ledger/orders.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Database } from '../../platform/sql/database.ts';
import { isRefusal, type OrderCommand, type Refusal } from '../../sale/commands.ts';
import type { OrderRecord } from '../../sale/model.ts';

/** Changes an order that is known by its id alone. */
export class Orders {
  readonly #committer: Submitter;
  readonly #sales: Batcher<string, string | undefined>;

  constructor(database: Database, committer: Submitter) {
    this.#committer = committer;
    this.#sales = new Batcher({
      maxBatch: LEDGER_BATCH,
      maxRunning: 1,
      maxWaiting: 10_000,
      run: async (_key, ids) => {
        const sales = await salesOfOrders(database, ids);
        return ids.map((id) => sales.get(id));
      },
    });
  }

  saleOf(orderId: string): Promise<string | undefined> {
    return this.#sales.submit('', orderId);
  }

  async change(command: OrderCommand): Promise<{ saleId: string; order: OrderRecord } | Refusal> {
    const saleId = await this.saleOf(command.orderId);
    return saleId === undefined ? { refused: 'unknown_order' } : this.changeIn(saleId, command);
  }

  async changeIn(saleId: string, command: OrderCommand): Promise<{ saleId: string; order: OrderRecord } | Refusal> {
    const outcome = await this.#committer.submit(saleId, command);
    return isRefusal(outcome) ? outcome : { saleId, order: outcome };
  }
}
