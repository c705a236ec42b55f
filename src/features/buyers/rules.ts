// When a buyer may be erased from a sale, and what becomes of a journal entry.
import type { Entry } from '../../sale/entry.ts';
import { type Line, lineDueAt } from '../../sale/line/place.ts';
import { endOf, type ResultRecord, type Sale } from '../../sale/model.ts';
import type { News } from '../../sale/news.ts';

export interface Erasure {
  buyerId: string;
  pseudonym: string;
}

/** What a buyer has in one sale. */
export interface Stake {
  sale: Sale;
  line: Line;
  results: readonly ResultRecord[];
  hasPlace: boolean;
}

export function reasonToWait({ sale, line, results, hasPlace }: Stake, now: number): string | undefined {
  if (now < endOf(sale)) return `Sale ${sale.id} has not ended, and its limits depend on the buyer's id.`;
  if (hasPlace && (line.waiting > 0 || lineDueAt(sale, line) !== null)) {
    return `The line or draw of sale ${sale.id} is not finished. Resume the sale if it is paused, and try again in a moment.`;
  }
  for (const order of results) {
    if (order.status === 'FAILED') continue;
    const subject = `Order ${order.id} in sale ${sale.id}`;
    if (order.status === 'UNPAID') return `${subject} is unpaid. Wait until it expires, or cancel it.`;
    if (order.status === 'REFUND_DUE') return `${subject} is due a refund. Record the refund first.`;
    if (order.payments.some(({ applied, returned }) => !applied && !returned)) {
      return `${subject} has a payment to return. Record its return first.`;
    }
  }
  return undefined;
}

/** `names` has the new name of each holder: the buyer, and the buyer's persons. The entry keeps its id. */
export function renameInEntry(entry: Entry, names: ReadonlyMap<string, string>): Entry {
  const rename = (name: string): string => names.get(name) ?? name;
  const renameInNews = (news: News): News => {
    if (!('place' in news)) return { ...news, erased: news.erased?.map(([at, buyerId]) => [at, rename(buyerId)]) };
    const { place } = news;
    if (!names.has(place.buyerId)) return news;
    return { ...news, place: { ...place, buyerId: rename(place.buyerId), reason: undefined } };
  };
  return {
    ...entry,
    holdings: entry.holdings.map(([holder, holding]) => [rename(holder), holding]),
    events: entry.events.map(({ result, ...event }) => {
      return { ...event, result: { ...result, buyerId: rename(result.buyerId), persons: result.persons?.map(rename) } };
    }),
    news: entry.news?.map(renameInNews),
  };
}
