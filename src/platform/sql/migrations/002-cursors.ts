// Webhooks and topics keep their positions in the journals in one table.
import { backfill, createTable, dropTable, type Migration } from './steps.ts';

const INSERT = 'insert into spillway_cursors (subscription, sale_id, number, entry_id, skipped, owner, leased_until)';

export const cursors: Migration = [
  createTable({
    name: 'spillway_cursors',
    columns: {
      subscription: 'key',
      sale_id: 'key',
      number: 'integer',
      entry_id: 'key',
      skipped: 'integer',
      owner: 'key',
      leased_until: 'integer',
    },
    primaryKey: ['subscription', 'sale_id'],
  }),
  backfill(
    'spillway_webhook_cursors',
    (chunk) => `${INSERT}
  select concat('webhook:', webhook_id), sale_id, entry_number, entry_id, skipped, '', 0
  from spillway_webhook_cursors where ${chunk}`,
  ),
  backfill(
    'spillway_topic_cursors',
    (chunk) => `${INSERT}
  select 'topics', sale_id, number, entry_id, 0, '', 0 from spillway_topic_cursors where ${chunk}`,
  ),
  dropTable('spillway_webhook_cursors'),
  dropTable('spillway_topic_cursors'),
];
