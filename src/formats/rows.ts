// Converts between the ledger's rows and the values of the rules, in both directions.
import { crc32 } from 'node:zlib';
import type { Tables } from '../platform/sql/table.ts';
import { EMPTY_LINE, type Line, lineDueAt, type Place } from '../sale/line/place.ts';
import {
  endOf,
  type Holding,
  type Item,
  type OrderRecord,
  type OrderStatus,
  type Payment,
  type ResultRecord,
  type Sale,
  type Terms,
  unitsHeld,
} from '../sale/model.ts';
import { holdingValue, parseHolding, toFailure } from './packed.ts';

type SaleRow = Tables['spillway_sales'];
type ItemRow = Tables['spillway_items'];
type HoldingRow = Tables['spillway_holdings'];
type OrderRow = Tables['spillway_orders'];
type PaymentRow = Tables['spillway_payments'];
type PlaceRow = Tables['spillway_places'];

/**
 * The key of an item, a holding or a place. It is one column. With two, a query planner whose statistics are older
 * than the sale would read all of the sale's rows for each batch.
 */
export function keyIn(saleId: string, name: string): string {
  return `${saleId}:${name}`;
}

/** The SKU or the buyer id in a key that `keyIn` made. */
export function nameIn(saleId: string, key: string): string {
  return key.slice(saleId.length + 1);
}

/** The bounds of one sale's keys. `;` is the character after `:`, and a sale id contains neither. */
export function keyRange(saleId: string): [from: string, below: string] {
  return [`${saleId}:`, `${saleId};`];
}

/** The column `terms` holds the planned terms, and beside them the early end and the room's seed if there are any. */
type StoredTerms = Terms & Pick<Sale, 'earlyEnd' | 'roomSeed'>;

export function toSale(row: SaleRow): Sale {
  const { earlyEnd, roomSeed, ...terms }: StoredTerms = JSON.parse(row.terms);
  const draw = row.draw === null ? undefined : JSON.parse(row.draw);
  const { id, revision } = row;
  return { id, revision, paused: row.paused === 1, terms, draw, earlyEnd, roomSeed };
}

export type SaleColumns = Pick<SaleRow, 'revision' | 'paused' | 'terms' | 'draw' | 'visibility' | 'ends_at'>;

export function fromSale(sale: Sale): SaleColumns {
  return {
    revision: sale.revision,
    paused: Number(sale.paused),
    terms: JSON.stringify({ ...sale.terms, earlyEnd: sale.earlyEnd, roomSeed: sale.roomSeed } satisfies StoredTerms),
    draw: sale.draw ? JSON.stringify(sale.draw) : null,
    visibility: sale.terms.visibility,
    ends_at: endOf(sale),
  };
}

export function fromLine(sale: Sale, line: Line): Pick<SaleRow, 'line' | 'line_due'> {
  const dueAt = lineDueAt(sale, line);
  return {
    line: line === EMPTY_LINE ? null : JSON.stringify(line),
    line_due: dueAt === null ? null : Math.ceil(dueAt),
  };
}

export function toLine(row: Pick<SaleRow, 'line'>): Line {
  return row.line === null ? EMPTY_LINE : JSON.parse(row.line);
}

export function toPlace(row: PlaceRow): Place {
  const { quantity, channel, trace, turn, drawn, won } = row;
  return {
    id: row.place_id,
    buyerId: nameIn(row.sale_id, row.id),
    skus: toSkus(row),
    quantity,
    channel,
    trace,
    status: row.status as Place['status'],
    joinedAt: row.joined_at,
    turn,
    drawn,
    won,
  };
}

export function toSkus(row: Pick<PlaceRow, 'skus'>): string[] {
  return JSON.parse(row.skus);
}

export function fromPlace(saleId: string, place: Place): PlaceRow {
  return {
    id: keyIn(saleId, place.buyerId),
    sale_id: saleId,
    place_id: place.id,
    skus: JSON.stringify(place.skus),
    mask: skuMask(place.skus),
    quantity: place.quantity,
    status: place.status,
    channel: place.channel,
    trace: place.trace,
    joined_at: place.joinedAt,
    turn: place.turn,
    drawn: place.drawn,
    won: place.won,
  };
}

/** One bit for the hash of each SKU. */
export function skuMask(skus: readonly string[]): number {
  return skus.reduce((mask, sku) => mask | (1 << (crc32(sku) % 31)), 0);
}

export function toItem(row: ItemRow): Item {
  const { available, unpaid, paid, orders, wanted, kept, allotted, recalled } = row;
  const terms = JSON.parse(row.terms);
  return {
    terms,
    ordinal: row.ordinal,
    available,
    unpaid,
    paid,
    writtenOff: row.written_off,
    orders,
    wanted,
    kept,
    allotted,
    recalled,
  };
}

export function fromItem(saleId: string, item: Item, version: number): ItemRow {
  const { terms, available, unpaid, paid, orders, wanted, kept, allotted, recalled } = item;
  return {
    id: keyIn(saleId, terms.sku),
    sale_id: saleId,
    sku: terms.sku,
    ordinal: item.ordinal,
    terms: JSON.stringify(terms),
    stock: terms.stock,
    available,
    unpaid,
    paid,
    written_off: item.writtenOff,
    orders,
    wanted,
    kept,
    allotted,
    recalled,
    version,
  };
}

export function fromHolding(saleId: string, buyerId: string, holding: Holding, cap: number): HoldingRow {
  return { id: keyIn(saleId, buyerId), units: unitsHeld(holding), cap, detail: holdingValue(holding) };
}

export function toHolding(row: Pick<HoldingRow, 'detail'>): Holding {
  return parseHolding(row.detail);
}

export function toResult(row: OrderRow): ResultRecord {
  if (row.status !== 'FAILED') return toOrder(row);
  const { id, sku, quantity, channel, trace } = row;
  const { code } = JSON.parse(row.detail ?? '{}');
  return toFailure({ id, buyerId: row.buyer_id, sku, quantity, channel, trace, code, createdAt: row.created_at });
}

export function toOrder(row: OrderRow): OrderRecord {
  const { payments = [], steps = [] } = row.detail === null ? {} : JSON.parse(row.detail);
  return {
    id: row.id,
    buyerId: row.buyer_id,
    sku: row.sku,
    quantity: row.quantity,
    channel: row.channel,
    trace: row.trace,
    status: row.status as OrderStatus,
    version: row.version,
    unitPrice: row.unit_price,
    currency: row.currency,
    refundedQuantity: row.refunded_quantity,
    createdAt: row.created_at,
    payBy: row.pay_by,
    payments,
    expiresAt: row.expires_at ?? row.pay_by,
    writtenOff: row.written_off,
    steps,
  };
}

/** `number` is the result's place among the sale's results. */
export function fromResult(saleId: string, number: number, result: ResultRecord): OrderRow {
  const order = result.status === 'FAILED' ? undefined : result;
  return {
    id: result.id,
    sale_id: saleId,
    number,
    buyer_id: result.buyerId,
    sku: result.sku,
    quantity: result.quantity,
    status: result.status,
    version: order?.version ?? 1,
    unit_price: order?.unitPrice ?? 0,
    currency: order?.currency ?? '',
    refunded_quantity: order?.refundedQuantity ?? 0,
    written_off: order?.writtenOff ?? 0,
    channel: result.channel,
    trace: result.trace,
    created_at: result.createdAt,
    pay_by: order?.payBy ?? 0,
    expires_at: order?.status === 'UNPAID' ? order.expiresAt : null,
    detail: detailOf(result),
  };
}

/** The values of a payment's column `applied`. Only a payment that is `rejected` can still change. */
export const PAYMENT_STATES = { rejected: 0, applied: 1, returned: 2 } as const;

export function fromPayment(saleId: string, orderId: string, payment: Payment): PaymentRow {
  const { paymentId, amount } = payment;
  const applied = PAYMENT_STATES[payment.applied ? 'applied' : payment.returned ? 'returned' : 'rejected'];
  return { id: `${orderId}:${paymentId}`, payment_id: paymentId, order_id: orderId, sale_id: saleId, amount, applied };
}

function detailOf(result: ResultRecord): string | null {
  if (result.status === 'FAILED') return JSON.stringify({ code: result.code });
  return result.steps.length === 0 ? null : JSON.stringify({ payments: result.payments, steps: result.steps });
}
