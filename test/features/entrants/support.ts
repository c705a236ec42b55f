import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { decide } from '../../../src/sale/decide.ts';
import { SKU } from '../../support/api.ts';
import { newId } from '../../support/model.ts';

export const buyerIdsOf = (count: number) => Array.from({ length: count }, (_, index) => `buyer-${index}`);

/** Gives a crowd its places, without a call for each. */
export async function enterAll({ app }, sale, buyerIds: string[]) {
  for (let from = 0; from < buyerIds.length; from += 5_000) {
    const joins = buyerIds.slice(from, from + 5_000).map((buyerId) => ({
      type: 'join',
      placeRequest: { id: newId(), buyerId, skus: [SKU], quantity: 1, channel: '', trace: '' },
    }));
    await commitBatch(app.parts.database, decide, sale.id, joins);
  }
}
