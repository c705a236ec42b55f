// A journal entry as a row. Its body is JSON, with results and holdings in their packed forms.
import type { Tables } from '../platform/sql/table.ts';
import type { Entry, EventType } from '../sale/entry.ts';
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
  holdings: [buyerId: string, holding: PackedHolding][];
  events: [type: EventType, id: string, trace: string, result: PackedResult, returned: number][];
}

export function fromEntry(entry: Entry): JournalRow {
  const { saleId, number, id, parent, at, totals, sale, items, removedSkus } = entry;
  const body = JSON.stringify({
    totals,
    sale,
    items,
    removedSkus,
    holdings: entry.holdings.map(([buyerId, holding]) => [buyerId, packHolding(holding)]),
    events: entry.events.map(({ type, result, returned = 0 }) => [
      type,
      result.id,
      result.trace,
      packResult(result),
      returned,
    ]),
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
    holdings: body.holdings.map(([buyerId, holding]) => [buyerId, unpackHolding(holding)]),
    events: body.events.map(([type, id, trace, result, returned]) => ({
      type,
      result: unpackResult(id, result, trace),
      returned: returned || undefined,
    })),
  };
}

/** The pub/sub message by which one instance tells the others of a new entry. */
export const noticeValue = (saleId: string, entryId: string): string => `${saleId} ${entryId}`;

export function parseNotice(value: string): [saleId: string, entryId: string] {
  const [saleId = '', entryId = ''] = value.split(' ');
  return [saleId, entryId];
}
