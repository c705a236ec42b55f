// One search for every kind of id, because a shop's own ids can look like anything.

import type { Catalog } from '../../catalog/catalog.ts';
import type { Blocking } from '../../http/identity/blocking.ts';
import { ordersOfBuyer, readOrder, type SaleOrder } from '../../ledger/orders.ts';
import type { Clock } from '../../platform/clock.ts';
import { BusyError } from '../../platform/errors.ts';
import { REQUEST_ID_PATTERN } from '../../sale/ids.ts';
import { LIMITS } from '../../sale/limits.ts';
import type { DrawSigner } from '../draw/signer.ts';
import type { Lines } from '../line/lines.ts';
import { placeView } from '../line/views.ts';
import { orderViews } from '../orders/views.ts';
import { searchOrders } from '../reports/search.ts';
import { type InquiryNeeds, inquire, inquireForBuyer } from '../requests/inquiries.ts';
import type { RequestList } from '../requests/schemas.ts';
import { type PlaceKey, placesOfBuyer, placesWithId } from './places.ts';
import type { Findings } from './schemas.ts';

export interface SearchNeeds extends InquiryNeeds {
  catalog: Catalog;
  lines: Lines;
  blocking: Blocking;
  clock: Clock;
  signer: DrawSigner;
}

const ENGINE_ID = new RegExp(REQUEST_ID_PATTERN);

export async function search(needs: SearchNeeds, id: string): Promise<Findings> {
  const { database, catalog, clock } = needs;
  const couldBeOurs = ENGINE_ID.test(id);
  const byBuyer = await inquireForBuyer(needs, id);
  const byId = couldBeOurs ? await requestWithId(needs, id) : { requests: [], complete: true };
  const { keys, complete } = await placesOfBuyer(database, id);
  // The slowest step is left out when the id is known to be something else.
  if (couldBeOurs && keys.length + byId.requests.length === 0) {
    keys.push(...(await placesWithId(database, id, clock.now())));
  }
  const places = await readPlaces(needs, keys);

  // Orders are read last, so that a purchase or a place that becomes one meanwhile is not missed by both reads.
  const own = couldBeOurs ? await readOrder(database, id) : undefined;
  const found: SaleOrder[] = [
    ...(own ? [own] : []),
    ...(await ordersOfBuyer(database, id, undefined, LIMITS.page)),
    ...(await searchOrders(database, { paymentId: id }, undefined, LIMITS.page)),
  ];
  const orders = new Map(found.map((each) => [each.order.id, each]));
  return {
    orders: await orderViews(catalog, [...orders.values()], 'shop'),
    places,
    blocked: needs.blocking.blocksBuyer(id),
    requests: [...byId.requests, ...byBuyer.requests].filter(({ requestId }) => !orders.has(requestId)),
    complete: complete && byId.complete && byBuyer.complete && found.length < LIMITS.page,
  };
}

async function requestWithId(needs: InquiryNeeds, id: string): Promise<RequestList> {
  try {
    const report = await inquire(needs, id);
    return { requests: report ? [report] : [], complete: true };
  } catch (error) {
    if (error instanceof BusyError) return { requests: [], complete: false };
    throw error;
  }
}

async function readPlaces(
  { catalog, lines, clock, signer }: SearchNeeds,
  keys: PlaceKey[],
): Promise<Findings['places']> {
  const places: Findings['places'] = [];
  for (const { saleId, buyerId } of keys) {
    const sale = await catalog.get(saleId);
    const placed = await lines.read(saleId, buyerId);
    if (sale && placed) places.push({ ...placeView(sale, placed, clock.now(), signer), buyerId });
  }
  return places.sort((a, b) => b.joinedAt.localeCompare(a.joinedAt));
}
