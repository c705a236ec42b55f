// The cursors that the API gives out as `next`. Clients store them, so every released form must stay readable.
// A parser returns undefined for text that has another form.
import { type Cursor, START } from '../sale/entry.ts';
import { isOpaqueId } from '../sale/ids.ts';
import type { ListPosition, SaleSort } from '../sale/listing.ts';

/** A point in a sale's events: after `entry`, or inside it after its first `eventsRead` events. */
export interface FeedPosition {
  entry: Cursor;
  eventsRead?: number | undefined;
}

/** `0` or nothing for the start, `number.id` for the end of an entry, and `number.id.count` for a point inside one. */
export const FEED_CURSOR_PATTERN = '^(0?|[1-9]\\d{0,14}\\.[0-9a-f]{16}(\\.\\d{1,9})?)$';

export function feedCursor({ entry, eventsRead }: FeedPosition): string {
  if (entry.number === START.number) return '0';
  return eventsRead === undefined ? `${entry.number}.${entry.id}` : `${entry.number}.${entry.id}.${eventsRead}`;
}

export function parseFeedCursor(text: string): FeedPosition | undefined {
  if (!new RegExp(FEED_CURSOR_PATTERN).test(text)) return undefined;
  const [number, id, count] = text.split('.');
  if (id === undefined) return { entry: START };
  return { entry: { number: Number(number), id }, eventsRead: count === undefined ? undefined : Number(count) };
}

/** In one sale's list of orders: the number of the last order that was read. */
export const orderCursor = ({ number }: { number: number }): string => String(number);

export function parseOrderCursor(text: string): number | undefined {
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

/** In a search across sales: the last order that was read. */
export interface SearchPosition {
  saleId: string;
  number: number;
}

export const searchCursor = ({ saleId, number }: SearchPosition): string => `${saleId}.${number}`;

export function parseSearchCursor(text: string): SearchPosition | undefined {
  const [, saleId, number] = /^([\w-]+)\.(\d{1,15})$/.exec(text) ?? [];
  return saleId === undefined ? undefined : { saleId, number: Number(number) };
}

/** In a webhook's list of failures: the last one that was read, and when it first failed. */
export interface FailurePosition {
  at: number;
  eventId: string;
}

export const failureCursor = ({ at, eventId }: FailurePosition): string => `${at}.${eventId}`;

export function parseFailureCursor(text: string): FailurePosition | undefined {
  const [, at, eventId] = /^(\d{1,15})\.(\w+)$/.exec(text) ?? [];
  return eventId === undefined ? undefined : { at: Number(at), eventId };
}

/** In a list of sales: the id of the last sale that was read, after its start if the list is sorted by that. */
export function saleCursor(sort: SaleSort, { id, startsAt }: ListPosition): string {
  return sort === undefined ? id : `${startsAt}.${id}`;
}

export function parseSaleCursor(sort: SaleSort, text: string): ListPosition | undefined {
  const [, startsAt, id] = /^(?:(\d{1,15})\.)?([\w-]+)$/.exec(text) ?? [];
  if (id === undefined || (startsAt === undefined) !== (sort === undefined)) return undefined;
  return { id, startsAt: Number(startsAt ?? 0) };
}

/** In a sale's list of places: the buyer of the last place that was read. */
export const placeCursor = ({ buyerId }: { buyerId: string }): string => Buffer.from(buyerId).toString('base64url');

export function parsePlaceCursor(text: string): string | undefined {
  const buyerId = Buffer.from(text, 'base64url').toString();
  return isOpaqueId(buyerId) && placeCursor({ buyerId }) === text ? buyerId : undefined;
}
