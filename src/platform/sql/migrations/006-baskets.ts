// Baskets, limits per person, and the guard of an item's own limit. Pools need nothing: they are rows of spillway_items.
// The journal needs nothing either, because an order of one line is written there as it always was.
import { addColumn, backfill, createTable, type Migration, setCheck } from './steps.ts';

export const baskets: Migration = [
  addColumn('spillway_orders', 'amount', 'integer', 0),
  addColumn('spillway_orders', 'refunded_amount', 'integer', 0),
  addColumn('spillway_orders', 'basket', 'text?'),
  addColumn('spillway_orders', 'persons', 'key?'),
  backfill(
    'spillway_orders',
    (chunk) => `update spillway_orders
      set amount = unit_price * quantity, refunded_amount = unit_price * refunded_quantity where ${chunk}`,
  ),
  addColumn('spillway_holdings', 'item_units', 'integer?'),
  addColumn('spillway_holdings', 'item_cap', 'integer?'),
  setCheck('spillway_holdings', 'within_item_limit', 'item_units <= item_cap'),
  addColumn('spillway_places', 'persons', 'key?'),
  createTable({ name: 'spillway_place_holders', columns: { id: 'key', buyer_id: 'key' }, primaryKey: ['id'] }),
];
