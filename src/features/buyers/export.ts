// All that is kept about one buyer. It names no other buyer and no access code.
import { formatTime } from '../../api/strings.ts';
import { orderView, timelineView } from '../../api/views.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { toDeadLetter } from '../../formats/dead-letter.ts';
import { parseResult } from '../../formats/gate.ts';
import { loadHoldings } from '../../ledger/commit/load.ts';
import { ordersOfBuyer } from '../../ledger/orders.ts';
import type { Clock } from '../../platform/clock.ts';
import { traceIdOf } from '../../platform/telemetry/trace.ts';
import { type Order, unitsHeld } from '../../sale/model.ts';
import { activityNaming } from '../activity/store.ts';
import { matchingEntrants } from '../entrants/search.ts';
import { viewOf } from '../orders/views.ts';
import { ended, type InquiryNeeds, reservationsOf } from '../requests/inquiries.ts';
import type { RequestList } from '../requests/schemas.ts';
import { failuresOfBuyer, readResult } from '../requests/store.ts';
import { deadLettersOf, deliveriesOf, isBlocked, lostOrdersOf, salesNaming } from './find.ts';
import { type BuyerExport, MAX_EXPORTED } from './schemas.ts';

export interface ExportNeeds extends InquiryNeeds {
  catalog: Catalog;
  clock: Clock;
}

export async function exportBuyer(needs: ExportNeeds, buyerId: string): Promise<BuyerExport> {
  const { database, catalog } = needs;
  const { requests, complete } = await readRequests(needs, buyerId);
  const inSales = await readSales(needs, buyerId);
  // Orders are read last, so that a purchase or a place that becomes one meanwhile is not missed by both reads.
  const orders: BuyerExport['orders'] = [];
  for (const found of await ordersOfBuyer(database, buyerId, undefined, MAX_EXPORTED + 1)) {
    const { order } = found;
    orders.push({
      ...(await viewOf(catalog, found, 'shop')),
      traceId: traceIdOf(order),
      timeline: timelineView(order),
    });
  }
  const { blocked, ...inLogs } = await readLogs(needs, buyerId);
  const lists = { orders, requests, ...inSales, ...inLogs };
  const cut = Object.values(lists).flatMap((list) => list.splice(MAX_EXPORTED) as unknown[]);
  return { buyerId, ...lists, blocked, complete: complete && cut.length === 0 };
}

async function readRequests({ database, gate }: ExportNeeds, buyerId: string): Promise<RequestList> {
  const reserved = gate ? await reservationsOf(gate, buyerId) : { requests: [], complete: true };
  const reports = new Map(reserved.requests.map((report) => [report.requestId, report]));
  for (const failure of await failuresOfBuyer(database, buyerId, MAX_EXPORTED + 1)) {
    reports.set(failure.result.id, ended(failure, undefined));
  }
  // A dead letter's failure may have been stored without its buyer.
  for (const row of await database.snapshot((db) => deadLettersOf(db, buyerId))) {
    const found = await readResult(database, row.id);
    if (found?.result.status === 'FAILED') reports.set(row.id, ended(found, toDeadLetter(row)));
  }
  return { requests: [...reports.values()], complete: reserved.complete };
}

type InSales = Pick<BuyerExport, 'places' | 'holdings'>;

async function readSales({ database, catalog, clock }: ExportNeeds, buyerId: string): Promise<InSales> {
  const found: InSales = { places: [], holdings: [] };
  for (const saleId of await salesNaming(database, buyerId)) {
    const sale = await catalog.get(saleId);
    if (sale === undefined) continue;
    for await (const page of matchingEntrants({ database, sale, now: clock.now() }, { buyerId })) {
      found.places.push(...page);
    }
    const holdings = await database.read((db) => loadHoldings({ db, dialect: database.dialect, saleId }, [buyerId]));
    const holding = holdings.get(buyerId);
    if (holding) found.holdings.push({ saleId, units: unitsHeld(holding), lapses: holding.lapses });
  }
  return found;
}

type InLogs = Pick<BuyerExport, 'redemptions' | 'lostOrders' | 'deliveries' | 'blocked' | 'activity'>;

function readLogs({ database }: ExportNeeds, buyerId: string): Promise<InLogs> {
  return database.snapshot(async (db) => {
    const uses = await db.selectFrom('spillway_redemptions').selectAll().where('buyer_id', '=', buyerId).execute();
    return {
      redemptions: uses.map((row) => ({ saleId: row.sale_id, redeemedAt: formatTime(row.redeemed_at) })),
      // The ledger may have lost the sale too.
      lostOrders: (await lostOrdersOf(db, buyerId)).map(({ id, sale_id, body }) =>
        orderView({ id: sale_id, terms: {} }, parseResult(id, body) as Order),
      ),
      deliveries: (await deliveriesOf(db, buyerId)).map(({ row, event }) => {
        return { eventId: row.event_id, type: event.type, saleId: event.data.saleId };
      }),
      blocked: await isBlocked(db, buyerId),
      activity: (await activityNaming(db, buyerId)).map(({ at, action, saleId }) => ({ at, action, saleId })),
    };
  });
}
