// Draws whose round is already due, so that no test waits for the minute between the head and the round.
import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { decide } from '../../../src/sale/decide.ts';
import { newId } from '../../support/model.ts';

export const streamOf = (content) => new Blob([content]).stream();

export const pastDrawAt = () => Date.now() - 120_000;

/** Enters the buyers just before `drawAt`. No scheduler may run yet, or it would have closed the draw. */
export async function enterBefore(database, saleId, drawAt, buyerIds, skus) {
  const joins = buyerIds.map((buyerId) => ({
    type: 'join',
    placeRequest: { id: newId(), buyerId, skus, quantity: 1, channel: '', trace: '' },
  }));
  await commitBatch(database, (state, commands) => decide(state, commands, drawAt - 1), saleId, joins);
}

export function removeBefore(database, saleId, drawAt, buyerId) {
  const rules = (state, commands) => decide(state, commands, drawAt - 1);
  return commitBatch(database, rules, saleId, [{ type: 'remove', buyerIds: [buyerId], reason: 'a bot' }]);
}
