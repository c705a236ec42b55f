import { toLine, toSale, toSkus } from '../../formats/rows.ts';
import { type PlaceFacts, pageOfPlaces } from '../../ledger/places.ts';
import type { CounterRow, SaleRow, Scope } from '../../ledger/tables.ts';
import { labelOf } from '../../sale/counters.ts';
import { counterNamesIn, type Finding } from './recount.ts';

/** Counts the line again from its places, and checks that no unit is kept for a line that is not being served. */
export async function recountLine(scope: Scope, sale: SaleRow, items: readonly CounterRow[]): Promise<Finding[]> {
  const { terms, draw } = toSale(sale);
  const line = toLine(sale);
  const sums = { wanted: new Map<string, number>(), allotted: new Map<string, number>() };
  const add = (to: Map<string, number>, sku: string, units: number): unknown => to.set(sku, (to.get(sku) ?? 0) + units);
  const namesOf = counterNamesIn(items);
  let [waiting, withoutOrder] = [0, 0];
  const hasPlaces = terms.waitlist || draw !== undefined || sale.line !== null;
  for (let page = hasPlaces ? await pageOfPlaces(scope.db, sale.id) : []; page.length > 0; ) {
    for (const { status, skus, quantity, won } of page) {
      if (status !== 'WAITING') continue;
      waiting++;
      for (const name of new Set(toSkus({ skus }).flatMap(namesOf))) add(sums.wanted, name, quantity);
      // While a draw is closed its winners are being written down, and their units are not yet set aside.
      if (won !== null && draw?.stage === 'drawn') for (const name of namesOf(won)) add(sums.allotted, name, quantity);
    }
    withoutOrder += await countWithoutOrder(scope, page);
    page = await pageOfPlaces(scope.db, sale.id, page.at(-1));
  }

  const wrong: string[] = [];
  if (waiting !== line.waiting) wrong.push(`${waiting} places are waiting, counted as ${line.waiting}`);
  if (withoutOrder > 0) wrong.push(`${withoutOrder} places were served and have no order`);
  for (const item of items) {
    const name = labelOf(item.sku);
    for (const column of ['wanted', 'allotted'] as const) {
      const sum = sums[column].get(item.sku) ?? 0;
      if (sum !== item[column]) wrong.push(`${name}: ${column} is ${item[column]}, but the places make it ${sum}`);
    }
    if (item.kept + item.recalled > 0 && !line.serving)
      wrong.push(`${name}: units are kept for a line that is not served`);
  }
  return wrong.map((detail) => ({ code: 'line_mismatch', detail }));
}

async function countWithoutOrder({ db, dialect }: Scope, page: readonly PlaceFacts[]): Promise<number> {
  const ids = page.filter((place) => place.status === 'SERVED').map((place) => place.place_id);
  if (ids.length === 0) return 0;
  return (
    ids.length - (await db.selectFrom('spillway_orders').select('id').where(dialect.isIn('id', ids)).execute()).length
  );
}
