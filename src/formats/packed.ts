// Compact forms of results and holdings. The journal and the gate keep one of each for every winner, and field names
// would double their size. These forms are stored, so add only to the end of a tuple, and never reorder one.
import { onlyLine, quantityOf, refundedQuantityOf } from '../sale/basket.ts';
import type { Failure, Holding, OrderLine, OrderStatus, Payment, RequestLine, Result } from '../sale/model.ts';

type PackedLine = [sku: string, quantity: number];
type PackedOrderLine = [...PackedLine, unitPrice: number, refundedQuantity: number];

/** A basket has its lines in place of the SKU. Its quantities are then sums, and its unit price is 0. */
type PackedRequest<L> = [buyerId: string, sku: string | L[], quantity: number, channel: string, createdAt: number];
type PackedFailure = [status: 'FAILED', ...PackedRequest<PackedLine>, code: string];
type PackedOrder = [
  status: OrderStatus,
  ...PackedRequest<PackedOrderLine>,
  version: number,
  unitPrice: number,
  currency: string,
  refundedQuantity: number,
  msToPay: number,
  payments: readonly Payment[],
  persons?: readonly string[] | null,
  asked?: PackedLine[] | null,
  fees?: number,
];

/** A result without its id, which is the key that it is kept under, and without its trace. */
export type PackedResult = PackedFailure | PackedOrder;

export const packLine = ({ sku, quantity }: RequestLine): PackedLine => [sku, quantity];
export const unpackLine = ([sku, quantity]: PackedLine): RequestLine => ({ sku, quantity });

function packOrderLine({ sku, quantity, unitPrice, refundedQuantity }: OrderLine): PackedOrderLine {
  return [sku, quantity, unitPrice, refundedQuantity];
}

function unpackOrderLine([sku, quantity, unitPrice, refundedQuantity]: PackedOrderLine): OrderLine {
  return { sku, quantity, unitPrice, refundedQuantity };
}

export function packResult(result: Result): PackedResult {
  const { buyerId, channel, createdAt } = result;
  const quantity = quantityOf(result);
  if (result.status === 'FAILED') {
    const skus = onlyLine(result)?.sku ?? result.lines.map(packLine);
    return [result.status, buyerId, skus, quantity, channel, createdAt, result.code];
  }
  const { status, version, currency, payBy, payments, persons, asked, fees } = result;
  const only = onlyLine(result);
  const skus = only?.sku ?? result.lines.map(packOrderLine);
  // biome-ignore format: one line, to be read against the tuple's type
  const packed: PackedOrder = [status, buyerId, skus, quantity, channel, createdAt, version, only?.unitPrice ?? 0, currency, refundedQuantityOf(result), payBy - createdAt, payments];
  if (asked || fees) packed.push(persons ?? null, asked?.map(packLine) ?? null, fees ?? 0);
  else if (persons) packed.push(persons);
  return packed;
}

/** A failure that has only its id is stored with an empty buyer id, which no buyer can have. */
export function toFailure(stored: Omit<Failure, 'status' | 'idOnly'>): Failure {
  return { ...stored, status: 'FAILED', ...(stored.buyerId === '' && { idOnly: true }) };
}

export function unpackResult(id: string, packed: PackedResult, trace = ''): Result {
  const [, buyerId, , quantity, channel, createdAt] = packed;
  if (packed[0] === 'FAILED') {
    const [, , sku, , , , code] = packed;
    const lines = typeof sku === 'string' ? [{ sku, quantity }] : sku.map(unpackLine);
    return toFailure({ id, buyerId, lines, channel, trace, code, createdAt });
  }
  const [status, , sku, , , , version, unitPrice, currency, refundedQuantity, msToPay, payments, ...rare] = packed;
  const [persons, asked, fees] = [rare[0] ?? undefined, rare[1]?.map(unpackLine), rare[2] || undefined];
  const lines = typeof sku === 'string' ? [{ sku, quantity, unitPrice, refundedQuantity }] : sku.map(unpackOrderLine);
  const payBy = createdAt + msToPay;
  return {
    id,
    buyerId,
    persons,
    lines,
    channel,
    trace,
    status,
    version,
    currency,
    createdAt,
    payBy,
    payments,
    asked,
    fees,
  };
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
