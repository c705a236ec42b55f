// The events of an entry are numbered: first those of orders, then its news, and last a draw's wins and losses.
import { formatTime } from '../../api/strings.ts';
import { refundView, shopOrderView } from '../../api/views.ts';
import { loadLots } from '../../ledger/places.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Entry } from '../../sale/entry.ts';
import type { SaleWithItems } from '../../sale/model.ts';
import { LOTS_PER_PAGE, type SaleNews } from '../../sale/news.ts';
import type { AnyEvent } from './schemas.ts';
import { lotView, newsView } from './views.ts';

/** An event as a shop sees it, whether it is pushed or pulled. */
export interface ShopEvent {
  /** Holds the entry's random id, so an event after a restored backup is never taken for one from before. */
  id: string;
  entry: Entry;
  index: number;
  /** What its trace is made from. */
  traced: { id: string; trace: string };
  body: AnyEvent;
}

export function eventId(entry: Entry, index: number): string {
  return `evt_${entry.id}_${index}`;
}

export interface Wanted {
  sale: SaleWithItems;
  entries: readonly Entry[];
  /** This many events of the first entry have been read. */
  skipped: number;
  types: readonly string[];
}

export interface EventsRead {
  events: Iterable<ShopEvent>;
  /** Present if the events end before the entries do. They then end in this entry. */
  stop?: { entry: Entry; eventsRead: number };
}

/** A draw can have a million wins and losses, so the reading stops after one page of them. */
export async function readEvents(db: Db, wanted: Wanted): Promise<EventsRead> {
  const { sale, entries, skipped, types } = wanted;
  if (sale.terms.rehearsal) return { events: [] };
  const wantsLots = types.includes('place.won') || types.includes('place.lost');
  const at = wantsLots ? entries.findIndex((entry) => drawIn(entry) !== undefined) : -1;
  const entry = entries[at];
  if (entry === undefined) return { events: writtenEvents(wanted) };

  const first = entry.events.length + (entry.news?.length ?? 0);
  const from = Math.max(at === 0 ? skipped : 0, first);
  const page = Math.floor((from - first) / LOTS_PER_PAGE);
  const draw = drawIn(entry);
  if (draw?.pages?.[page] === undefined) return { events: writtenEvents(wanted) };

  const start = first + page * LOTS_PER_PAGE;
  const timestamp = formatTime(entry.at);
  const lots = (await loadLots(db, sale.id, draw, page)).flatMap((lot, offset): ShopEvent[] => {
    const body = lotView(sale, lot, timestamp);
    if (start + offset < from || !types.includes(body.type)) return [];
    return [{ id: eventId(entry, first + lot.drawn - 1), entry, index: start + offset, traced: lot, body }];
  });
  return {
    events: [...writtenEvents({ ...wanted, entries: entries.slice(0, at + 1) }), ...lots],
    stop: { entry, eventsRead: start + LOTS_PER_PAGE },
  };
}

/** The news of a draw that had entrants. */
function drawIn({ news }: Entry): SaleNews | undefined {
  return news?.find((each): each is SaleNews => each.type === 'draw.drawn' && Boolean(each.pages?.length));
}

function* writtenEvents({ sale, entries, skipped, types }: Wanted): Generator<ShopEvent> {
  for (const entry of entries) {
    const timestamp = formatTime(entry.at);
    const from = entry === entries[0] ? skipped : 0;
    for (const [index, { type, result: order, refund }] of entry.events.entries()) {
      if (index < from || type === 'request.failed' || order.status === 'FAILED' || !types.includes(type)) continue;
      const body = { type, timestamp, data: shopOrderView(sale, order), refund: refundView(refund) };
      yield { id: eventId(entry, index), entry, index, traced: order, body };
    }
    for (const [offset, news] of (entry.news ?? []).entries()) {
      const index = entry.events.length + offset;
      if (index < from || !types.includes(news.type)) continue;
      const traced = 'place' in news ? news.place : { id: entry.id.repeat(2), trace: '' };
      yield { id: eventId(entry, index), entry, index, traced, body: newsView(entry.sale ?? sale, news, timestamp) };
    }
  }
}
