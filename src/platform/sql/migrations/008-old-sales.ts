// The columns and indexes by which lists and background work pass over finished sales.
import { addColumn, addIndex, backfill, convertRows, createTable, type Migration } from './steps.ts';

export const oldSales: Migration = [
  addColumn('spillway_sales', 'changed_minute', 'integer', 0),
  addColumn('spillway_sales', 'has_unpaid', 'integer?'),
  addColumn('spillway_sales', 'starts_at', 'integer', 0),
  backfill(
    'spillway_sales',
    (chunk) => `update spillway_sales
      set changed_minute = changed_at - changed_at % 60000, has_unpaid = case when unpaid > 0 then 1 end
      where ${chunk}`,
  ),
  addIndex('spillway_sales', 'by_change', ['changed_minute']),
  addIndex('spillway_sales', 'by_unpaid', ['has_unpaid']),
  addIndex('spillway_sales', 'by_line', ['line_due']),
  addIndex('spillway_sales', 'by_end', ['ends_at']),
  addIndex('spillway_sales', 'by_start', ['starts_at', 'id']),
  createTable({
    name: 'spillway_subscriptions',
    columns: { name: 'key', read_before: 'integer' },
    primaryKey: ['name'],
  }),
  // Not SQL, because PostgreSQL's JSON functions reject some text that a sale's terms may hold.
  convertRows<{ terms: string }>('spillway_sales', { reads: ['terms'], writes: ['starts_at'] }, ({ terms }) => ({
    starts_at: JSON.parse(terms).startsAt,
  })),
];
