import { formatTime } from '../../api/strings.ts';
import { nameIn, toSkus } from '../../formats/rows.ts';
import { pageOfPlaces } from '../../ledger/places.ts';
import { readStockedSale, type StockedSale } from '../../ledger/sales.ts';
import type { Database } from '../../platform/sql/database.ts';
import { availableIn, countersIn, leastOf } from '../../sale/counters.ts';
import type { DrawBeacon, DrawHead, Prizes } from '../../sale/line/beacon.ts';
import type { Draw } from '../../sale/model.ts';
import { LOTS_PER_PAGE } from '../../sale/news.ts';
import { awaitRound, type BeaconNeeds } from './beacon.ts';
import { randomnessOf } from './chain.ts';
import {
  type Entrant,
  FIRST_ALGORITHM,
  type Heading,
  headingLine,
  headText,
  mixedSeedText,
  placeLine,
  type Removed,
  SECOND_ALGORITHM,
} from './proof.ts';
import { drawLots, finalList, hashOfSeed, ticketOf } from './shuffle.ts';
import type { DrawSigner } from './signer.ts';
import { dropEarlierProof, type Ranking, readProofPart, writeDrawStep } from './store.ts';

const STEP = 2_000;

export interface DrawNeeds extends BeaconNeeds {
  signer: DrawSigner;
}

type Keyed = Entrant & { key: string };
type Facts = Pick<DrawHead, 'listHash' | 'places' | 'removed'> & Prizes;

/**
 * Shuffles a closed draw and writes the result down in short steps. The seed, the round, the list and the stock cannot
 * change while it is closed, so whoever takes over after a crash works out the same steps, and skips those that are done.
 */
export async function holdDraw(needs: DrawNeeds, saleId: string, signal: AbortSignal): Promise<void> {
  const { database, committer } = needs;
  const { entrants, removed } = await readPlaces(database, saleId, signal);
  // Read after the list. If the draw is still closed now, it was closed throughout.
  const sale = await readStockedSale(database, saleId);
  if (sale?.draw?.stage !== 'closed' || signal.aborted) return;
  if (entrants.length !== sale.line.waiting)
    throw new Error(`${entrants.length} places were read, of ${sale.line.waiting}`);

  const { seed, beacon } = sale.draw;
  const { list, listHash } = await finalList([...entrants, ...removed]);
  const facts = { listHash, places: entrants.length, removed: removed.length, ...prizesOf(sale) };
  let heading = plainHeading(saleId, sale.draw, facts);
  if (beacon) {
    const head = await publishHead(needs, sale, beacon, facts);
    const roundSignature = head && (await awaitRound(needs, saleId, signal));
    if (head === undefined || roundSignature === undefined) return;
    heading = { algorithm: SECOND_ALGORITHM, ...head, seed, roundSignature };
  }
  const mixed = 'round' in heading ? hashOfSeed(mixedSeedText(seed, randomnessOf(heading.roundSignature))) : seed;
  const allotted = await drawLots(mixed, facts, { list, listHash });

  const first = headingLine(heading);
  if (((await readProofPart(database, saleId, 0)) ?? first) !== first) await dropEarlierProof(database, saleId, seed);
  await writeDrawStep(database, saleId, 0, first, []);
  for (let from = 0; from < list.length; from += STEP) {
    if (signal.aborted) return;
    // The proof goes by ticket, and the rows by key, which is the order in which the database keeps them.
    const lines = list
      .slice(from, from + STEP)
      .map(placeLine)
      .join('');
    const ranks = entrants.slice(from, from + STEP).map(({ key, rank, won }): Ranking => [key, rank, won]);
    await writeDrawStep(database, saleId, from / STEP + 1, lines, ranks);
  }
  const pages = entrants.filter((_, index) => index % LOTS_PER_PAGE === 0).map(({ key }) => nameIn(saleId, key));
  await committer.submit(saleId, { type: 'finishDraw', allotted, pages });
}

function plainHeading(saleId: string, { seed, seedHash }: Draw, facts: Facts): Heading {
  const { listHash, places, removed, stock, pools } = facts;
  if (pools || removed > 0) return { algorithm: SECOND_ALGORITHM, saleId, seed, seedHash, ...facts };
  return { algorithm: FIRST_ALGORITHM, saleId, seed, seedHash, listHash, places, stock };
}

/** Gives the head that is public, which another scheduler may have signed first. Gives nothing in a quarantine. */
async function publishHead(
  { database, committer, signer, clock }: DrawNeeds,
  sale: StockedSale,
  beacon: DrawBeacon,
  facts: Facts,
): Promise<DrawHead | undefined> {
  let head = sale.draw?.head;
  if (head === undefined) {
    const signed = signer.head(sale, beacon, { ...facts, signedAt: formatTime(clock.now()) });
    await committer.submit(sale.id, { type: 'publishHead', head: signed });
    head = (await readStockedSale(database, sale.id))?.draw?.head;
  }
  if (head && headText({ ...head, ...facts }) !== headText(head)) {
    throw new Error('the places or the stock in the database are not those of the published head');
  }
  return head;
}

function prizesOf(sale: StockedSale): Prizes {
  const countersOf = countersIn(sale);
  const stock = sale.items.map((item) => {
    return { sku: item.terms.sku, units: leastOf(countersOf(item), availableIn), pools: item.terms.pools };
  });
  if (sale.pools.length === 0) return { stock };
  return { stock, pools: sale.pools.map((pool) => ({ id: pool.terms.id, units: pool.available })) };
}

async function readPlaces(
  database: Database,
  saleId: string,
  signal: AbortSignal,
): Promise<{ entrants: Keyed[]; removed: Removed[] }> {
  const entrants: Keyed[] = [];
  const removed: Removed[] = [];
  // Most entrants choose alike, and share one list.
  const choices = new Map<string, string[]>();
  let page = await database.read((db) => pageOfPlaces(db, saleId));
  while (page.length > 0 && !signal.aborted) {
    for (const row of page) {
      if (row.status === 'REMOVED') removed.push({ ticket: ticketOf(row.place_id), removed: true });
      if (row.status !== 'WAITING') continue;
      const skus = choices.get(row.skus) ?? toSkus(row);
      choices.set(row.skus, skus);
      entrants.push({ key: row.id, ticket: ticketOf(row.place_id), quantity: row.quantity, skus, rank: 0, won: null });
    }
    const last = page.at(-1);
    page = await database.read((db) => pageOfPlaces(db, saleId, last));
  }
  return { entrants, removed };
}
