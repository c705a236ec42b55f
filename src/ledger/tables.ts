// The tables that a commit writes. formats/rows.ts converts between their rows and the values of the rules.

import type { Db, Dialect } from '../platform/sql/dialect.ts';
import { type RowOf, table } from '../platform/sql/table.ts';

/** One sale's rows, reached through one connection. */
export interface Scope {
  db: Db;
  dialect: Dialect;
  saleId: string;
}

export const SALES = table('spillway_sales', {
  id: 'key',
  revision: 'integer',
  paused: 'integer',
  terms: 'text',
  visibility: 'key',
  starts_at: 'integer',
  ends_at: 'integer',
  head_number: 'integer',
  head_id: 'key',
  results: 'integer',
  /** Holdings: those of buyers, and those of persons. */
  buyers: 'integer',
  /** Unpaid units over all items. */
  unpaid: 'integer',
  /** JSON, null for a sale that has no draw or has had nobody in line. */
  draw: 'text?',
  line: 'text?',
  /** When the scheduler is next needed: for the line, or to announce the sale's start or end. */
  line_due: 'integer?',
  changed_at: 'integer',
  /**
   * Coarse copies of `changed_at` and `unpaid`, for the indexes that background work uses. Most commits leave them as
   * they are. An index on a value that each commit changes would make PostgreSQL write to every index of this table.
   */
  changed_minute: 'integer',
  has_unpaid: 'integer?',
  /** The number of the journal entry that archived the sale, or 0. The entries before it are removed. */
  archive_entry: 'integer',
});
export type SaleRow = RowOf<typeof SALES>;

/** Items and pools. They share a table, and so its checks. */
export const COUNTERS = table('spillway_items', {
  id: 'key',
  sale_id: 'key',
  /** The counter's name. */
  sku: 'key',
  ordinal: 'integer',
  terms: 'text',
  stock: 'integer',
  available: 'integer',
  unpaid: 'integer',
  paid: 'integer',
  written_off: 'integer',
  orders: 'integer',
  wanted: 'integer',
  kept: 'integer',
  allotted: 'integer',
  recalled: 'integer',
  version: 'integer',
});
export type CounterRow = RowOf<typeof COUNTERS>;

export const HOLDINGS = table('spillway_holdings', {
  id: 'key',
  units: 'integer',
  /** The most that `units` may be: the sale's limit, or more if the buyer held more before the limit was lowered. */
  cap: 'integer',
  detail: 'text',
  /** Of the items with a limit that the last commit added to, the one with the least room. Null if there was none. */
  item_units: 'integer?',
  item_cap: 'integer?',
});
export type HoldingRow = RowOf<typeof HOLDINGS>;

/** An order, or a failed request. They share a table so that one primary key allows one result per request. */
export const ORDERS = table('spillway_orders', {
  id: 'key',
  sale_id: 'key',
  /** Counts the sale's results in the order of their commits. */
  number: 'integer',
  buyer_id: 'key',
  sku: 'key',
  quantity: 'integer',
  status: 'key',
  version: 'integer',
  unit_price: 'integer',
  currency: 'key',
  refunded_quantity: 'integer',
  written_off: 'integer',
  channel: 'key',
  trace: 'key',
  created_at: 'integer',
  pay_by: 'integer',
  /** Null unless the order is unpaid. */
  expires_at: 'integer?',
  /** JSON: an order's payments and steps, or a failure's code. Null for a new order. */
  detail: 'text?',
  /** The price of all its units, and of those that were refunded. */
  amount: 'integer',
  refunded_amount: 'integer',
  /** JSON: the lines, if there are several. `sku` is then empty, `unit_price` is 0, and the quantities are sums. */
  basket: 'text?',
  persons: 'key?',
});
export type OrderRow = RowOf<typeof ORDERS>;

/** A copy of each payment in its order's `detail`, for search and for totals. */
export const PAYMENTS = table('spillway_payments', {
  id: 'key',
  payment_id: 'key',
  order_id: 'key',
  sale_id: 'key',
  amount: 'integer',
  /** One of `PAYMENT_STATES`. */
  applied: 'integer',
});
export type PaymentRow = RowOf<typeof PAYMENTS>;

/** The books, which sale/money.ts explains. Rows are only ever added, and none names a buyer. */
export const MONEY = table('spillway_money', {
  id: 'key',
  moved_at: 'integer',
  sale_id: 'key',
  order_id: 'key',
  kind: 'key',
  payment_id: 'key?',
  refund_id: 'key?',
  code: 'key?',
  currency: 'key',
  /** Negative for money that went out. */
  amount: 'integer',
  fee: 'integer',
});
export type MoneyRow = RowOf<typeof MONEY>;

/** One row for each sale and buyer, which is what allows a buyer one place. Joining again overwrites it. */
export const PLACES = table('spillway_places', {
  id: 'key',
  sale_id: 'key',
  place_id: 'key',
  /** JSON. */
  skus: 'text',
  /** A bit for each SKU's hash, so that SQL can skip most places that do not want an item. */
  mask: 'integer',
  quantity: 'integer',
  status: 'key',
  channel: 'key',
  trace: 'key',
  joined_at: 'integer',
  turn: 'integer?',
  drawn: 'integer?',
  won: 'key?',
  persons: 'key?',
  network: 'key?',
  reason: 'text?',
  /** JSON: the place as the draw left it, once the other columns no longer show that. */
  lot: 'text?',
});
export type PlaceRow = RowOf<typeof PLACES>;

/** One row for each sale and person, which is what allows a person one place. It names the last buyer to have it. */
export const PLACE_HOLDERS = table('spillway_place_holders', { id: 'key', buyer_id: 'key' });
export type PlaceHolderRow = RowOf<typeof PLACE_HOLDERS>;

export const JOURNAL = table('spillway_journal', {
  sale_id: 'key',
  number: 'integer',
  id: 'key',
  parent: 'key',
  committed_at: 'integer',
  size: 'integer',
  body: 'text',
});
export type JournalRow = RowOf<typeof JOURNAL>;

/** A sale whose rows are still to be removed. The row is written with the archiving or deletion, and goes last. */
export const REMOVALS = table('spillway_removals', {
  sale_id: 'key',
  kind: 'key',
  /** When a scheduler should next try. */
  due_at: 'integer',
});
export type RemovalRow = RowOf<typeof REMOVALS> & { kind: 'archive' | 'delete' };

/** The block lists, which hold for every sale. */
export const BLOCKS = table('spillway_blocks', {
  /** The kind, a colon, and the buyer's id or the range. */
  id: 'key',
  kind: 'key',
  /** The version of the live settings that last changed this row, and the row's number within that change. */
  version: 'integer',
  ordinal: 'integer',
  changed_at: 'integer',
  actor: 'key',
  /** A lifted block keeps its row for a while, so that every instance learns of it. */
  lifted_at: 'integer?',
});
export type BlockRow = RowOf<typeof BLOCKS>;

declare module '../platform/sql/table.ts' {
  interface Tables {
    spillway_sales: SaleRow;
    spillway_items: CounterRow;
    spillway_holdings: HoldingRow;
    spillway_orders: OrderRow;
    spillway_payments: PaymentRow;
    spillway_money: MoneyRow;
    spillway_places: PlaceRow;
    spillway_place_holders: PlaceHolderRow;
    spillway_journal: JournalRow;
    spillway_removals: RemovalRow;
    spillway_blocks: BlockRow;
  }
}
