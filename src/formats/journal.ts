// A journal entry as a row. Its body is JSON, with results and holdings in their packed forms.
import type { Tables } from '../platform/sql/table.ts';
import { onlyLine } from '../sale/basket.ts';
import type { Entry, Event, EventType } from '../sale/entry.ts';
import type { RefundRecord, RequestLine, Result } from '../sale/model.ts';
import type { News, PlaceNews, SaleNews } from '../sale/news.ts';
import {
  type PackedHolding,
  type PackedResult,
  packHolding,
  packResult,
  unpackHolding,
  unpackResult,
} from './packed.ts';

type JournalRow = Tables['spillway_journal'];

interface Body extends Pick<Entry, 'totals' | 'sale' | 'items' | 'removedSkus'> {
  holdings: [holder: string, holding: PackedHolding][];
  news?: (PackedPlace | SaleNews)[] | undefined;
  events: [
    type: EventType,
    id: string,
    trace: string,
    result: PackedResult,
    returned: Returned,
    refund?: RefundRecord,
  ][];
}

/** A number stands for that many units of the order's only SKU. */
type Returned = number | readonly RequestLine[];

function packReturned({ result, returned }: Event): Returned {
  if (returned === undefined) return 0;
  const line = onlyLine({ lines: returned });
  return line && line.sku === onlyLine<RequestLine>(result)?.sku ? line.quantity : returned;
}

function unpackReturned({ lines }: Result, returned: Returned): Event['returned'] {
  if (typeof returned !== 'number') return returned;
  return returned === 0 ? undefined : lines.map(({ sku }) => ({ sku, quantity: returned }));
}

type PackedPlace = [
  type: PlaceNews['type'],
  id: string,
  buyerId: string,
  skus: readonly string[],
  quantity: number,
  channel: string,
  trace: string,
  joinedAt: number,
  turn: number | null,
  drawn: number | null,
  reason: string,
];

function packNews(news: News): PackedPlace | SaleNews {
  if (!('place' in news)) return news;
  const { id, buyerId, skus, quantity, channel, trace, joinedAt, turn, drawn, reason = '' } = news.place;
  return [news.type, id, buyerId, skus, quantity, channel, trace, joinedAt, turn, drawn, reason];
}

function unpackNews(packed: PackedPlace | SaleNews): News {
  if (!Array.isArray(packed)) return packed;
  const [type, id, buyerId, skus, quantity, channel, trace, joinedAt, turn, drawn, reason] = packed;
  return {
    type,
    place: { id, buyerId, skus, quantity, channel, trace, joinedAt, turn, drawn, reason: reason || undefined },
  };
}

export function fromEntry(entry: Entry): JournalRow {
  const { saleId, number, id, parent, at, totals, sale, items, removedSkus } = entry;
  const body = JSON.stringify({
    totals,
    sale,
    items,
    removedSkus,
    holdings: entry.holdings.map(([holder, holding]) => [holder, packHolding(holding)]),
    events: entry.events.map((event) => {
      const { type, result, refund } = event;
      const packed: Body['events'][number] = [type, result.id, result.trace, packResult(result), packReturned(event)];
      if (refund) packed.push(refund);
      return packed;
    }),
    news: entry.news?.map(packNews),
  } satisfies Body);
  return { sale_id: saleId, number, id, parent, committed_at: at, size: body.length, body };
}

export function toEntry(row: JournalRow): Entry {
  const body: Body = JSON.parse(row.body);
  return {
    ...body,
    saleId: row.sale_id,
    number: row.number,
    id: row.id,
    parent: row.parent,
    at: row.committed_at,
    news: body.news?.map(unpackNews),
    holdings: body.holdings.map(([holder, holding]) => [holder, unpackHolding(holding)]),
    events: body.events.map(([type, id, trace, packed, returned, refund]) => {
      const result = unpackResult(id, packed, trace);
      return { type, result, returned: unpackReturned(result, returned), refund };
    }),
  };
}

/** The pub/sub message by which one instance tells the others of a new entry. */
export function noticeValue(saleId: string, entryId: string, opens: boolean): string {
  return `${saleId} ${entryId}${opens ? ' opens' : ''}`;
}

export function parseNotice(value: string): [saleId: string, entryId: string, opens: boolean] {
  const [saleId = '', entryId = '', mark] = value.split(' ');
  return [saleId, entryId, mark === 'opens'];
}
