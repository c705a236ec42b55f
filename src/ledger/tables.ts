// The rows as queries see them. schema.ts creates them.

import type { KeyTables } from '../features/keys/tables.ts';
import type { WebhookTables } from '../features/webhooks/tables.ts';
import type { LineTables } from './line-tables.ts';

export interface MetaRow {
  name: string;
  value: string;
}

export interface SettingsRow {
  version: number;
  changed_at: number;
  actor: string;
  /** JSON: the settings that this version changed, and all that differ from their defaults. */
  patch: string;
  body: string;
}

export interface SaleRow {
  id: string;
  revision: number;
  paused: number;
  terms: string;
  visibility: string;
  ends_at: number;
  head_number: number;
  head_id: string;
  results: number;
  buyers: number;
  /** Unpaid units over all items, by which the scheduler passes over the sales that have none. */
  unpaid: number;
  /** JSON, null for a sale that has no draw or has had nobody in line. */
  draw: string | null;
  line: string | null;
  /** When the line next needs the scheduler. */
  line_due: number | null;
  changed_at: number;
}

export interface ItemRow {
  id: string;
  sale_id: string;
  sku: string;
  ordinal: number;
  terms: string;
  stock: number;
  available: number;
  unpaid: number;
  paid: number;
  written_off: number;
  orders: number;
  wanted: number;
  kept: number;
  allotted: number;
  recalled: number;
  version: number;
}

export interface HoldingRow {
  id: string;
  units: number;
  /** The most that `units` may be: the sale's limit, or more if the buyer held more before the limit was lowered. */
  cap: number;
  detail: string;
}

/** An order, or a failed request. They share a table so that one primary key allows one result per request. */
export interface OrderRow {
  id: string;
  sale_id: string;
  /** Counts the sale's results in the order of their commits. */
  number: number;
  buyer_id: string;
  sku: string;
  quantity: number;
  status: string;
  version: number;
  unit_price: number;
  currency: string;
  refunded_quantity: number;
  written_off: number;
  channel: string;
  trace: string;
  created_at: number;
  pay_by: number;
  /** Null unless the order is unpaid. */
  expires_at: number | null;
  /** JSON: an order's payments and steps, or a failure's code. Null for a new order. */
  detail: string | null;
}

/** A copy of each payment in its order's `detail`, for search and for totals. */
export interface PaymentRow {
  id: string;
  payment_id: string;
  order_id: string;
  sale_id: string;
  amount: number;
  applied: number;
}

/** A request that the workers gave up on. */
export interface DeadLetterRow {
  id: string;
  sale_id: string;
  failed_at: number;
  /** JSON: the request, and the last error. */
  body: string;
}

export interface InstanceRow {
  id: string;
  host: string;
  pid: number;
  /** Comma-separated. */
  roles: string;
  version: string;
  started_at: number;
  seen_at: number;
  stats: string;
}

/** How far a sale's journal has been published to the broker, and who is at it until when. */
export interface TopicCursorRow {
  sale_id: string;
  number: number;
  entry_id: string;
  owner: string;
  leased_until: number;
}

export interface JournalRow {
  sale_id: string;
  number: number;
  id: string;
  parent: string;
  committed_at: number;
  size: number;
  body: string;
}

export interface Tables extends LineTables, WebhookTables, KeyTables {
  spillway_meta: MetaRow;
  spillway_settings: SettingsRow;
  spillway_sales: SaleRow;
  spillway_items: ItemRow;
  spillway_holdings: HoldingRow;
  spillway_orders: OrderRow;
  spillway_payments: PaymentRow;
  spillway_dead_letters: DeadLetterRow;
  spillway_instances: InstanceRow;
  spillway_topic_cursors: TopicCursorRow;
  spillway_journal: JournalRow;
}

export type TableName = keyof Tables;

/**
 * Items and holdings are keyed by one column. With two, a planner whose statistics predate the sale looks up the
 * sale alone and filters its rows, which makes each batch as slow as the sale is large.
 */
export function keyIn(saleId: string, name: string): string {
  return `${saleId}:${name}`;
}

/** The bounds of one sale's keys: `;` follows `:`, and a sale id holds neither. */
export function keyRange(saleId: string): [from: string, below: string] {
  return [`${saleId}:`, `${saleId};`];
}
