// Compact forms of results and holdings. The journal and the gate keep one of each for every winner, and field names
// would double their size. These forms are stored, so add only to the end of a tuple, and never reorder one.
import type { Failure, Holding, OrderStatus, Payment, Result } from '../sale/model.ts';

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

/** A failure that has only its id is stored with an empty buyer id, which no buyer can have. */
export function toFailure(stored: Omit<Failure, 'status' | 'idOnly'>): Failure {
  return { ...stored, status: 'FAILED', ...(stored.buyerId === '' && { idOnly: true }) };
}

export function unpackResult(id: string, packed: PackedResult, trace = ''): Result {
  const [, buyerId, sku, quantity, channel, createdAt] = packed;
  if (packed[0] === 'FAILED') {
    return toFailure({ id, buyerId, sku, quantity, channel, trace, code: packed[6], createdAt });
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

/** A holding as text, for its row and for the gate. gate.lua reads it too. */
export const holdingValue = (holding: Holding): string => JSON.stringify(packHolding(holding));
export const parseHolding = (value: string): Holding => unpackHolding(JSON.parse(value));

export function unpackHolding(packed: PackedHolding): Holding {
  const units = new Map<string, number>();
  for (let at = 1; at < packed.length; at += 2) units.set(packed[at] as string, packed[at + 1] as number);
  return { units, lapses: packed[0] };
}
