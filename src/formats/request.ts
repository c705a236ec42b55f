// Admitted requests in Redis, as queue messages and as reservations. The gate writes both, with request.lua.
import type { Request } from '../sale/model.ts';

/** The requests that one call to the gate admitted. */
export interface Message {
  /** Its id in the stream. */
  id: string;
  saleId: string;
  requests: Request[];
}

/** Tabs separate the fields. No field can contain a tab or a newline. */
function parseRequest(line: string): Request {
  const [id = '', buyerId = '', sku = '', quantity = '', channel = '', trace = ''] = line.split('\t');
  return { id, buyerId, sku, quantity: Number(quantity), channel, trace };
}

/** The fields are `sale`, the sale's id, `requests`, and one line for each request. */
export function parseMessage(id: string, [, saleId = '', , lines = '']: readonly string[]): Message {
  return { id, saleId, requests: lines.split('\n').map(parseRequest) };
}

/** Redis starts the id of a message with the time at which it was added to the stream. */
export function admissionTimeOf(messageId: string): number {
  return Number.parseInt(messageId, 10);
}

/** A reservation is the time of admission, a tab, and the request's line. */
export function parseReservation(value: string): { admittedAt: number; request: Request } {
  const tab = value.indexOf('\t');
  return { admittedAt: Number(value.slice(0, tab)), request: parseRequest(value.slice(tab + 1)) };
}
