import { type RowOf, table } from '../../platform/sql/table.ts';

/** The orders that a gate knew and the ledger had lost, as the gate held them. */
export const LOST_ORDERS = table('spillway_lost_orders', {
  /** The start of the quarantine that they belong to. */
  since: 'integer',
  id: 'key',
  sale_id: 'key',
  body: 'text',
});

/** When a sale, or an archived sale's journal, was last deleted. The id is a hash, so the sale leaves no name behind. */
export const DELETED_SALES = table('spillway_deleted_sales', { id: 'key', deleted_at: 'integer', revision: 'integer' });

/** It never changes. What the server knows about this table tells a replica from a restored dump. */
export const ORIGIN = table('spillway_origin', { id: 'integer' });

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_lost_orders: RowOf<typeof LOST_ORDERS>;
    spillway_deleted_sales: RowOf<typeof DELETED_SALES>;
    spillway_origin: RowOf<typeof ORIGIN>;
  }
}
