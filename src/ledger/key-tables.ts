import type { TableDefinition } from './table-definition.ts';

export type KeyTables = Record<never, never>;

export const KEY_TABLES: readonly TableDefinition[] = [];
