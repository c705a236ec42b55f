import type { TableDefinition } from '../../platform/sql/table-definition.ts';

export interface KeyRow {
  name: string;
  scope: string;
  /** SHA-256 of the key, in hex. */
  digest: string;
  created_at: number;
  created_by: string;
}

export interface KeyTables {
  spillway_keys: KeyRow;
}

export const KEY_TABLES: readonly TableDefinition[] = [
  {
    name: 'spillway_keys',
    columns: { name: 'key', scope: 'key', digest: 'key', created_at: 'integer', created_by: 'key' },
    primaryKey: ['name'],
  },
];
