// Erasures of buyers that have begun and are not finished.
import { createTable, type Migration } from './steps.ts';

export const erasures: Migration = [
  createTable({
    name: 'spillway_erasures',
    columns: { pseudonym: 'key', buyer_id: 'key', due_at: 'integer' },
    primaryKey: ['pseudonym'],
  }),
];
