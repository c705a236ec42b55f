// A draw's wins and losses are read from its places, in pages by buyer. A pseudonym sorts elsewhere than the id did,
// so the draw's news notes where the entrant stood. Every event then keeps its number, and every cursor stays right.
import { keyIn, keyRange, nameIn } from '../../formats/rows.ts';
import { loadLots } from '../../ledger/places.ts';
import type { Scope } from '../../ledger/tables.ts';
import { LOTS_PER_PAGE, type SaleNews } from '../../sale/news.ts';

/** Call it while the buyer's place still has its old key. */
export async function withLotErased(scope: Scope, news: SaleNews, buyerId: string): Promise<SaleNews> {
  const { pages = [], erased = [] } = news;
  // Keys are sorted by their bytes.
  const page = pages.findLastIndex((first) => first !== null && Buffer.from(first).compare(Buffer.from(buyerId)) <= 0);
  if (page < 0 || erased.some(([, name]) => name === buyerId)) return news;
  const offset = (await loadLots(scope.db, scope.saleId, news, page)).findIndex((lot) => lot.buyerId === buyerId);
  if (offset < 0) return news;
  const next = pages.includes(buyerId) ? await nextEntrant(scope, buyerId, erased) : null;
  return {
    ...news,
    pages: pages.map((first) => (first === buyerId ? next : first)),
    erased: [...erased, [page * LOTS_PER_PAGE + offset, buyerId] as const].sort(([a], [b]) => a - b),
  };
}

async function nextEntrant(
  { db, saleId }: Scope,
  buyerId: string,
  erased: NonNullable<SaleNews['erased']>,
): Promise<string | null> {
  const rows = await db
    .selectFrom('spillway_places')
    .select('id')
    .where('id', '>', keyIn(saleId, buyerId))
    .where('id', '<', keyRange(saleId)[1])
    .where((eb) => eb.or([eb('drawn', 'is not', null), eb('lot', 'is not', null)]))
    .orderBy('id')
    .limit(erased.length + 1)
    .execute();
  const pseudonyms = new Set(erased.map(([, name]) => name));
  return rows.map(({ id }) => nameIn(saleId, id)).find((name) => !pseudonyms.has(name)) ?? null;
}
