// What the quarantine keeps: lost orders, the times at which sales were deleted, and a table that dumps cannot copy.
import { createTable, type Migration } from './steps.ts';

export const quarantine: Migration = [
  createTable({
    name: 'spillway_lost_orders',
    columns: { since: 'integer', id: 'key', sale_id: 'key', body: 'text' },
    primaryKey: ['since', 'id'],
  }),
  createTable({ name: 'spillway_deleted_sales', columns: { id: 'key', deleted_at: 'integer' }, primaryKey: ['id'] }),
  createTable({ name: 'spillway_origin', columns: { id: 'integer' }, primaryKey: ['id'], versioned: true }),
];
