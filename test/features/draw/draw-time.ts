import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { readStockedSale } from '../../../src/ledger/sales.ts';
import { type Decide, decide } from '../../../src/sale/decide.ts';
import type { Sale } from '../../support/api.ts';

/**
 * Moves a draw's time to now, so that a test need not finish its entries before a real deadline. With `ends`, the sale
 * ends at that same moment. The engine then holds the draw by its clock, as usual.
 */
export async function reachDrawTime({ app }, sale: Sale, { ends = false } = {}) {
  const { database } = app.parts;
  const stored = await readStockedSale(database, sale.id);
  const drawAt = Date.now() - 1;
  const terms = { ...stored.terms, drawAt, ...(ends && { endsAt: drawAt }) };
  // The rules refuse to move the time of an open draw. So they are shown a sale that differs only in its title.
  const rules: Decide = (state, commands, now) =>
    decide({ ...state, sale: { ...state.sale, terms: { ...terms, title: '' } } }, commands, now);
  const definition = { terms, items: stored.items.map((item) => item.terms) };
  await commitBatch(database, rules, sale.id, [
    { type: 'define', saleId: sale.id, seed: stored.draw.seed, definition, earlyEnd: stored.earlyEnd },
  ]);
  sale.definition.drawAt = new Date(drawAt).toISOString();
  sale.definition.endsAt = new Date(stored.earlyEnd?.at ?? terms.endsAt).toISOString();
}
