// Admitted requests. In Redis they are queue messages and reservations, which the gate writes with request.lua.
import { onlyLine } from '../sale/basket.ts';
import { isPoolName } from '../sale/counters.ts';
import { isPerson } from '../sale/holders.ts';
import type { Request, RequestLine } from '../sale/model.ts';

/** One sale's requests that one call to the gate admitted. */
export interface Message {
  /** Its id in the stream. */
  id: string;
  saleId: string;
  requests: Request[];
}

/**
 * Tabs separate the fields. No field can contain a tab or a newline. After the first six come pairs of a name and a
 * number: the further lines of a basket, the persons, and in a reservation the units of each pool.
 */
function parseRequest(text: string, pools?: Map<string, number>): Request {
  const [id = '', buyerId = '', sku = '', quantity = '', channel = '', trace = '', ...pairs] = text.split('\t');
  const lines = [{ sku, quantity: Number(quantity) }];
  let persons: string[] | undefined;
  for (let at = 0; at < pairs.length; at += 2) {
    const [name = '', units] = pairs.slice(at, at + 2);
    if (isPerson(name)) persons = [...(persons ?? []), name];
    else if (isPoolName(name)) pools?.set(name, Number(units));
    else lines.push({ sku: name, quantity: Number(units) });
  }
  return { id, buyerId, persons, lines, channel, trace };
}

/** The fields are `sale`, the sale's id, `requests`, and one line for each request. */
export function parseMessage(id: string, [, saleId = '', , lines = '']: readonly string[]): Message {
  return { id, saleId, requests: lines.split('\n').map((line) => parseRequest(line)) };
}

/** Redis starts the id of a message with the time at which it was added to the stream. */
export function admissionTimeOf(messageId: string): number {
  return Number.parseInt(messageId, 10);
}

/** A reservation is the time of admission, a tab, and the request's line. */
export function parseReservation(value: string): { admittedAt: number; request: Request; pools: Map<string, number> } {
  const tab = value.indexOf('\t');
  const pools = new Map<string, number>();
  return { admittedAt: Number(value.slice(0, tab)), request: parseRequest(value.slice(tab + 1), pools), pools };
}

/** A request as JSON, in a broker's record or a dead letter. Only a basket has `lines`. */
export type PlainRequest = Request | (Omit<Request, 'lines'> & RequestLine);

export function toPlainRequest(request: Request): PlainRequest {
  const only = onlyLine(request);
  const { id, buyerId, channel, trace, persons } = request;
  return only ? { id, buyerId, sku: only.sku, quantity: only.quantity, channel, trace, persons } : request;
}

export function fromPlainRequest(plain: PlainRequest): Request {
  if ('lines' in plain) return plain;
  const { id, buyerId, persons, sku, quantity, channel, trace } = plain;
  return { id, buyerId, persons, lines: [{ sku, quantity }], channel, trace };
}
