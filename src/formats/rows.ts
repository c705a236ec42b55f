// Converts between the ledger's rows and the values of the rules, in both directions.
import { crc32 } from 'node:zlib';
import type { Tables } from '../platform/sql/table.ts';
import { amountOf, onlyLine, quantityOf, refundedPriceOf, refundedQuantityOf, sumOf } from '../sale/basket.ts';
import { nameOf, stockOf } from '../sale/counters.ts';
import { PERSON_LENGTH } from '../sale/holders.ts';
import { EMPTY_LINE, type Line, lineDueAt, type Place } from '../sale/line/place.ts';
import {
  type Counter,
  endOf,
  type Holding,
  type OrderRecord,
  type OrderStatus,
  type Payment,
  type RecordedLine,
  type RequestLine,
  type ResultRecord,
  type Sale,
  type Terms,
  unitsHeld,
} from '../sale/model.ts';
import { holdingValue, packLine, parseHolding, toFailure, unpackLine } from './packed.ts';

type SaleRow = Tables['spillway_sales'];
type CounterRow = Tables['spillway_items'];
type HoldingRow = Tables['spillway_holdings'];
type OrderRow = Tables['spillway_orders'];
type PaymentRow = Tables['spillway_payments'];
type PlaceRow = Tables['spillway_places'];

/**
 * The key of a counter, a holding or a place. It is one column. With two, a query planner whose statistics are older
 * than the sale would read all of the sale's rows for each batch.
 */
export function keyIn(saleId: string, name: string): string {
  return `${saleId}:${name}`;
}

/** The name in a key that `keyIn` made. */
export function nameIn(saleId: string, key: string): string {
  return key.slice(saleId.length + 1);
}

/** The bounds of one sale's keys. `;` is the character after `:`, and a sale id contains neither. */
export function keyRange(saleId: string): [from: string, below: string] {
  return [`${saleId}:`, `${saleId};`];
}

/** The column `terms` holds the planned terms, and beside them those of these facts that the sale has. */
type StoredTerms = Terms & Pick<Sale, 'earlyEnd' | 'roomSeed' | 'archivedAt' | 'reusedAfter' | 'roomMadeAt'>;

export function toSale(row: SaleRow): Sale {
  const { earlyEnd, roomSeed, roomMadeAt, archivedAt, reusedAfter, ...terms }: StoredTerms = JSON.parse(row.terms);
  const draw = row.draw === null ? undefined : JSON.parse(row.draw);
  const { id, revision } = row;
  return {
    id,
    revision,
    paused: row.paused === 1,
    terms,
    draw,
    earlyEnd,
    roomSeed,
    roomMadeAt,
    archivedAt,
    reusedAfter,
  };
}

export type SaleColumns = Pick<
  SaleRow,
  'revision' | 'paused' | 'terms' | 'draw' | 'visibility' | 'starts_at' | 'ends_at'
>;

export function fromSale(sale: Sale): SaleColumns {
  const { earlyEnd, roomSeed, roomMadeAt, archivedAt, reusedAfter } = sale;
  return {
    revision: sale.revision,
    paused: Number(sale.paused),
    terms: JSON.stringify({
      ...sale.terms,
      earlyEnd,
      roomSeed,
      roomMadeAt,
      archivedAt,
      reusedAfter,
    } satisfies StoredTerms),
    draw: sale.draw ? JSON.stringify(sale.draw) : null,
    visibility: sale.terms.visibility,
    starts_at: sale.terms.startsAt,
    ends_at: endOf(sale),
  };
}

/** The start of the minute that a time is in. */
export const minuteOf = (time: number): number => time - (time % 60_000);

export function fromActivity(
  at: number,
  unpaid: number,
): Pick<SaleRow, 'changed_at' | 'changed_minute' | 'unpaid' | 'has_unpaid'> {
  return { changed_at: at, changed_minute: minuteOf(at), unpaid, has_unpaid: unpaid > 0 ? 1 : null };
}

export function fromLine(sale: Sale, line: Line, announceAt = Infinity): Pick<SaleRow, 'line' | 'line_due'> {
  const dueAt = Math.min(lineDueAt(sale, line) ?? Infinity, announceAt);
  return {
    line: line === EMPTY_LINE ? null : JSON.stringify(line),
    line_due: dueAt === Infinity ? null : Math.ceil(dueAt),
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
    persons: toPersons(row.persons),
    skus: toSkus(row),
    quantity,
    channel,
    trace,
    status: row.status as Place['status'],
    joinedAt: row.joined_at,
    turn,
    drawn,
    won,
    network: row.network ?? undefined,
    reason: row.reason ?? undefined,
    lot: row.lot === null ? undefined : JSON.parse(row.lot),
  };
}

/** The names follow each other. They have one length, so that SQL can take them apart. */
function fromPersons(persons: readonly string[] | undefined): string | null {
  return persons?.join('') ?? null;
}

export function toPersons(column: string | null): string[] | undefined {
  if (!column) return undefined;
  const starts = Array.from({ length: column.length / PERSON_LENGTH }, (_, index) => index * PERSON_LENGTH);
  return starts.map((start) => column.slice(start, start + PERSON_LENGTH));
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
    persons: fromPersons(place.persons),
    network: place.network ?? null,
    reason: place.reason ?? null,
    lot: place.lot ? JSON.stringify(place.lot) : null,
  };
}

/** One bit for the hash of each SKU. */
export function skuMask(skus: readonly string[]): number {
  return skus.reduce((mask, sku) => mask | (1 << (crc32(sku) % 31)), 0);
}

export function toCounter(row: CounterRow): Counter {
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

export function fromCounter(saleId: string, counter: Counter, version: number): CounterRow {
  const { terms, available, unpaid, paid, orders, wanted, kept, allotted, recalled } = counter;
  return {
    id: keyIn(saleId, nameOf(counter)),
    sale_id: saleId,
    sku: nameOf(counter),
    ordinal: counter.ordinal,
    terms: JSON.stringify(terms),
    stock: stockOf(terms),
    available,
    unpaid,
    paid,
    written_off: counter.writtenOff,
    orders,
    wanted,
    kept,
    allotted,
    recalled,
    version,
  };
}

export type HoldingCaps = Pick<HoldingRow, 'cap' | 'item_units' | 'item_cap'>;

export function fromHolding(saleId: string, holder: string, holding: Holding, caps: HoldingCaps): HoldingRow {
  const { cap, item_units, item_cap } = caps;
  return {
    id: keyIn(saleId, holder),
    units: unitsHeld(holding),
    cap,
    detail: holdingValue(holding),
    item_units,
    item_cap,
  };
}

export function toHolding(row: Pick<HoldingRow, 'detail'>): Holding {
  return parseHolding(row.detail);
}

export function toResult(row: OrderRow): ResultRecord {
  if (row.status !== 'FAILED') return toOrder(row);
  const { id, sku, quantity, channel, trace } = row;
  const { code } = JSON.parse(row.detail ?? '{}');
  const lines = row.basket === null ? [{ sku, quantity }] : JSON.parse(row.basket).map(unpackLine);
  return toFailure({ id, buyerId: row.buyer_id, lines, channel, trace, code, createdAt: row.created_at });
}

type StoredLine = [sku: string, quantity: number, unitPrice: number, refundedQuantity: number, writtenOff: number];

export function toBasket(column: string): RecordedLine[] {
  return (JSON.parse(column) as StoredLine[]).map(([sku, quantity, unitPrice, refundedQuantity, writtenOff]) => {
    return { sku, quantity, unitPrice, refundedQuantity, writtenOff };
  });
}

function fromBasket(result: ResultRecord): string {
  if (result.status === 'FAILED') return JSON.stringify(result.lines.map(packLine));
  return JSON.stringify(
    result.lines.map(
      (line): StoredLine => [line.sku, line.quantity, line.unitPrice, line.refundedQuantity, line.writtenOff],
    ),
  );
}

function toLines(row: OrderRow): RecordedLine[] {
  if (row.basket !== null) return toBasket(row.basket);
  const { sku, quantity } = row;
  return [
    { sku, quantity, unitPrice: row.unit_price, refundedQuantity: row.refunded_quantity, writtenOff: row.written_off },
  ];
}

export function toOrder(row: OrderRow): OrderRecord {
  const { payments = [], steps = [], asked, fees } = row.detail === null ? {} : JSON.parse(row.detail);
  return {
    id: row.id,
    buyerId: row.buyer_id,
    persons: toPersons(row.persons),
    lines: toLines(row),
    channel: row.channel,
    trace: row.trace,
    status: row.status as OrderStatus,
    version: row.version,
    currency: row.currency,
    createdAt: row.created_at,
    payBy: row.pay_by,
    payments,
    asked,
    fees,
    expiresAt: row.expires_at ?? row.pay_by,
    steps,
  };
}

/** `number` is the result's place among the sale's results. */
export function fromResult(saleId: string, number: number, result: ResultRecord): OrderRow {
  const order = result.status === 'FAILED' ? undefined : result;
  const only = onlyLine<RequestLine>(result);
  return {
    id: result.id,
    sale_id: saleId,
    number,
    buyer_id: result.buyerId,
    sku: only?.sku ?? '',
    quantity: quantityOf(result),
    status: result.status,
    version: order?.version ?? 1,
    unit_price: (order && onlyLine(order)?.unitPrice) ?? 0,
    currency: order?.currency ?? '',
    refunded_quantity: order ? refundedQuantityOf(order) : 0,
    written_off: order ? sumOf(order, (line) => line.writtenOff) : 0,
    channel: result.channel,
    trace: result.trace,
    created_at: result.createdAt,
    pay_by: order?.payBy ?? 0,
    expires_at: order?.status === 'UNPAID' ? order.expiresAt : null,
    detail: detailOf(result),
    amount: order ? amountOf(order) : 0,
    refunded_amount: order ? refundedPriceOf(order) : 0,
    basket: only ? null : fromBasket(result),
    persons: fromPersons(order?.persons),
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
  const { payments, steps, asked, fees } = result;
  return steps.length === 0 ? null : JSON.stringify({ payments, steps, asked, fees });
}
