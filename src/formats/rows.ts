// Between rows and the values of the rules.

import type { PlaceRow } from '../ledger/line-tables.ts';
import type { HoldingRow, ItemRow, OrderRow, SaleRow } from '../ledger/tables.ts';
import { EMPTY_LINE, type Line, type Place } from '../sale/line/place.ts';
import type { Holding, Item, OrderRecord, OrderStatus, ResultRecord, Sale } from '../sale/model.ts';
import { unpackHolding } from './packed.ts';

export function toSale(row: SaleRow): Sale {
  const draw = row.draw === null ? undefined : JSON.parse(row.draw);
  return { id: row.id, revision: row.revision, paused: row.paused === 1, terms: JSON.parse(row.terms), draw };
}

export function toLine(row: Pick<SaleRow, 'line'>): Line {
  return row.line === null ? EMPTY_LINE : JSON.parse(row.line);
}

export function toPlace(row: PlaceRow): Place {
  const { quantity, channel, trace, turn, drawn, won } = row;
  return {
    id: row.place_id,
    buyerId: row.id.slice(row.sale_id.length + 1),
    skus: JSON.parse(row.skus),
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

export function toItem(row: ItemRow): Item {
  const { available, unpaid, paid, orders, wanted, kept, allotted, recalled } = row;
  const terms = JSON.parse(row.terms);
  return {
    terms,
    position: row.ordinal,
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

export function toHolding(row: Pick<HoldingRow, 'detail'>): Holding {
  return unpackHolding(JSON.parse(row.detail));
}

export function toResult(row: OrderRow): ResultRecord {
  if (row.status !== 'FAILED') return toOrder(row);
  const { id, sku, quantity, channel, trace } = row;
  const { code } = JSON.parse(row.detail ?? '{}');
  return {
    id,
    buyerId: row.buyer_id,
    sku,
    quantity,
    channel,
    trace,
    status: 'FAILED',
    code,
    createdAt: row.created_at,
  };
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

export function detailOf(result: ResultRecord): string | null {
  if (result.status === 'FAILED') return JSON.stringify({ code: result.code });
  return result.steps.length === 0 ? null : JSON.stringify({ payments: result.payments, steps: result.steps });
}
