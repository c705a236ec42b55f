// Between rows and the values of the rules.
import type { Holding, Item, OrderRecord, OrderStatus, ResultRecord, Sale } from '../sale/model.ts';
import { unpackHolding } from '../sale/packed.ts';
import type { HoldingRow, ItemRow, OrderRow, SaleRow } from './tables.ts';

export function toSale(row: SaleRow): Sale {
  return { id: row.id, revision: row.revision, paused: row.paused === 1, terms: JSON.parse(row.terms) };
}

export function toItem(row: ItemRow): Item {
  const { available, unpaid, paid, orders } = row;
  const terms = JSON.parse(row.terms);
  return { terms, position: row.ordinal, available, unpaid, paid, writtenOff: row.written_off, orders };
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
