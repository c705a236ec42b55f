// Waiting rooms, and the keys that sign their passes.
import { createTable, type Migration } from './steps.ts';

export const rooms: Migration = [
  createTable({
    name: 'spillway_rooms',
    columns: { sale_id: 'key', seed_hash: 'key', early: 'text', late: 'text', admitted: 'text', progress: 'text' },
    primaryKey: ['sale_id'],
  }),
  createTable({
    name: 'spillway_signing_keys',
    columns: { id: 'key', purpose: 'key', secret: 'key', signs_from: 'integer' },
    primaryKey: ['id'],
  }),
];
