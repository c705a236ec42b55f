// Archived and deleted sales, and the removal of their rows.
import { addColumn, addIndex, createTable, type Migration } from './steps.ts';

export const archive: Migration = [
  addColumn('spillway_sales', 'archive_entry', 'integer', 0),
  addIndex('spillway_sales', 'by_archive', ['archive_entry', 'ends_at']),
  addColumn('spillway_deleted_sales', 'revision', 'integer', 0),
  addIndex('spillway_deleted_sales', 'by_time', ['deleted_at']),
  createTable({
    name: 'spillway_removals',
    columns: { sale_id: 'key', kind: 'key', due_at: 'integer' },
    primaryKey: ['sale_id'],
    indexes: { by_due: ['due_at'] },
  }),
];
