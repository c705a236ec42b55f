// Compact forms for the journal, the gate and the queue, which hold one of each per winner. Field names would
// double their size. These forms are stored: add to the end of a tuple, and never reorder one.
import type { Holding, OrderStatus, Payment, Request, Result } from '../sale/model.ts';

type PackedRequest = [buyerId: string, sku: string, quantity: number, channel: string, createdAt: number];
type PackedFailure = [status: 'FAILED', ...PackedRequest, code: string];
type PackedOrder = [
  status: OrderStatus,
  ...PackedRequest,
  version: number,
  unitPrice: number,
  currency: string,
  refundedQuantity: number,
  msToPay: number,
  payments: readonly Payment[],
];

/** A result without its id, which is the key that it is kept under, and without its trace. */
export type PackedResult = PackedFailure | PackedOrder;

export function packResult(result: Result): PackedResult {
  const { buyerId, sku, quantity, channel, createdAt } = result;
  if (result.status === 'FAILED') return [result.status, buyerId, sku, quantity, channel, createdAt, result.code];
  const { status, version, unitPrice, currency, refundedQuantity, payBy, payments } = result;
  // biome-ignore format: one line, to be read against the tuple's type
  return [status, buyerId, sku, quantity, channel, createdAt, version, unitPrice, currency, refundedQuantity, payBy - createdAt, payments];
}

export function unpackResult(id: string, packed: PackedResult, trace = ''): Result {
  const [, buyerId, sku, quantity, channel, createdAt] = packed;
  if (packed[0] === 'FAILED') {
    return { id, buyerId, sku, quantity, channel, trace, status: 'FAILED', code: packed[6], createdAt };
  }
  const [status, , , , , , version, unitPrice, currency, refundedQuantity, msToPay, payments] = packed;
  const payBy = createdAt + msToPay;
  // biome-ignore format: as above
  return { id, buyerId, sku, quantity, channel, trace, status, version, unitPrice, currency, refundedQuantity, createdAt, payBy, payments };
}

/** SKUs and their units alternate after the lapses. */
export type PackedHolding = [lapses: number, ...units: (string | number)[]];

export function packHolding(holding: Holding): PackedHolding {
  const packed: PackedHolding = [holding.lapses];
  for (const [sku, units] of holding.units) packed.push(sku, units);
  return packed;
}

let latest: { holding: Holding; json: string } | undefined;

/** The buyers of a batch mostly share one holding, whose text is then made once. */
export function holdingJson(holding: Holding): string {
  if (latest?.holding !== holding) latest = { holding, json: JSON.stringify(packHolding(holding)) };
  return latest.json;
}

export function unpackHolding(packed: PackedHolding): Holding {
  const units = new Map<string, number>();
  for (let at = 1; at < packed.length; at += 2) units.set(packed[at] as string, packed[at + 1] as number);
  return { units, lapses: packed[0] };
}

/** A request as one line of a queue message. None of its fields can hold a tab or a newline. */
export function parseRequestLine(line: string): Request {
  const [id = '', buyerId = '', sku = '', quantity = '', channel = '', trace = ''] = line.split('\t');
  return { id, buyerId, sku, quantity: Number(quantity), channel, trace };
}
