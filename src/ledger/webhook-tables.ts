import type { TableDefinition } from './table-definition.ts';

export type WebhookTables = Record<never, never>;

export const WEBHOOK_TABLES: readonly TableDefinition[] = [];
