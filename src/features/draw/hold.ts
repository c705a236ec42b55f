import { toSkus } from '../../formats/rows.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import { pageOfPlaces } from '../../ledger/places.ts';
import { readStockedSale, type StockedSale } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import { availableIn, countersIn, leastOf } from '../../sale/counters.ts';
import { entrantLine, headingLine } from './proof.ts';
import { ALGORITHM, drawLots, type Entrant, POOLED_ALGORITHM, type Prizes, ticketOf } from './shuffle.ts';
import { dropEarlierProof, type Ranking, readProofPart, writeDrawStep } from './store.ts';

const STEP = 2_000;

type Keyed = Entrant & { key: string };

/**
 * Shuffles a closed draw and writes the result down in short steps. The seed, the list and the stock cannot change
 * while it is closed, so whoever takes over after a crash works out the same steps, and skips those that are done.
 */
export async function holdDraw(
  database: Database,
  committer: Committer,
  saleId: string,
  signal: AbortSignal,
): Promise<void> {
  const entrants = await readEntrants(database, saleId, signal);
  // Read after the list. If the draw is still closed now, it was closed throughout.
  const sale = await readStockedSale(database, saleId);
  if (sale?.draw?.stage !== 'closed' || signal.aborted) return;
  if (entrants.length !== sale.line.waiting)
    throw new Error(`${entrants.length} places were read, of ${sale.line.waiting}`);

  const { seed, seedHash } = sale.draw;
  const prizes = prizesOf(sale);
  const { list, listHash, allotted } = await drawLots(seed, prizes, entrants);
  const algorithm = prizes.pools ? POOLED_ALGORITHM : ALGORITHM;
  const heading = headingLine({ algorithm, saleId, seed, seedHash, listHash, places: list.length, ...prizes });
  if (((await readProofPart(database, saleId, 0)) ?? heading) !== heading)
    await dropEarlierProof(database, saleId, seed);
  await writeDrawStep(database, saleId, 0, heading, []);
  for (let from = 0; from < list.length; from += STEP) {
    if (signal.aborted) return;
    // The proof goes by ticket, and the rows by key, which is the order in which the database keeps them.
    const lines = list
      .slice(from, from + STEP)
      .map(entrantLine)
      .join('');
    const ranks = entrants.slice(from, from + STEP).map(({ key, rank, won }): Ranking => [key, rank, won]);
    await writeDrawStep(database, saleId, from / STEP + 1, lines, ranks);
  }
  await committer.submit(saleId, { type: 'finishDraw', allotted });
}

function prizesOf(sale: StockedSale): Prizes {
  const countersOf = countersIn(sale);
  const stock = sale.items.map((item) => {
    return { sku: item.terms.sku, units: leastOf(countersOf(item), availableIn), pools: item.terms.pools };
  });
  if (sale.pools.length === 0) return { stock };
  return { stock, pools: sale.pools.map((pool) => ({ id: pool.terms.id, units: pool.available })) };
}

async function readEntrants(database: Database, saleId: string, signal: AbortSignal): Promise<Keyed[]> {
  const entrants: Keyed[] = [];
  // Most entrants choose alike, and share one list.
  const choices = new Map<string, string[]>();
  let page = await database.read((db) => pageOfPlaces(db, saleId));
  while (page.length > 0 && !signal.aborted) {
    for (const row of page) {
      if (row.status !== 'WAITING') continue;
      const skus = choices.get(row.skus) ?? toSkus(row);
      choices.set(row.skus, skus);
      entrants.push({ key: row.id, ticket: ticketOf(row.place_id), quantity: row.quantity, skus, rank: 0, won: null });
    }
    const last = page.at(-1);
    page = await database.read((db) => pageOfPlaces(db, saleId, last));
  }
  return entrants;
}
